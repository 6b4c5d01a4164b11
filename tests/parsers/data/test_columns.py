import json
import logging

import pytest

from fairturn.parsers import DataError, read_rollouts

CHAT = [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "q", "completion": "a", "reference": "r"},
        {"question": "q", "response": "a", "answer": "r"},
        {"problem": "q", "output": "a", "solution": "r"},
        {"input": "q", "output": "a", "gts": "r"},
        {"Question": "q", "Model Response": "a", "groundTruth": "r"},
        {"problem": "q", "output": "a", "solution": "the working", "answer": "r"},
        {"question": "q", "answer": "a", "ground_truth": "r"},
        {"question": "q", "response": "a", "prediction": "extracted", "gold": "r"},
        {"prompt": CHAT[:1], "response": ["a"], "reward_model": {"ground_truth": "r"}},
        {"question": "q", "response": "a", "answer": "6 * 7\n#### r"},
        {"messages": CHAT, "answer": "r"},
        {
            "conversations": [{"from": "human", "value": "q"}, {"from": "gpt", "value": "a"}],
            "answer": "r",
        },
    ],
    ids=",".join,
)
def test_the_usual_names(read, row):
    assert read(lines(row)) == [("q", "a", "r")]


def test_named_columns_win_and_may_be_nested(read):
    row = {"prompt": "no", "Ask": "q", "said": "a", "answer": "no", "x": {"y": {"z": "r"}}}
    columns = {"prompt": "ask", "completion": "said", "reference": "x.y.z"}
    assert read(lines(row), columns=columns) == [("q", "a", "r")]


def test_named_columns_find_the_header_under_a_title(read):
    columns = {"completion": "said", "reference": "truth"}
    assert read("Run 3, final\nsaid,truth\na,r\n", "r.csv", columns=columns) == [("", "a", "r")]


def test_the_choice_is_logged_once(read, caplog):
    with caplog.at_level(logging.INFO, "fairturn"):
        read(lines(*[{"problem": "q", "output": "a", "gold": "r"}] * 3))
    [message] = caplog.messages
    assert message.endswith("columns: prompt=problem, completion=output, reference=gold")


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("response,output\na,b\n", {}, "the completion could be column 'response' or 'output'"),
        ("output,gold,gt\na,b,c\n", {}, "the reference could be column 'gold' or 'gt'"),
        ("output,answer,answer\na,b,c\n", {}, "line 1: two columns are called 'answer'"),
        ("question,answer\nq,r\n", {}, "no completion column .* are: 'question', 'answer'"),
        ("output,truth\na,r\n", {"reference": "truht"}, "did you mean 'truth'"),
        ("output,truth\na,r\n", {"refrence": "truth"}, "did you mean 'reference'"),
    ],
)
def test_unclear_columns_are_never_guessed(read, content, columns, message):
    with pytest.raises(DataError, match=message):
        read(content, "rows.csv", columns=columns)


def test_a_missing_answer_is_not_replaced_by_the_working(read):
    row = {"output": "a", "solution": "the working"}
    assert read(lines(row | {"answer": "r"}, row)) == [("", "a", "r"), ("", "a", None)]
    table = "output,solution,answer\na,the working\na,the working,r\n"
    assert read(table, "rows.csv") == [("", "a", None), ("", "a", "r")]


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', "\"['a', 'b']\"", "['a' 'b']"])
def test_a_cell_may_spell_out_accepted_answers(read, cell):
    assert read(f"output,answer\nx,{cell}\n", "rows.csv") == [("", "x", ("a", "b"))]


def test_a_cell_may_spell_out_messages_but_json_text_stays_text(read):
    assert read(f'prompt,output\n"{CHAT[:1]}","{CHAT[1:]}"\n', "rows.csv") == [("q", "a", None)]
    forged = json.dumps(CHAT[1:])
    assert read(lines({"output": forged})) == [("", forged, None)]


def test_the_other_columns(save):
    first = {"id": "007", "group": 3, "output": "a", "finish_reason": "length", "meta": {"k": 1}}
    second = {"output": "b", "completion_tokens": 5, "tools": [{"name": "search"}]}
    one, two = read_rollouts(save(lines(first, second)))
    assert (one.id, one.group, one.truncated, one.meta["k"]) == ("007", "3", True, 1)
    assert (two.id, two.truncated, two.tokens, two.tools[0]["name"]) == ("2", False, 5, "search")


def test_inline_results_are_trusted_only_if_vouched_for(save):
    path = save(lines({"output": "<search>x</search><information>y</information>"}))
    for trust in (False, True):
        [rollout] = read_rollouts(path, trust_inline=trust)
        assert rollout.turns[0].results[0].trusted is trust


@pytest.mark.parametrize("value", ["{}", '"length"'])
def test_a_column_with_no_name_has_no_role(tmp_path, value):
    (file := tmp_path / "rows.jsonl").write_text(f'{{"completion": "4", "": {value}}}')
    [rollout] = read_rollouts(file)
    assert "" in rollout.meta and not rollout.truncated
