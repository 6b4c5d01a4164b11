type: llm
model: openai/my-judge
base_url: http://127.0.0.1:8080/v1
concurrency: 1
template: "{{sources}}\n{{prompt}}\n{{completion}}\nHow helpful are the replies, and how well grounded in the sources? 1 is worst, and 4 is best."
scale: [1, 4]
probabilities: true
explain: false
max_chars: 4000
max_tokens: 32
