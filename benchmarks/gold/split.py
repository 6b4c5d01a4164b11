"""One stable split by question, and samples of whole questions."""

import hashlib
from typing import Literal, get_args

from ...parsers import DataError
from ...parsers.errors import require_known
from .records import Gold

Part = Literal["train", "calibration", "test"]


def part_of(question: str) -> Part:
    """70%, 15% and 15%. It depends on the question alone, so new rows never move old ones."""
    at = place("split", question)
    return "train" if at < 0.7 else "calibration" if at < 0.85 else "test"


def only(gold: Gold, part: Part) -> Gold:
    """The cases of one part, of which there may be none."""
    return gold.with_cases(case for case in gold.cases if part_of(case.question) == part)


def is_held_out(question: str, parts: int) -> bool:
    """Whether it is in the last of so many parts, which our rules were not tuned on."""
    return hashlib.sha256(question.encode()).digest()[0] % parts == parts - 1


def select(gold: Gold, split: Part | None = None, sample: int | None = None, seed: int = 0) -> Gold:
    """A larger sample holds the smaller one, so cached verdicts are used again."""
    if split is not None:
        require_known("split", split, get_args(Part))
    if sample is not None and sample < 1:
        raise DataError(f"the sample must have at least 1 question, got {sample}")
    if split is None and sample is None and gold.cases:
        return gold
    questions = {c.question for c in gold.cases if split is None or part_of(c.question) == split}
    if not questions:
        raise DataError(f"{gold.name}: no question falls in the {split} part")
    kept = set(sorted(questions, key=lambda question: place(seed, question))[:sample])
    return gold.with_cases(case for case in gold.cases if case.question in kept)


def place(salt: object, question: str) -> float:
    """From 0 to 1, evenly, and unrelated between salts."""
    digest = hashlib.sha256(f"{salt}:{question}".encode(errors="replace")).digest()
    return int.from_bytes(digest[:8]) / 2**64
