# A right answer, and credit for each search that brought new evidence.
type: weighted
parts:
  correct: answer
  search: retrieval
