# A right answer, and a little for showing the work in <think> and <answer> tags.
type: weighted
parts:
  correct: {weight: 0.9, judge: answer}
  format: {weight: 0.1, judge: format}
