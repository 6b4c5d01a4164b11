"""References that are records, such as gold calls and tests, reach a judge as they were given."""

import json

import pytest

from fairturn.judge import load
from fairturn.parsers import DataError, read_rollout, read_rollouts
from fairturn.training import reward_function

RECORDS = [
    {"area": {"radius": [1.5], "unit": ["cm", ""]}},
    {"answer": {"text": ["a", ["b"]]}},  # A function that is named like a column of answers.
    [{"name": "area", "arguments": {"radius": 1.5}}],
    {"type": "integer"},
    {},
    [],
    '["assert f(1) == 2", "assert f(2) == 3"]',
]


@pytest.mark.parametrize("reference", RECORDS, ids=str)
def test_a_file_a_trainer_and_a_log_give_the_same_record(reference, tmp_path):
    row = {"prompt": "Go.", "completion": "Done.", "ground_truth": reference}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    seen = []

    def remember(rollout):
        seen.append(rollout)
        return 0

    reward_function(remember, log=tmp_path / "log.jsonl")(
        prompts=["Go."], completions=["Done."], ground_truth=[reference]
    )
    seen += [*read_rollouts(tmp_path / "rows.jsonl"), *read_rollouts(tmp_path / "log.jsonl")]
    assert [rollout.given_reference for rollout in seen] == [reference] * 3


def test_a_judge_of_answers_refuses_a_record():
    rollout = read_rollout("2+2?", "4", reference={"sum": {"is": 4}})
    with pytest.raises(DataError, match="the reference is a mapping with the keys"):
        load("answer").run([rollout])


def test_spiders_query_is_not_its_prompt(tmp_path):
    row = {"db_id": "shop", "question": "How many?", "query": "SELECT 1", "response": "SELECT 2"}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    [rollout] = read_rollouts(tmp_path / "rows.jsonl")
    assert (rollout.question, rollout.meta["query"]) == ("How many?", "SELECT 1")
