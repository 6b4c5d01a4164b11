"""The options, the verdict's fields, and references that are at fault."""

import pytest

from fairturn.parsers import DataError, reference_problem, verify


@pytest.mark.parametrize(
    ("completion", "reference", "answer", "step"),
    [
        ("<think>4</think>", "4", None, "extract"),
        ("The answer is 4.0", "4", "4.0", "exact"),
        (r"\boxed{(1, 2]}", "[1, 2]", "(1, 2]", "parse"),
        (r"So \boxed{\sqrt{8}}.", r"2\sqrt2", r"\sqrt{8}", "evaluate"),
        (r"\boxed{\int_0^1 2x dx}", "1", r"\int_0^1 2x dx", "sympy"),
    ],
)
def test_a_verdict_says_what_was_extracted_and_which_step_decided(
    completion, reference, answer, step
):
    verdict = verify(completion, reference)
    assert (verdict.answer, verdict.step) == (answer, step)
    assert verdict.reason


def test_only_a_right_answer_is_truthy():
    assert [bool(verify(text, "4")) for text in ("4", "5", "hard to say")] == [True, False, False]


@pytest.mark.parametrize(
    ("completion", "in_box", "in_tags"),
    [
        ("4", False, False),
        ("The answer is 4.", False, False),
        (r"\boxed{4}", True, False),
        ("<answer>4</answer>", False, True),
        ("<answer>4", False, False),
        (r"<answer>\boxed{4}</answer>", True, True),
    ],
)
def test_a_box_or_tags_can_be_demanded(completion, in_box, in_tags):
    assert verify(completion, "4", require="box").correct is in_box
    assert verify(completion, "4", require="tags").correct is in_tags


@pytest.mark.parametrize(
    ("completion", "reference", "credited"),
    [
        ("It was written by Mary Wollstonecraft Shelley.", "Mary Shelley", True),
        ("It opened on May 3, 1951 in London.", "3 May 1951", True),
        ("It has eight legs.", "8", True),
        ("It lies in Nigeria.", "Niger", False),
        ("It is not Oslo.", "Oslo", False),
        ("It has 18 legs.", "8", False),
        ("The river in Egypt is long.", "Egypt", False),
        ("There is no way to tell.", "no", False),
    ],
)
def test_containment_is_opted_into(completion, reference, credited):
    prompt = "Tell me about the river in Egypt."
    assert bool(verify(completion, reference, prompt, "text", text_match="contains")) is credited
    assert not verify(completion, reference, prompt, "text")


def test_rounding_is_an_option():
    verdicts = [verify("0.67", "2/3", rounding=digits).correct for digits in (2, 3, None)]
    assert verdicts == [True, False, False]
    assert verify("0.66666667", "2/3", rounding=None).correct is False


def test_the_kind_says_how_to_read_a_reference():
    assert [bool(verify(r"\boxed{BA}", "AB", kind=kind)) for kind in ("math", "text")] == [
        True,
        False,
    ]


def test_one_of_several_references_is_enough_and_wrong_means_all_differ():
    assert verify("3", ["2", "3"]).correct is True
    assert verify("4", ["2", "", 3]).correct is False
    assert verify("4", ["2", "a few"]).correct is None


def test_integers_of_any_size_are_exact():
    big = "7" * 20_000
    assert verify(rf"\boxed{{{big}}}", big + ".0").correct is True
    assert verify(rf"\boxed{{{big}1}}", big + "2").correct is False


@pytest.mark.parametrize("empty", ["", " \n", None, [], [""], float("nan"), r"\boxed{}", "$$"])
def test_an_empty_reference_is_an_error_even_against_an_empty_completion(empty):
    with pytest.raises(DataError, match="the reference is"):
        verify("", empty)


def test_a_misspelt_option_is_refused():
    with pytest.raises(ValueError, match="did you mean 'math'"):
        verify("1", "1", kind="maths")
    with pytest.raises(ValueError, match="did you mean 'box'"):
        verify("1", "1", require="boxed")
    with pytest.raises(ValueError, match="significant digits"):
        verify("1", "1", rounding=0.01)


def test_references_that_the_rules_cannot_read_are_named():
    assert [reference_problem(r) for r in ("7", r"\frac{x}{2}", "B", "Oslo", "3:45 PM")] == [
        None
    ] * 5
    assert "\\cdots" in reference_problem(r"1 + \cdots + n")
    assert "no value" in reference_problem(r"\frac{1}{0}")
    assert "prose" in reference_problem("Cut it along the line that joins the two midpoints.")
    assert "empty" in reference_problem("")
