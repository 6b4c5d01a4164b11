"""Reads a trainer's mask or spans, which say what the environment wrote."""

import re
from itertools import groupby
from numbers import Integral
from typing import Any

from ..errors import DataError
from .inputs import as_list

Span = tuple[int, int]

_CLOSER = re.compile(r"\s{0,8}</(tool_response|information|result)>")


def read_mask(completion: Any, mask: Any) -> tuple[str, list[Span], list[int] | None]:
    """The text, the environment's spans, and each turn's tokens if the pieces are tokens."""
    is_text = isinstance(completion, str)
    expected = "text or a list of decoded tokens when a mask is given"
    pieces = completion if is_text else as_list(completion, "the completion", expected)
    flags = as_list(mask, "mask", "a list of flags")
    if not all(isinstance(piece, str) for piece in pieces):
        raise DataError(f"the completion must be {expected}")
    if len(flags) != len(pieces):
        raise DataError(
            f"the mask has {len(flags)} flags for {len(pieces)} "
            f"{'characters' if is_text else 'tokens'}; give one flag for each character of a "
            "text, or the completion as a list of decoded tokens"
        )
    if not all(flag in (0, 1) for flag in flags):
        raise DataError("the mask must hold 1 where the policy wrote and 0 elsewhere")
    spans: list[Span] = []
    counts: list[int] = []
    position = 0
    for by_policy, run in groupby(zip(flags, pieces, strict=True), key=lambda pair: pair[0]):
        sizes = [len(piece) for _, piece in run]
        if by_policy:
            counts.append(len(sizes))
        else:
            spans.append((position, position + sum(sizes)))
        position += sum(sizes)
    return "".join(pieces), spans, None if is_text else counts


def read_spans(text: str, given: Any) -> list[Span]:
    """Checked, in order and merged."""
    expected = "a list of (start, end) pairs"
    spans: list[Span] = []
    for item in as_list(given, "environment_spans", expected):
        pair = as_list(item, "each of environment_spans", "a (start, end) pair")
        if len(pair) != 2 or not all(isinstance(edge, Integral) for edge in pair):
            raise DataError(f"environment_spans must be {expected}, got {item!r:.80}")
        if not 0 <= pair[0] <= pair[1] <= len(text):
            raise DataError(f"the span {tuple(pair)} does not fit a text of {len(text)} characters")
        if pair[0] < pair[1]:
            spans.append((int(pair[0]), int(pair[1])))
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def inner_tags(text: str, start: int, end: int) -> tuple[int, int]:
    """Some masks cover only a result's inside. Give the width of its tags on either side."""
    if closer := _CLOSER.match(text, end):
        opener = f"<{closer[1]}>"
        before = text[max(0, start - len(opener) - 8) : start]
        if before.rstrip().endswith(opener):
            return len(before) - before.rindex(opener), closer.end() - end
    return 0, 0
