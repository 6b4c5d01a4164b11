# Settings that runs.yaml lacks. They are only hashed, so nothing that they name has to exist.
tools:
  type: reference
  model: openai/judge
  explain: false
  fallbacks: [anthropic/other, {model: openai/third, temperature: 1, price: {input: 1, output: 2}}]
  examples: [{prompt: "1 + 1?", reference: "2", completion: two, verdict: correct}]
  tools:
    - verify
    - calculate
    - python
    - {type: search, corpus: /}
    - {type: function, call: "own_judges:look_up"}
    - {type: mcp, tools: [route], command: [atlas], cwd: /}
rubric:
  type: rubric
  model: openai/judge
  explain: false
  criteria: [It is polite.]
  examples: [{prompt: Hello, completion: Hello, verdict: "yes", criteria: [It is short.]}]
turns:
  type: turns
  model: openai/judge
  explain: false
  final_turn: true
  examples: [{prompt: Hello, completion: Hello, verdict: "yes"}]
ranking:
  type: ranking
  model: openai/judge
  explain: false
  examples: [{prompt: Hello, completions: [Hello, Go away], verdict: A}]
calibrated:
  type: calibrated
  curve: {method: platt, slope: 2}
  judge: {type: reward_model, model: someone/model}
remote: {type: remote, url: "http://127.0.0.1:47613", judge: math}
