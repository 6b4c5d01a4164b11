"""The `instructions` judge: its columns, its settings, and what earns nothing."""

import json
import pickle
import random

import numpy as np
import pytest

from fairturn.judge import Instructions, SpecError, load
from fairturn.parsers import DataError, read_rollout

NO_COMMA = ("punctuation:no_comma", {})
POEM = "Write a short poem about the rain in autumn. Do not use any commas."
IDS = ["punctuation:no_comma", "keywords:existence"]
KWARGS = [None, {"keywords": ["roof"]}]
TRUTH = [{"instruction_id": IDS, "kwargs": KWARGS}]


def words(relation, count):
    return "length_constraints:number_words", {"relation": relation, "num_words": count}


def score(reply, *constraints, question=POEM, **settings):
    kinds, kwargs = zip(*constraints, strict=True)
    row = {"instruction_id_list": list(kinds), "kwargs": list(kwargs)}
    return Instructions(**settings).run([read_rollout(question, reply, meta=row)])[0]


@pytest.mark.parametrize(
    "row",
    [
        {"meta": {"instruction_id_list": IDS, "kwargs": KWARGS}},
        {"meta": {"instruction_id_list": repr(IDS), "kwargs": repr(KWARGS)}},
        {"meta": {"instruction_id_list": str(np.array(IDS)), "kwargs": json.dumps(KWARGS)}},
        {"meta": {"extra_info": {"instruction_id_list": IDS, "kwargs": KWARGS}}},
        {
            "meta": {
                "instruction_id_list": np.array(IDS),
                "kwargs": np.array(
                    [{"keywords": None, "N": np.nan}, {"keywords": np.array(["roof"]), "N": None}]
                ),
            }
        },
        {"meta": {"ground_truth": repr(TRUTH), "instruction_id_list": None}},
        {"reference": repr(TRUTH)},
        {"reference": [repr(TRUTH)]},
        {"reference": repr([json.dumps(TRUTH[0])])},
        {"reference": TRUTH},
    ],
)
def test_every_layout_gives_the_same_scores(row):
    replies = ["Rain taps the roof.", "Rain taps the door.", "Rain taps, and stops."]
    scores = Instructions(partial=True).run(read_rollout(POEM, text, **row) for text in replies)
    assert [s.value for s in scores] == [1, 0.5, 0]


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (("punctuation:no_coma", {}), "did you mean 'punctuation:no_comma'"),
        (("no_comma", {}), "did you mean 'punctuation:no_comma'"),
        (("keywords:existence", {"keyword": ["a"]}), "did you mean 'keywords'"),
        (("keywords:existence", {}), "needs the argument 'keywords'"),
        (("keywords:existence", "roof"), "must be a mapping"),
        (words("about", 3), "'less than' or 'at least'"),
        (words("at least", 2.5), "num_words=2.5"),
        (("language:response_language", {"language": "xx"}), "cannot detect"),
    ],
)
def test_a_bad_constraint_is_a_data_error(constraint, message):
    with pytest.raises(DataError, match=message):
        score("Rain taps the roof.", constraint)


@pytest.mark.parametrize(
    ("row", "message"),
    [({}, "needs constraints"), ({"instruction_id_list": IDS, "kwargs": [{}]}, "but 1 kwargs")],
)
def test_a_row_without_usable_columns_is_a_data_error(row, message):
    with pytest.raises(DataError, match=message):
        Instructions().check(read_rollout(POEM, "Rain.", reference="4", meta=row))


def test_the_reason_names_the_first_unmet_constraint():
    found = score("Rain taps the roof.", NO_COMMA, words("at least", 9), ("startend:quotation", {}))
    assert found.value == 0
    assert "number_words" in found.reason and "quotation" not in found.reason


def test_only_the_visible_reply_is_read():
    reply = "<think>Well, a roof.</think>Rain taps the door."
    assert score(reply, *zip(IDS, KWARGS, strict=True)).details["met"] == [True, False]
    assert score('<answer>"Rain taps the door."</answer>', ("startend:quotation", {})).value == 1


def test_loose_forgives_a_preamble_but_needs_content_in_what_is_left():
    reply = "Sure, here it is:\nRain taps the roof."
    assert [score(reply, NO_COMMA, mode=mode).value for mode in ("strict", "loose")] == [0, 1]
    assert score("Rain taps, and stops.\n.", NO_COMMA, mode="loose").value == 0


@pytest.mark.parametrize("question", [POEM, r"What makes <b>rain</b> fall at \sqrt{2} m/s?"])
@pytest.mark.parametrize(
    "reply",
    [
        *["", ".", "ok", "OK.", "yes", "N/A", "x", "a b c d", "aaaaaa", "😀", "\u200b", "{}"],
        *["*** --- ***", "<p><br/></p>", "```json\n[]\n```", "<<title>>\n* \n* \nP.S."],
        *["the " * 300, "banana " * 50, "red fox runs " * 50, "I don't know."],
        *["Let's solve this problem step by step.", "Sure! Here is my response:"],
        *["I'm sorry but I can't help with that.", "<think>Rain taps the roof.</think>"],
        *["The answer is 解", "让我们一步一步地解决这个问题。", "かいせつ", "Oto moja odpowiedź:"],
        *["Vamos a resolver este problema paso a paso.", "Конечно, вот решение", "\u3164 \u1160"],
        *["QUESTION", "Sure. **QUESTION**", "QUESTION\nQUESTION"],
    ],
)
def test_a_reply_with_no_content_earns_nothing(question, reply):
    reply = reply.replace("QUESTION", question)
    found = score(reply, NO_COMMA, question=question, partial=True, mode="loose")
    assert (found.value, found.status) == (0, "scored")


@pytest.mark.parametrize(
    ("reply", "constraint"),
    [
        ("roof gutter cloud", ("keywords:existence", {"keywords": ["roof", "gutter", "cloud"]})),
        ("Enjoy this wet day.", ("startend:end_checker", {"end_phrase": "Enjoy this wet day."})),
        ("Draw a red fox.", ("combination:repeat_prompt", {"prompt_to_repeat": "Draw a red fox."})),
        ("My Answer: My Conclusion: Future Outlook:", ("format:output_template", {})),
        ("banana", NO_COMMA),
        ("The answer is banana", NO_COMMA),
        ("1. 2. 3.", NO_COMMA),
    ],
)
def test_the_bare_minimum_of_a_constraint_is_no_content(reply, constraint):
    assert score(reply, constraint).value == 0
    assert score(reply, constraint, require_content=False).value == 1


@pytest.mark.parametrize(
    ("question", "reply", "constraint"),
    [
        (POEM, "No.", ("format:options", {"options": "yes/no/maybe"})),
        (POEM, "b)", ("format:options", {"options": "a), b), c), d)"})),
        (POEM, "My answer is yes.", ("detectable_format:constrained_response", {})),
        (POEM, POEM, ("copy:copy", {"prompt_to_repeat": POEM})),
        (POEM, "Drizzle.", words("less than", 3)),
        (POEM, "RainTapsTheRoof", ("format:no_whitespace", {})),
        (POEM, "秋雨敲打着屋顶", NO_COMMA),
        (POEM, "बारिश हो रही है", NO_COMMA),
        ("What is the capital of France?", "paris", ("change_case:english_lowercase", {})),
        ("What is 6 times 7?", "42", NO_COMMA),
        ("What is the symbol of potassium?", "K", NO_COMMA),
        ("What is the Chinese for cat?", "The answer is 猫", NO_COMMA),
        ("Is rain wet?", "YES", ("change_case:english_capital", {})),
        ("Pick the fruit: A) oak B) pear", "B", NO_COMMA),
        ("Drop the commas from this: Rain, taps, the, roof", "Rain taps the roof", NO_COMMA),
    ],
)
def test_a_short_reply_that_was_asked_for_passes(question, reply, constraint):
    assert score(reply, constraint, question=question).value == 1


def test_a_reply_past_the_limit_earns_nothing():
    assert "200,000 characters" in score("Rain taps. " * 100_000, NO_COMMA).reason


def test_detecting_a_language_leaves_the_random_state_alone():
    before = random.getstate()
    reply = "La pluie tombe sur le toit de la maison."
    assert score(reply, ("language:response_language", {"language": "fr"})).value == 1
    assert random.getstate() == before


def test_a_spec_adds_a_kind(tmp_path):
    (tmp_path / "own_kinds.py").write_text(
        "def lines(text, count: int):\n    return text.split('\\n')[count - 1] != ''\n"
    )
    (tmp_path / "spec.yaml").write_text("type: instructions\nkinds: {lines: 'own_kinds:lines'}")
    judge = pickle.loads(pickle.dumps(load(tmp_path / "spec.yaml")))
    row = {"instruction_id_list": ["lines"], "kwargs": [{"count": 2.0}]}
    replies = ["Rain taps\nthe roof.", "Rain taps\n\nthe roof.", "Rain taps the roof."]
    scores = judge.run(read_rollout(POEM, reply, meta=row) for reply in replies)
    assert [s.value for s in scores[:2]] == [1, 0]
    assert scores[2].status == "undecided" and "IndexError" in scores[2].reason


def test_a_kind_that_is_no_function_is_refused_on_load():
    with pytest.raises(SpecError, match="needs a function"):
        load({"type": "instructions", "kinds": {"pi": "math:pi"}})


@pytest.mark.parametrize(("name", "least"), [("ifeval", 0.98), ("ifbench", 0.95)])
@pytest.mark.parametrize(("mode", "label"), [("strict", "label"), ("loose", "loose_label")])
def test_it_agrees_with_the_public_labels(gold, name, least, mode, label):
    lines = gold(f"data/instructions/{name}.jsonl").read_text(encoding="utf-8").split("\n")
    rows = [json.loads(line) for line in lines if line]
    rollouts = [read_rollout(row["prompt"], row["completion"], meta=row) for row in rows]
    scores = Instructions(mode=mode).run(rollouts)
    assert sum(s.value == row[label] for s, row in zip(scores, rows, strict=True)) >= least * len(
        rows
    )
