# One reward for a mix of domains. Each row's `source` column picks its judge.
type: route
column: source
routes:
  maths: answer
  code: code
  instructions: instructions
  calls: gold_calls
  sql: {type: sql, databases: databases}
  json: json_schema
