# The score files, by name. Each is of rows.jsonl unless `data` gives other arguments.
answer: {judge: {type: answer}}
answer-csv: {judge: {type: answer, kind: auto, rounding: 2}, data: [rows.csv]}
answer-odd-rows: {judge: {type: answer}, data: [odd_rows.jsonl, --trust-inline]}
answer-named-columns: {judge: {type: answer}, data: [rows.csv, --id-column, source, --reference-column, gold]}
budget: {judge: {type: budget, tokens: 10}, data: [replies.jsonl]}
format: {judge: {type: format}}
function: {judge: {type: function, call: "operator:truth"}}
restraint: {judge: {type: restraint, use_reference: false}}
retrieval: {judge: {type: retrieval}}
tool_calls: {judge: {type: tool_calls}, data: [searches.jsonl]}
own: {judge: {type: "own_judges:Short", limit: 9}}
own-subclass: {judge: {type: "own_judges:OwnAnswer"}}
combinators:
  judge:
    type: weighted
    parts:
      gate: {weight: 2, judge: {type: gate, if: format, then: answer}}
      panel: {type: panel, judges: [answer, format]}
      route: {type: route, column: source, routes: {maths: answer}, default: format}
      cascade: {type: cascade, judges: [answer, format]}
reference:
  # A cap of nothing turns a miss of the cache into an error, and never a call.
  judge: &model
    type: reference
    model: openai/scripted
    base_url: http://127.0.0.1:47613/v1
    price: {input: 1, output: 2}
    max_cost: 0
reference-csv: {judge: {<<: *model, temperature: 0, explain: false}, data: [rows.csv]}
rubric: {judge: {<<: *model, type: rubric, criteria: [It is polite., {criterion: It is long., weight: -1}]}}
turns: {judge: {<<: *model, type: turns}}
ranking: {judge: {<<: *model, type: ranking}}
