"""A rubric whose column is one question with its wanted answer."""

import pytest

from fairturn.judge import load
from fairturn.parsers import DataError, read_rollout

ASKED = "Does it mention nuts?"


@pytest.fixture
def values(scripted):
    scripted.script = lambda p: '{"verdict_1": "%s"}' % ("yes" if "Almonds" in p else "no")

    def values(meta, **fields):
        judge = load(scripted.spec | {"type": "rubric"} | fields)
        rows = [read_rollout("A snack?", text, meta=meta) for text in ("Almonds.", "Figs.")]
        return [score.value for score in judge.run(rows)]

    return values


@pytest.mark.parametrize(("wanted", "expected"), [("YES", [1, 0]), ("NO", [0, 1]), (False, [0, 1])])
def test_the_wanted_answer_earns_the_credit(values, wanted, expected):
    row = {"target_question": ASKED, "pass_criteria": wanted}
    assert values(row, column="target_question") == expected
    assert values({"checks": [row]}, column="checks") == expected
    assert values({"q": ASKED, "a": wanted}, column="q", answer_column="a") == expected


@pytest.mark.parametrize("meta", [{"q": ASKED, "a": None}, {"q": ASKED}, {"q": [ASKED], "a": "no"}])
def test_a_question_without_its_answer_is_a_bad_row(values, meta):
    with pytest.raises(DataError, match="'a'"):
        values(meta, column="q", answer_column="a")
