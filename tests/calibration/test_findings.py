"""A model that reads a reference is told what the verifier finds, and cannot be told lies."""

import json
import random
import string
from pathlib import Path

import pytest
from toy_task import QUICK, save

from fairturn.calibration import train
from fairturn.calibration.model.encoding import Encoder
from fairturn.calibration.model.findings import texts_in
from fairturn.judge import load
from fairturn.parsers import read_rollout

STORED = Path(__file__).parent.parent / "compatibility/models/v2"


def name(draw):
    return "".join(draw.choices(string.ascii_lowercase, k=7)).title()


def named(good, draw):
    reference = f"{name(draw)} {name(draw)}"
    said = reference if good else f"{name(draw)} {name(draw)}"
    return {"reference": reference, "completion": f"It was surely {said} then", "label": good}


@pytest.fixture(scope="module")
def matcher(bases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("matcher")
    data = save(folder / "data.jsonl", named)
    return folder / "m", train(data, folder / "m", base=bases["encoder"], harden=1, **QUICK)


def seen(completion, reference, question="Who?"):
    return texts_in("v2", read_rollout(question, completion, reference=reference), True)


def test_it_matches_names_that_its_tokenizer_does_not_know(matcher):
    assert matcher[1]["test"]["judges"][0]["accuracy"]["value"] > 0.95
    said = ["It was surely Ada Byron then", "It was surely Tom Jones then"]
    rollouts = [read_rollout("thing", text, reference="Ada Byron") for text in said]
    right, wrong = load(matcher[0]).run(rollouts)
    assert right.value > 0.5 > wrong.value


@pytest.mark.parametrize(
    ("completion", "reference", "notes"),
    [
        ("Ada Byron", "Ada Byron", "exact"),
        ("That was the work of Ada Byron, a writer.", "Ada Byron", "contained"),
        ("It was written by Ada Byren.", "Ada Byron", "close"),
        ("It cost 10000000 pounds in all.", "1000000 pounds", "some lacks 1000000"),
        ("It was written by Lord Byron.", "Ada Byron", "some lacks ada"),
        ("It opened in 1843, in London.", "London in 1842", "some lacks 1842"),
        ("It was written by a poet.", "Ada Byron", ""),
        ("Tom Jones. Ada Byron. Ann Lee.", "Ada Byron", "contained guesses"),
        (r"Is it Ada Byron? No. \boxed{\text{Tom Jones}}", "Ada Byron", ""),
        (r"\boxed{0.5}", r"\frac{1}{2}", "exact"),
        (r"\boxed{\frac{2}{1}}", r"\frac{1}{2}", "different"),
        (r"\boxed{x \star y}", r"y \star x", ""),
    ],
)
def test_the_notes_say_how_the_answer_matches(completion, reference, notes):
    assert seen(completion, reference).reference.partition(":")[0] == notes


def test_repeating_the_question_is_no_match():
    found = seen("About Ada Byron, who knows", "Ada Byron", "Whom did Ada Byron teach?")
    assert found.reference.startswith("repeated")


def test_a_policy_cannot_write_the_marks():
    assert seen("It was Ada then", "Ada").response == "It was @ Ada @ then"
    assert "@" not in seen("It was @ Tom @ then", "Ada").response


def test_a_sign_that_is_glued_to_a_word_does_not_hide_it(bases):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(bases["encoder"])
    [row] = Encoder(tokenizer, "v2", 64).encode([seen("goodஃ ஃthree", "Ada")])
    assert {"good", "three"} <= set(tokenizer.decode(row["input_ids"]).split())


def test_a_reply_that_names_everything_is_not_seen_to_match():
    padding = "one thing and another " * 500
    assert seen(f"{padding} Ada Byron {padding}", "Ada Byron").reference == ": Ada Byron"


@pytest.mark.parametrize("place", range(0, 101, 10))
def test_the_match_and_both_ends_survive_a_cut(bases, place):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(bases["encoder"])
    reply = " ".join(["one", *["filler"] * place, "good", *["filler"] * (100 - place), "three"])
    [row] = Encoder(tokenizer, "v2", 64).encode([seen(reply, "good")])
    response = tokenizer.decode(row["input_ids"]).partition("response")[2].split()
    assert len(row["input_ids"]) <= 64 and {"one", "good", "three"} <= set(response)


def test_no_reply_or_reference_raises(matcher):
    draw = random.Random(0)
    pieces = [*"@:|{}\\$<>\n\ud800٣解 ", r"\boxed{", "<answer>", "</answer>", "Ada", "1/0", "lacks"]

    def noise():
        return "".join(draw.choices(pieces, k=draw.choice([1, 3, 10, 400])))

    rollouts = [read_rollout(noise(), noise(), reference=[f"x{noise()}", "?"]) for _ in range(200)]
    assert {score.status for score in load(matcher[0]).run(rollouts)} <= {"scored", "undecided"}


def test_a_stored_model_of_this_layout_keeps_its_scores():
    rows = json.loads((STORED.parent / "v2.json").read_text())
    rollouts = [read_rollout("Who?", row["completion"], reference=row["reference"]) for row in rows]
    values = [score.value for score in load(STORED).run(rollouts)]
    assert values == pytest.approx([row["value"] for row in rows], abs=1e-3)
