"""Rows that hold several responses."""

import json

import pytest

from fairturn.parsers import read_rollouts

ROW = {"question": "9 - 4?", "responses": ["5", "4"], "answer": "5"}
BOTH = [("9 - 4?", "5", "5"), ("9 - 4?", "4", "5")]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def said(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"responses": [[said("5")], [said("4")]]},
        {"responses": [said("5"), said("4")]},
        {"responses": [{"index": 0, "text": "5"}, {"index": 1, "text": "4"}]},
        {"responses": None, "generations": ["5", "4"]},
        {"responses": None, "completions": ["5", "4"]},
        {"question": None, "messages": [{"role": "user", "content": "9 - 4?"}]},
        {"answer": "7", "ground_truth": "5"},
    ],
)
def test_each_response_is_a_rollout(read, change):
    assert read(lines({k: v for k, v in (ROW | change).items() if v is not None})) == BOTH


@pytest.mark.parametrize("cell", ['"[""5"", ""4""]"', "\"['5', '4']\"", "['5' '4']"])
def test_so_it_is_in_a_table(read, cell):
    assert read(f"question,responses,answer\n9 - 4?,{cell},5\n", "rows.csv") == BOTH


def test_so_it_is_in_parquet(tmp_path):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ROW]), tmp_path / "rows.parquet")
    assert [r.final_text for r in read_rollouts(tmp_path / "rows.parquet")] == ["5", "4"]


def test_so_it_is_in_a_column_that_the_user_names(read):
    row = {"question": "9 - 4?", "run": {"samples": ["5", "4"]}, "answer": "5"}
    assert read(lines(row), columns={"completion": "run.samples"}) == BOTH


def test_a_chat_is_one_rollout(read):
    chat = [said("Which?"), {"role": "user", "content": "Any"}, said("5")]
    asked = [{"role": "user", "content": "9 - 4?"}, said("5")]
    assert read(lines(ROW | {"responses": chat})) == BOTH[:1]
    assert read(lines(ROW | {"messages": asked})) == BOTH[:1]


def test_a_null_response_is_an_empty_answer(read):
    row = {"question": "q", "responses": [None, {"text": None}, "4"]}
    assert [text for _, text, _ in read(lines(row))] == ["", "", "4"]


def test_ids_tell_the_row_and_the_response(save):
    rows = lines(ROW, ROW | {"id": "x"}, ROW | {"responses": ["5"]})
    assert [r.id for r in read_rollouts(save(rows))] == ["1/1", "1/2", "x/1", "x/2", "3"]


def test_without_a_prompt_each_row_is_a_group(save):
    rows = lines({"responses": ["a", "b"]}, {"responses": ["c", "d"]})
    a, b, c, d = (rollout.group for rollout in read_rollouts(save(rows)))
    assert a == b != c == d


def test_only_lists_that_describe_responses_are_dealt_out(save):
    row = ROW | {"answer": ["5", "five"], "choices": ["5", "4"], "labels": [True, False]}
    row |= {"finish_reasons": ["stop", "length"], "completion_tokens": [1, 9]}
    first, second = read_rollouts(save(lines(row)))
    assert (first.truncated, first.tokens, first.meta["label"]) == (False, 1, True)
    assert (second.truncated, second.tokens, second.meta["label"]) == (True, 9, False)
    assert (second.references, second.meta["choices"]) == (("5", "five"), ["5", "4"])


def test_a_total_of_tokens_is_charged_to_no_one_response(save):
    rollouts = read_rollouts(save(lines(ROW | {"completion_tokens": 10})))
    assert [rollout.tokens for rollout in rollouts] == [None, None]


@pytest.mark.parametrize(
    ("change", "kept", "cause"),
    [
        ({"responses": []}, [], "line 1: column 'responses' holds no responses"),
        ({"responses": [151, 9]}, [], "may be token ids"),
        ({"finish_reason": ["stop"]}, [], "'finish_reason' has 1 values for 2 responses"),
        ({"truncated": ["maybe", False]}, ["4"], "line 1, response 1: column 'truncated'"),
    ],
)
def test_a_fault_costs_no_more_than_it_must(salvage, change, kept, cause):
    texts, [error] = salvage(lines(ROW | change, ROW))
    assert texts == [*kept, "5", "4"]
    assert cause in error
