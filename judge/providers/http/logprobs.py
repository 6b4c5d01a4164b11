"""How likely each label of a JSON reply was, from the logprobs of its tokens."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from ..base import Request

TOP_LOGPROBS = 20
"""The most that OpenAI and vLLM give."""

Token = Mapping[str, Any]


def probabilities_for(
    request: Request, tokens: Sequence[Token] | None
) -> dict[str, dict[str, float]] | None:
    if request.weigh and tokens and any(token.get("top_logprobs") for token in tokens):
        return request.weigh(tokens)
    return label_probabilities(tokens, request.schema)


def label_probabilities(
    tokens: Sequence[Token] | None, schema: Mapping[str, Any] | None
) -> dict[str, dict[str, float]] | None:
    """By enum field, then by label. A field whose label cannot be found is left out."""
    if not tokens or not any(token.get("top_logprobs") for token in tokens):
        return None
    # The tokens may hold thinking or a code fence that the reply's text lacks.
    text = "".join(token["token"] for token in tokens)
    starts = [0, *accumulate(len(token["token"]) for token in tokens)]
    found = {}
    for name, field in (schema or {}).get("properties", {}).items():
        if "enum" not in field:
            continue
        if keys := list(re.finditer(rf'(?<!\\)"{re.escape(name)}"\s*:\s*"', text)):
            value = keys[-1].end()
            first = bisect_right(starts, value - 1) - 1  # The token with the opening quote.
            if shares := _follow(tokens[first:], text[starts[first] : value], field["enum"]):
                found[name] = shares
    return found


def _follow(tokens: Sequence[Token], lead: str, labels: Sequence[str]) -> dict[str, float] | None:
    """Walk along the label that was written. Each token not taken pays the label it starts.

    It takes more than one step where labels begin alike, as "1" and "10" do.
    """
    shares, left, written = dict.fromkeys(labels, 0.0), 1.0, ""
    for token in tokens:
        # A grammar can force a token that is not among the likeliest.
        options = {token["token"]: math.exp(token["logprob"])}
        for other in token.get("top_logprobs") or ():
            options.setdefault(other["token"], math.exp(other["logprob"]))
        taken = options.pop(token["token"])
        rivals = []
        for text, chance in options.items():
            piece = _after(lead, text)
            if piece.strip() and (begun := _begun(written + piece, labels)):
                rivals.append((begun, chance))
        written += _after(lead, token["token"])
        lead = ""
        still_open = _begun(written, labels)
        if not still_open or not (total := taken + sum(chance for _, chance in rivals)):
            return None
        for begun, chance in rivals:
            # A token that spells a whole label most likely ends there.
            owners = [label for label in begun if all(b.startswith(label) for b in begun)] or begun
            for label in owners:
                shares[label] += left * chance / total / len(owners)
        left *= taken / total
        if written.strip() and len(still_open) == 1:
            shares[still_open[0]] += left
            return shares
    return None


def _after(lead: str, token: str) -> str:
    lead, bare = lead.strip(), token.lstrip()
    if not lead:
        return token
    return bare[len(lead) :] if bare.startswith(lead) else ""


def _begun(text: str, labels: Sequence[str]) -> list[str]:
    """The labels that `text` may be the start of. Letter case counts only to split ties."""
    start, closed, _ = text.lstrip().partition('"')
    for fold in (str, str.casefold):
        spelt = {label: fold(json.dumps(label, ensure_ascii=False)[1:]) for label in labels}
        if fits := [label for label in labels if spelt[label].startswith(fold(start + closed))]:
            return fits
    return []
