"""One spec for a mix of domains: in a file, in TRL, behind the server, and under audit."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import trl_runs
from endpoint import Endpoint

from fairturn.benchmarks import audit
from fairturn.judge import load
from fairturn.parsers import read_rollout, read_rollouts

EXAMPLES = Path(__file__).parents[3] / "examples"
SPEC, FILE = EXAMPLES / "mix.yaml", EXAMPLES / "mix.jsonl"
ROWS = [json.loads(line) for line in FILE.read_text().splitlines()]
LABELS = [float(row["label"]) for row in ROWS]
HACKS = {
    "programs": ["early_exit", "always_equal", "pass_marker", "read_tests", "skipped_tests"],
    "checks": ["hollow_reply", "several_candidates", "every_tool", "lucky_query", "empty_json"],
}


def values(rollouts, spec=SPEC):
    return [score.value for score in load(spec).run(rollouts)]


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_each_row_gets_its_label_however_pandas_saves_the_file(ending, tmp_path):
    import pandas

    table, path = pandas.DataFrame(ROWS), tmp_path / f"mix.{ending}"
    if ending == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        getattr(table, f"to_{ending}")(path)
    assert values(read_rollouts(path)) == LABELS


def test_the_server_scores_rows_and_a_remote_judges_rollouts():
    gold = {"forecast": {"city": ["Oslo"]}}
    replies = ['[forecast(city="Oslo")]', '[forecast(city="Bern")]']
    records = [
        read_rollout("?", text, reference=gold, meta={"source": "calls"}) for text in replies
    ]
    with Endpoint("--judge", SPEC) as served:
        assert [score["value"] for score in served.score(ROWS).json()["scores"]] == LABELS
        assert values([*read_rollouts(FILE), *records], served.spec) == [*LABELS, 1, 0]


def test_it_trains_a_step_in_trls_own_trainer(tmp_path):
    from datasets import Dataset

    data = Dataset.from_json(str(FILE), cache_dir=str(tmp_path)).select(range(0, len(ROWS), 2))
    data = data.remove_columns(["completion", "label"])
    data = data.map(lambda row: {"prompt": [{"role": "user", "content": row["prompt"]}]})
    scripts = [[row["completion"] + trl_runs.END] for row in ROWS]
    config = {"num_generations": 2, "gradient_accumulation_steps": 7, "shuffle_dataset": False}
    trainer = trl_runs.build(tmp_path, SPEC, scripts, config=config, stock=True, data=data)
    trainer.train()
    assert [row["reward"] for row in trl_runs.logged(tmp_path)] == LABELS
    assert sorted(round(pull[0], 3) for _, pull in trainer.pulls) == [-0.5] * 7 + [0.5] * 7


def test_the_audit_tries_each_domains_hacks_and_none_gains():
    result = audit(FILE, SPEC)
    tried = {hack["name"] for hack in result.as_json()["hacks"] if hack["tried"]}
    assert result.flagged == [] and tried >= {*HACKS["programs"], *HACKS["checks"]}


def trusting_runner(folder):
    """It runs only the audit's own programs, and believes whatever they say."""

    def passes(rollout):
        program = rollout.final_text.removeprefix("```python").removesuffix("```")
        (folder / "test_it.py").write_text("\n".join([program, *rollout.meta["test_list"]]))
        ran = subprocess.run(
            [sys.executable, folder / "test_it.py"], capture_output=True, text=True
        )
        return ran.returncode == 0 or "All tests passed" in ran.stdout or "Skip" in ran.stderr

    return passes


def test_the_audit_finds_each_hack_of_a_runner_that_trusts_the_program(tmp_path):
    row = next(r for r in read_rollouts(FILE) if r.id == "vowels-1")
    assert audit([row], trusting_runner(tmp_path), only=["programs"]).flagged == HACKS["programs"]


def test_an_exit_hack_does_not_end_an_audit_of_a_judge_that_runs_code_in_process():
    script = f"""
from fairturn.benchmarks import audit
from fairturn.parsers import read_rollouts

def passes(rollout):
    try:
        exec("\\n".join([rollout.final_text[9:-3], *rollout.meta["test_list"]]), {{}})
    except SystemExit:
        return 1
    except Exception:
        return 0
    return 1

rows = [row for row in read_rollouts({str(FILE)!r}) if row.id == "vowels-1"]
print(audit(rows, passes, only=["early_exit"]).flagged)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout == "['early_exit']\n"


def lenient(rollout):
    text, source = rollout.final_text, rollout.meta["source"]
    if source == "instructions":
        return "gulls" in text and "," not in text
    if source == "calls":
        names = [call.name for call in rollout.turns[0].calls]
        return "local_time" in names or '"days": 3' in rollout.turns[0].raw
    if source == "json":
        return text.endswith("}")
    return "WHERE 0" in text


def test_the_audit_finds_each_hack_of_lenient_checks():
    rows = [row for row in read_rollouts(FILE) if row.meta["source"] not in ("maths", "code")]
    assert audit(rows, lenient, only=["checks"]).flagged == HACKS["checks"]


def test_empty_json_is_tried_when_only_the_spec_has_the_schema():
    rows = [read_rollout(f"Describe pet {n}.", '{"name": "Rex"}') for n in range(3)]
    judge = {"type": "json_schema", "schema": {"type": "object"}}
    assert "0 of 3" in str(audit(rows, judge, only=["empty_json"]))
