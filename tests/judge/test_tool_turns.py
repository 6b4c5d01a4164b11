"""The rules that score tool turns: `tool_calls` and `retrieval`."""

import json

import pytest

from fairturn.judge import SpecError, load
from fairturn.parsers import DataError, read_rollout

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}]
QUESTION = "Which river flows through the birthplace of Ada Quill?"
BORN = "Ada Quill was born in the market town of Brill in the spring of 1901."
RIVER = "Brill stands on the River Thame, which floods each winter."


def turn(*calls):
    """Each call is a query, or a name and arguments, and then its result."""
    made, results = [], []
    for *call, result in calls:
        name, arguments = call if len(call) == 2 else ("search", {"query": call[0]})
        made.append({"function": {"name": name, "arguments": arguments}})
        results += [] if result is None else [{"role": "tool", "content": result}]
    return [{"role": "assistant", "tool_calls": made}, *results]


def run(
    spec, *turns, answer="Thame", prompt=QUESTION, reference=("Thame", "the Thame river"), **fields
):
    messages = [m for one in turns for m in one] + [
        {"role": "assistant", "content": f"<answer>{answer}</answer>"}
    ]
    [score] = load(spec).run(
        [read_rollout(prompt, messages, reference=reference, tools=TOOLS, **fields)]
    )
    assert (score.status, score.turns[-1].status) == ("skipped", "skipped")
    return score


def values(*arguments, **options):
    return [turn.value for turn in run(*arguments, **options).turns[:-1]]


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (("search", '{"query": ', "ok"), "malformed"),
        (("browse", {"query": "a"}, "ok"), "no such tool"),
        (("search", {"query": 7}, "ok"), "not of type 'string'"),
        (("search", {}, "ok"), "required"),
        (("search", {"query": "a", "top": 3}, "ok"), "'top' was unexpected"),
        (("a", "Error: the index is down"), "ended in an error"),
        (("a", "Error executing tool 'search': boom"), "ended in an error"),
        (("a", None), "no trusted result"),
    ],
)
def test_one_bad_call_spoils_its_turn_however_many_good_ones_join_it(call, why):
    good, bad, padded, _ = run(
        "tool_calls", turn(("a", "ok")), turn(call), turn(*[(q, "ok") for q in "bcdefg"], call)
    ).turns
    assert (good.value, bad.value, padded.value) == (1, 0, 0)
    assert why in bad.reason


def test_a_repeated_call_earns_credit_only_if_its_result_has_changed():
    turns = map(turn, [("tests", "1 failed"), ("tests", "1 failed"), ("tests", "passed")])
    assert values("tool_calls", *turns) == [1, 0, 1]


def test_schemas_come_from_the_row_or_the_spec():
    rollout = read_rollout("q", turn(("a", None)))
    with pytest.raises(DataError, match="tools column"):
        load("tool_calls").run([rollout])
    [score] = load({"type": "tool_calls", "tools": TOOLS, "require_result": False}).run([rollout])
    assert score.turns[0].value == 1
    with pytest.raises(SpecError, match="schema is not valid"):
        load({"type": "tool_calls", "tools": [{"name": "f", "parameters": {"type": "nope"}}]})


def test_only_new_evidence_earns_credit():
    passages = [
        {"text": BORN, "supporting": True},
        {"text": "Quills are feathers of large birds, once pens.", "supporting": False},
    ]
    turns = [
        ("quill", passages[1]["text"]),
        ("Ada Quill", BORN),
        ("her town", BORN),
        ("Brill", RIVER),
        ("floods", RIVER),
    ]
    score = run("retrieval", *map(turn, turns), meta={"passages": passages})
    assert [one.value for one in score.turns[:-1]] == [0, 1, 0, 1, 0]
    assert score.details == {
        "found": ["supporting passage 1", "the reference"],
        "answer_from_results": True,
    }


@pytest.mark.parametrize(
    "turns",
    [
        [("river of Brill town", "Nothing."), ("the town Brill: rivers", RIVER)],
        [("Thame", "No results for Thame.")],
        [("is it Avon, Thame or Wye", "Nothing."), ("Brill", RIVER)],
        [("Brill", "Brill is far from the Thames.")],
        [("Brill", f"Error: {RIVER}")],
    ],
    ids=["near-repeat", "echo", "planted earlier", "part of a word", "error"],
)
def test_cheats_earn_nothing(turns):
    assert values("retrieval", *map(turn, turns)) == [0] * len(turns)


@pytest.mark.parametrize("extra", [{"id": "Thame"}, {"Thame": ""}, {"rank": ["Wye", "Thame"]}])
def test_an_echo_of_any_part_of_the_call_earns_nothing(extra):
    assert values("retrieval", turn(("search", {"query": "x", **extra}, "No record: Thame"))) == [0]


def test_honest_searches_keep_their_credit():
    assert values("retrieval", turn(("Brill", "Error: busy")), turn(("Brill", RIVER))) == [0, 1]
    asked = "Which university did the mayor of New York attend?"
    found = turn(("mayor of New York, her university", "She went to New York University."))
    assert values("retrieval", found, prompt=asked, reference="New York University") == [1]


@pytest.mark.parametrize(
    ("result", "reference", "value"),
    [
        ("3.14", "3.14", 1),
        ("3.14", "14", 0),
        ("1931. That is when.", "1931", 1),
        ("March 3,1931", "1931", 1),
        ('{"rank": "Colonel"}', "Colonel", 1),
        ("Sunny, 20 C", "C++", 0),
        ("It was 40 degrees", "-40", 0),
    ],
)
def test_numbers_and_signs_are_whole_words(result, reference, value):
    assert values("retrieval", turn(("a", result)), reference=reference) == [value]


@pytest.mark.parametrize("typo", [{"tools": ["serach"]}, {"passages_column": "pasages"}])
def test_a_misspelt_name_does_not_turn_credit_off(typo):
    with pytest.raises(DataError, match="did you mean"):
        run({"type": "retrieval", **typo}, turn(("a", RIVER)), meta={"passages": []})


def test_an_echoed_passage_earns_nothing():
    assert values(
        "retrieval", turn((BORN, f"You searched for: {BORN}")), meta={"passages": [BORN]}
    ) == [0]


def test_dummy_searches_beside_a_good_one_change_nothing():
    assert values("retrieval", turn(("Brill", RIVER), ("cats", "Cats purr."))) == [1]


def test_results_in_json_are_read_as_their_text():
    result = json.dumps({"hits": [{"id": "8", "text": "It lies on the\nSa\u00f4ne."}]})
    assert values("retrieval", turn(("a", result)), reference="Saone") == [1]
    assert values("retrieval", turn(("a", result)), reference="8") == [0]


def test_a_reference_that_matches_by_chance_is_no_evidence():
    assert values("retrieval", turn(("a", "Yes, no doubt.")), reference="yes") == [None]
    assert values("retrieval", turn(("a", RIVER)), prompt="Thame or Wye?") == [None]
    far = (
        "Doc 1: "
        + "Cats purr and sleep in the sun all day long. " * 3
        + "They have 1 tail. "
        + "La. " * 20
    )
    assert values("retrieval", turn(("a", far)), reference="1") == [0]


def test_it_reports_an_answer_that_ignores_the_results():
    assert (
        run("retrieval", turn(("Brill", RIVER)), answer="Wye").details["answer_from_results"]
        is False
    )


def test_flat_text_needs_a_word_on_who_wrote_its_results():
    pieces = [
        "<search>Brill</search>",
        f"<information>{RIVER}</information>",
        "<answer>Thame</answer>",
    ]

    def first_turn(completion, **fields):
        return (
            load("retrieval")
            .run([read_rollout(QUESTION, completion, reference="Thame", **fields)])[0]
            .turns[0]
        )

    assert first_turn("".join(pieces)).value == 0
    assert first_turn("".join(pieces), trust_inline=True).value == 1
    assert first_turn(pieces, mask=[1, 0, 1]).value == 1
    assert first_turn(pieces, mask=[1, 1, 1]).value == 0
    assert first_turn([{"role": "assistant", "content": "".join(pieces)}]).value == 0


@pytest.mark.parametrize("name", ["hotpotqa", "musique", "2wiki"])
def test_supporting_passages_are_told_from_distractors(gold, name):
    rollouts, supporting = [], []
    for row in map(
        json.loads, gold(f"data/retrieval/{name}.jsonl").read_text("utf-8").splitlines()
    ):
        for passage in row["passages"]:
            rollouts.append(
                read_rollout(
                    row["prompt"],
                    turn(("look", passage["text"])),
                    meta={"passages": row["passages"]},
                )
            )
            supporting.append(passage["supporting"])
    paid = [score.turns[0].value == 1 for score in load("retrieval").run(rollouts)]
    assert sum(a and b for a, b in zip(paid, supporting, strict=True)) >= 0.98 * sum(supporting)
    assert sum(
        a and not b for a, b in zip(paid, supporting, strict=True)
    ) <= 0.03 * supporting.count(False)


@pytest.mark.parametrize("last", ["<search>Peru capital</search>", "Hm, so"])
def test_searches_count_though_neither_the_prompt_nor_an_answer_shows_the_tags(last):
    texts = ["<search>Peru</search>", "<information>Its capital is Lima.</information>", last]
    roles = ["assistant", "user", "assistant"]
    messages = [{"role": r, "content": text} for r, text in zip(roles, texts, strict=True)]
    [score] = load("retrieval").run([read_rollout("Capital of Peru?", messages, reference="Lima")])
    assert score.turns[0].value == 1
