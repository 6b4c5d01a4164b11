"""How likely each grade was, at the place where a pattern found one."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, takewhile

from ...providers.http.logprobs import Token, _follow
from .free_text import PatternForm, visible

_END = {"token": '"', "logprob": 0.0}


def grade_odds(form: PatternForm, tokens: Sequence[Token]) -> dict[str, dict[str, float]]:
    """By grade, then by label. A grade that is not one of the labels is left out."""
    whole = "".join(token["token"] for token in tokens)
    starts = [0, *accumulate(len(token["token"]) for token in tokens)]
    text, found = visible(whole), {}
    for name, scale in form.scales.items():
        if (match := form.last(name, text)) and scale.spelt(match.grade) in scale.labels:
            start = whole.rfind(text) + match.start
            first = bisect_right(starts, start) - 1
            lead, letters = whole[starts[first] : start], set("".join(scale.labels).casefold())
            longest = max(map(len, scale.labels))
            steps = [_as_json(tokens[first], letters, lead.strip())]
            steps += [_as_json(t, letters, None) for t in tokens[first + 1 : first + 1 + longest]]
            if shares := _follow([*steps, _END], "", scale.labels):
                found[name] = shares
    return found


def _as_json(token: Token, letters: set[str], lead: str | None) -> Token:
    """The token as it would be inside a JSON string, where a quotation mark ends the label."""

    def spelt(text: str) -> str:
        if lead is not None:
            text = text.lstrip()
            text = text.removeprefix(lead).lstrip() if text.startswith(lead) else ""
        kept = "".join(takewhile(lambda letter: letter.casefold() in letters, text))
        is_cut_word = kept[-1:].isalnum() and text[len(kept) :][:1].isalnum()
        return "" if is_cut_word else kept if kept and kept == text else kept + '"'

    chances: dict[str, float] = {}
    options = {one["token"]: one["logprob"] for one in [*(token.get("top_logprobs") or ()), token]}
    for text, logprob in options.items():  # " 4" and "4" are one grade.
        chances[spelt(text)] = chances.get(spelt(text), 1e-300) + math.exp(logprob)
    rivals = [{"token": text, "logprob": math.log(chance)} for text, chance in chances.items()]
    taken = spelt(token["token"])
    return {"token": taken, "logprob": math.log(chances[taken]), "top_logprobs": rivals}
