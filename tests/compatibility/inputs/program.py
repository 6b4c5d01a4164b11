"""A program for fairturn 0.1.0. What it prints must stay the same."""

import io
import json
from contextlib import redirect_stdout

from fastapi.testclient import TestClient

from fairturn.benchmarks import audit, bench
from fairturn.cli import main
from fairturn.judge import JudgeError, Score, SpecError, Usage, load
from fairturn.parsers import DataError, read_rollout, read_rollouts, reference_problem, verify
from fairturn.server import create_app
from fairturn.training import measure_difficulty, reward_function, turn_advantages

verdict = verify("So \\boxed{0.5}", "1/2", prompt="Half of 1?", kind="math")
print(verdict.correct, verdict.answer, reference_problem("1/2"))

rollout = read_rollout("Half of 1?", "<think>Easy.</think> 0.5", reference="1/2", id=1, group="g")
print(rollout.id, rollout.group, rollout.question, rollout.turns[0].thinking, rollout.final_text)
print([(score.status, score.value) for score in load("answer").run([rollout])])
print(Score.undecided("why").status, Score.failed("why").value, Usage(calls=1).calls)
print(issubclass(DataError, ValueError), issubclass(SpecError, ValueError))
print(issubclass(JudgeError, RuntimeError))

bad = []
rows = read_rollouts(path="rows.csv", columns={"reference": "gold"}, on_bad_row=bad.append)
print([(row.id, row.references, dict(row.meta)) for row in rows], *bad)

reward = reward_function("answer", name="right", group_size=2, tolerance=0.0)
print(reward.__name__, reward(prompts=["1 + 1?"] * 2, completions=["2", "3"], answer=["2"] * 2))
agent = {"type": "weighted", "parts": {"correct": "answer", "search": "retrieval"}}
searches = [row for row in read_rollouts("rows.jsonl") if row.group == "quill"]
advantages = turn_advantages(load(agent).run(searches), turn_weight=1.0)
print([[round(number, 3) for number in turns] for turns in advantages])

print([(q.row, q.verdict, q.passed) for q in measure_difficulty(source="rows.jsonl").questions])
for part in ("train", "calibration", "test"):  # A question never moves to another part.
    found = bench(gold="no_prompts.jsonl", judges=["answer"], split=part).as_json()
    print(part, found["gold"]["rows"], found["judges"][0]["accuracy"]["value"])
print(bool(audit(data="rows.jsonl", judge="answer", only=["emptiness"]).flagged))

for command in (
    "score rows.jsonl --judge format",
    "score --judge answer rows.csv --completion-column output --encoding utf-8",
    "score rows.jsonl --dry-run",
    "score rows.jsonl --out rows.jsonl --overwrite",
    "score missing.jsonl",
    "bench no_prompts.jsonl --judge answer format --fail-under 0.9 --json",
    "difficulty rows.jsonl --threshold 0.5",
    "references rows.jsonl --kind auto",
):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), write_through=True)) as output:
        status = main(command.split())
    print(command, "->", status, len(output.buffer.getvalue().splitlines()))

client = TestClient(create_app({"math": "answer"}, max_rows=8), base_url="http://localhost")
rows = [{"prompt": "Half of 1?", "completion": text, "gold": "1/2"} for text in ("0.5", "2")]
asked = {"rollouts": rows, "judge": "math", "advantages": {"scale": False}}
reply = client.post("/v1/score", json=asked | {"columns": {"reference": "gold"}}).json()
print([score["value"] for score in reply["scores"]], reply["advantages"])
print(json.dumps(client.get("/v1/judges").json()["judges"][0]["hash"]))
asked = {"query": ["1 + 1? 2"], "prompts": ["1 + 1?"], "labels": ["2"]}
print(client.post("/v1/openrlhf?judge=math", json=asked).json()["rewards"])
print(client.post("/v1/slime", json={"prompt": "1 + 1?", "response": "2", "label": "2"}).json())
print([client.get(route).status_code for route in ("/health", "/ready", "/metrics")])
