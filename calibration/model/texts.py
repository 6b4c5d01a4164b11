"""A rollout as the text that a reward model reads.

Stored models were trained on exactly this, so a change needs a new `inputs` name beside the old.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...parsers import Rollout, Turn
from ...parsers.json_values import encodable

_WORD = re.compile(r"[^\W\d_]+|\d+")
_ARTICLES = frozenset({"a", "an", "the"})
_BETWEEN_ITEMS = re.compile(r"[,;:.?!](?!\d)|[|/•\n]|\b(?:or|and|vs)\b")
_ITEM_WORDS = 6


class Texts(NamedTuple):
    question: str
    reference: str
    response: str
    findings: tuple[tuple[str, float], ...] = ()
    """In `v2`, named numbers that say how the answer matches the reference."""


def texts_of(rollout: Rollout, use_reference: bool, through: int | None = None) -> Texts:
    """Never the thinking. With `through`, nothing after that turn (from 1) and its results."""
    turns = rollout.turns[:through]
    if through is None and len(turns) == 1 and not turns[0].calls and not turns[0].results:
        response = _said(turns[0])
    else:
        response = "\n".join(line for turn in turns for line in _lines(turn))
    accepted = (
        [text.strip() for text in rollout.references if text.strip()] if use_reference else []
    )
    reference = ""
    if accepted:
        # A small model is slow to learn to match words, and a long list of aliases gets cut.
        answer = rollout.final_text if through is None else response
        said = set(words_of(answer))
        shares = {text: _share_in(text, said) for text in accepted}
        accepted = sorted(shares, key=lambda text: -shares[text])
        best = shares[accepted[0]]
        matching = "all" if best == 1 else "some" if best else "no"
        where = " among guesses" if best and has_rivals(answer, rollout) else ""
        reference = f"{matching} words match{where}: {' | '.join(accepted)}"
    return Texts(encodable(rollout.question), encodable(reference), encodable(response))


def step_of(turn: Turn) -> str:
    """A turn for a model that reads only steps. A tool turn is one step, with its results."""
    return encodable("\n".join(_lines(turn)) if turn.calls or turn.results else _said(turn))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def has_rivals(answer: str, rollout: Rollout) -> bool:
    """Whether much of the answer is short items with no word of the question or a reference."""
    known = {w for text in (rollout.question, *rollout.references) for w in words_of(text)}
    known -= _ARTICLES | {"of", "in"}
    items = [words for words in map(words_of, _BETWEEN_ITEMS.split(answer)) if words]
    new = [words for words in items if len(words) <= _ITEM_WORDS and known.isdisjoint(words)]
    return len(new) >= 2 and sum(map(len, new)) >= 0.3 * sum(map(len, items))


def _share_in(reference: str, said: set[str]) -> float:
    words = set(words_of(reference)) - _ARTICLES
    return len(words & said) / len(words) if words else 0.0


def _lines(turn: Turn) -> Iterator[str]:
    """The policy's own text is kept to one line, so that it cannot pose as a tool or a user."""
    if said := _said(turn):
        yield f"Assistant: {' '.join(said.split())}"
    for call in turn.calls:
        arguments = json.dumps(dict(call.arguments), ensure_ascii=False, default=str)
        yield f"Call: {' '.join(f'{call.name} {arguments if call.valid else call.raw}'.split())}"
    for result in turn.results:
        yield f"{'Result' if result.trusted else 'Assistant'}: {' '.join(result.text.split())}"
    if turn.reply is not None:
        yield f"User: {' '.join(turn.reply.split())}"


def _said(turn: Turn) -> str:
    """Text is not hidden by the markers of a family that the policy may only be posing as."""
    return f"{turn.thinking}\n{turn.text}".strip() if turn.thinking_guessed else turn.text
