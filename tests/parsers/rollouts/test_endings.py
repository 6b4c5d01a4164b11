"""An answer before a closing call, and references and calls as data sets store them."""

import json

import pytest

from fairturn.judge import load
from fairturn.parsers import read_rollout, verify

QUESTION = "Is the capital of France Paris or Lyon?"


def calling(text, name="close_task", **arguments):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return [
        {"role": "assistant", "content": text, "tool_calls": [call]},
        {"role": "tool", "content": "Lyon"},
    ]


def value(*messages, last, reference="Paris", question=QUESTION, **options):
    completion = [*messages, {"role": "assistant", "content": last}]
    rollout = read_rollout(question, completion, reference=reference, **options)
    return load("answer").run([rollout])[0].value


ANSWERS = ["<answer>Paris</answer>", "The answer is Paris.", "So \\boxed{Paris}"]


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize(
    "last",
    [
        "Done.",
        "I've closed the task. Let me know if there's anything else I can help with!",
        "All set, thanks. No further action is needed.",
        "I submitted Paris as my answer.",
        "I submitted the correct answer. Feel free to ask additional questions!",
        "It went through without any errors. Have a nice day.",
        "The final answer is **Paris**.",
        "The answer is submitted.",
    ],
)
def test_a_sign_off_leaves_the_answer_standing(answer, last):
    assert value(*calling(answer), last=last) == 1
    assert value(*calling(answer), last=last, reference="Lyon") != 1


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize(
    "later",
    [
        "Sorry, Lyon is what I meant",
        "lyon",
        "Done. 42",
        "It is A.",
        "Closed, though I am not sure.",
        "Is that right?",
        "Paris or Lyon.",
        "Paris is not the capital of France.",
        "Eigentlich Lyon.",
        "里昂",
        "Final answer: Nice",
        "My answer is off. I need to check it again.",
        "I correct Paris to Lyon.",
        "Let me correct that.",
        "Paris, Lyon.",
    ],
)
def test_another_candidate_or_a_doubt_costs_it(answer, later):
    assert value(*calling(answer), last=later) != 1
    assert value(*calling(answer), *calling(later), last="Done.") != 1


@pytest.mark.parametrize("answer", ANSWERS)
def test_a_later_answer_is_the_one_judged(answer):
    assert value(*calling(answer), last="The answer is Lyon.", reference="Lyon") == 1
    assert value(*calling(answer, "submit", answer="Lyon"), last="Done.") != 1
    assert value(*calling(answer, "submit", answer="Paris"), last="Done.") == 1


def test_a_sign_off_may_restate_an_open_question():
    turn, last = calling(ANSWERS[0]), "Paris is the capital of France."
    assert value(*turn, last=last, question="What is the capital of France?") == 1


@pytest.mark.parametrize(
    ("answer", "other"),
    [
        ("x+1", "The answer is x-1"),
        ("x > 3", "x < 3"),
        ("\\frac{1}{2}", "\\frac{2}{1}"),
        ("B", "The answer is d."),
        ("B", "A as stated"),
        ("5", "It is -5."),
        ("5", "It is 5.5"),
        ("5", "It is 5/5."),
    ],
)
def test_the_same_symbols_in_another_order_are_another_answer(answer, other):
    turn = calling(f"<answer>{answer}</answer>")
    assert value(*turn, last=f"I submitted {answer}.", reference=answer) == 1
    assert value(*turn, last=other, reference=answer) != 1


@pytest.mark.parametrize(
    ("said", "handed"), [("42", 42.0), ("\\frac{1}{2}", "1/2"), ("1,000", 1000)]
)
def test_a_call_may_spell_the_answer_its_own_way(said, handed):
    for given, is_paid in ((handed, True), (7, False)):
        turn = calling(f"<answer>{said}</answer>", "submit_answer", answer=given, confidence=0.9)
        assert (value(*turn, last="Done.", reference=said) == 1) is is_paid


def test_a_doubt_is_left_to_the_next_judge():
    assert value(*calling(ANSWERS[0]), last="That took a while, as the index is slow.") is None


@pytest.mark.parametrize(
    ("text", "correct"),
    [
        ("```xml\n<answer>36</answer>\n```", True),
        ("It is 32.\n```python\nparse('<answer>36</answer>')\n```", False),
        ("The answer is 32. Others write `<answer>36</answer>`.", False),
        ("<answer>36</answer>, and not `<answer>32</answer>`", True),
    ],
)
def test_answer_tags_in_code_are_an_example(text, correct):
    assert bool(verify(text, "36").correct) is correct


@pytest.mark.parametrize(
    ("given", "accepted"),
    [
        ({"value": "Oslo", "aliases": ["Christiania", "Oslo"]}, ("Oslo", "Christiania")),
        ({"value": "Oslo", "aliases": None}, ("Oslo",)),
        ('{"target": [1.10]}', ("1.10", '{"target": [1.10]}')),
        ('["a", "b"]', ("a", "b", '["a", "b"]')),
        (['["a", "b"]'], ('["a", "b"]',)),
        ("[1, 2]", ("[1, 2]",)),
        ('{"x": 1}', ('{"x": 1}',)),
        ('{"value": 5, "unit": "kg"}', ('{"value": 5, "unit": "kg"}',)),
        ("{}", ("{}",)),
    ],
)
def test_references_as_data_sets_store_them(given, accepted):
    assert read_rollout("q", "a", reference=given).references == accepted


def test_part_of_a_list_that_was_asked_for_earns_nothing():
    whole, asked = '["apple", "banana"]', "Name the two fruits, as a JSON list."
    assert value(last=whole, reference=whole, question=asked) == 1
    assert value(last="apple", reference=whole, question=asked) != 1


def test_only_the_judge_of_answers_warns_of_a_spelt_list(warnings):
    for reference in (["assert it", "claim it"], '["assert it"]', '{"answers": ["a", "b"]}'):
        value(last="claim it", reference=reference)
    read_rollout("q", "a", reference='["f(1) == 2", "f(2) == 4"]')
    assert warnings() == []
    assert value(last="claim it", reference='["assert it", "claim it"]') == 1
    assert ["each of its items is accepted" in text for text in warnings()] == [True]


def test_calls_and_schemas_survive_arrow():
    import pyarrow

    def row(name, kind, argument):
        schema = {"type": "object", "properties": {name: kind}}
        messages = calling("", name, **{name: argument})
        return {"tools": [{"name": name, "parameters": schema}], "completion": messages}

    rows = [row("a", {"type": "integer", "minimum": 1}, 2), row("b", {"enum": ["x"]}, "x")]
    as_text = json.loads(json.dumps(rows))
    for one in as_text:
        one["tools"][0]["parameters"] = json.dumps(one["tools"][0]["parameters"])
        one["completion"][0]["tool_calls"] = json.dumps(one["completion"][0]["tool_calls"])
    clean = [read_rollout("q", **one) for one in rows]
    for stored in (rows, as_text):
        padded = pyarrow.Table.from_pylist(stored).to_pylist()
        assert [read_rollout("q", **one) for one in padded] == clean
