"""math-verify, set up the way that gets it the most rows right."""

import logging
import statistics
from collections.abc import Sequence
from typing import Any

from ..._support.extras import needs_extra

with needs_extra("dev", "the comparison with math-verify"):
    from math_verify import (
        ExprExtractionConfig,
        LatexExtractionConfig,
        StringExtractionConfig,
        parse,
        verify,
    )

logging.getLogger("math_verify").setLevel(logging.CRITICAL)

_MATHS = [LatexExtractionConfig(boxed_match_priority=0), ExprExtractionConfig()]
_LETTERS = "ABCDEFGHIJKLMNOP"
_CHOICES = [StringExtractionConfig(strings=(*_LETTERS, *(f"Choice_{x}" for x in _LETTERS)))]


def are_bare(completions: Sequence[str]) -> bool:
    """Whether a set's completions are only answers."""
    is_short = statistics.median(map(len, completions)) < 60
    return is_short and not any("\\boxed" in text for text in completions)


def is_credited(completion: str, reference: str | Sequence[str], kind: str, bare: bool) -> bool:
    """`bare` says that the completion is only an answer, which the peer reads best in a box."""
    accepted = [reference] if isinstance(reference, str) else list(reference)
    if kind == "choice" and "\\boxed" not in completion:
        picked = parse(completion.replace("\\_", "_"), _CHOICES)
        return bool(picked) and str(picked[0])[-1].upper() == accepted[0].strip("() ").upper()
    if kind == "text" and "\\boxed" not in completion:
        strings = tuple(text.lower() for text in accepted if text.strip())
        return bool(parse(completion.lower(), [StringExtractionConfig(strings=strings)]))
    answer = _parse(completion, bare)
    return any(
        verify(_parse(text, True), answer, allow_set_relation_comp=True) for text in accepted
    )


def _parse(text: str, bare: bool) -> list[Any]:
    if bare and "\\boxed" not in text and len(text) < 300:
        text = "\\boxed{" + text.replace("$", "") + "}"
    return parse(text, _MATHS)
