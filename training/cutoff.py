"""Closes the thinking at its allowance while a transformers model generates."""

import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._support.extras import needs_extra
from ..parsers.rollouts.prompts import opens_thinking

with needs_extra("train", "ThinkingCutoff"):
    import torch
    from transformers import LogitsProcessor


class _Row(NamedTuple):
    thinking: bool
    used: int = 0
    tail: str = ""
    """The latest text. Tags are found in text, as their tokens change with their neighbours."""
    forced: tuple[int, ...] = ()
    """What remains to be written of the closing."""


class ThinkingCutoff(LogitsProcessor):
    """A logits processor that closes the model's thinking after a number of tokens.

    Pass it to `generate(logits_processor=[...])`. The model then goes on to its answer freely.

    >>> cutoff = ThinkingCutoff(tokenizer, tokens=256)  # doctest: +SKIP
    >>> model.generate(**inputs, logits_processor=[cutoff])  # doctest: +SKIP

    Args:
        tokenizer: The model's tokenizer.
        tokens: The number of thinking tokens allowed, or one number for each prompt of the batch.
        tags: The tags that open and close the thinking.
        closing: The text that is written at the cutoff. It must contain the closing tag.
        opened: Whether generation starts inside the thinking. By default each prompt shows this.
    """

    supports_continuous_batching = False

    def __init__(
        self,
        tokenizer: Any,
        tokens: int | Iterable[int],
        *,
        tags: tuple[str, str] = ("<think>", "</think>"),
        closing: str | None = None,
        opened: bool | None = None,
    ) -> None:
        self._allowances = _read_allowances(tokens)
        self._opener, self._closer = tags
        if self._opener in self._closer or self._closer in self._opener:
            raise ValueError(f"neither of the tags may hold the other, got {tags!r}")
        self._closing = f"\n{self._closer}\n\n" if closing is None else closing
        if self._closer not in self._closing or self._opener in self._closing:
            raise ValueError(f"closing must hold {self._closer} and not {self._opener}")
        self._tokenizer, self._opened = tokenizer, opened
        self._closer_is_split = len(self._encode(self._closer)) > 1
        self._pieces: dict[int, str] = {}
        self._seen: torch.Tensor | None = None
        self._rows: list[_Row] = []

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        copies, rest = divmod(len(input_ids), len(self._allowances))
        if rest:
            raise ValueError(f"{len(self._allowances)} allowances for {len(input_ids)} sequences")
        if (parents := self._parents(input_ids)) is None:
            rows = [_Row(self._starts_open(prompt)) for prompt in input_ids.tolist()]
        else:
            latest = zip(parents, input_ids[:, -1].tolist(), strict=True)
            rows = [self._advance(self._rows[parent], token) for parent, token in latest]
        # `generate` puts the samples or beams of one prompt side by side.
        self._rows = [self._cut(row, self._allowances[i // copies]) for i, row in enumerate(rows)]
        self._seen = input_ids.clone()
        if forced := {i: row.forced[0] for i, row in enumerate(self._rows) if row.forced}:
            scores = scores.clone()
            scores[list(forced)] = -torch.inf
            scores[list(forced), list(forced.values())] = 0.0
        return scores

    def _parents(self, input_ids: torch.Tensor) -> list[int] | None:
        """The row of the last step that each row extends, or None if this is a new call."""
        before, seen = input_ids[:, :-1], self._seen
        if seen is None or seen.shape != before.shape or seen.device != before.device:
            return None
        if torch.equal(seen, before):
            return list(range(len(seen)))
        parents = []
        for index, row in enumerate(before):  # Beam search moves rows about.
            if not (same := (seen == row).all(dim=1).nonzero().flatten().tolist()):
                return None
            parents.append(min((abs(other - index), other) for other in same)[1])
        return parents

    def _starts_open(self, prompt: list[int]) -> bool:
        if self._opened is not None:
            return self._opened
        text = self._decode(prompt)
        return opens_thinking(
            text.replace(self._closer, "</think>").replace(self._opener, "<think>")
        )

    def _advance(self, row: _Row, token: int) -> _Row:
        if token not in self._pieces:
            self._pieces[token] = self._decode([token])
        text = row.tail + self._pieces[token]
        opens, closes = text.rfind(self._opener), text.rfind(self._closer)
        return _Row(
            thinking=row.thinking if opens == closes else opens > closes,
            used=row.used + row.thinking,
            tail=text[-max(len(self._opener), len(self._closer)) :],
            forced=row.forced[1:] if row.forced[:1] == (token,) else (),
        )

    def _cut(self, row: _Row, allowance: int) -> _Row:
        if row.forced or not row.thinking or row.used < allowance:
            return row
        text = self._closing
        if self._closer_is_split:
            for size in range(2, len(self._closer)):
                if row.tail.endswith(self._closer[:size]):  # The model was closing it already.
                    text = self._closing[self._closing.index(self._closer) + size :]
        return row._replace(forced=tuple(self._encode(text)))

    def _encode(self, text: str) -> list[int]:
        """The tokens of a text that goes on from other text."""
        lead, alone, joined = (
            self._tokenizer.encode(piece, add_special_tokens=False)
            for piece in ("\n", text, f"\n{text}")
        )
        # SentencePiece puts a space before a text that stands alone.
        if self._decode(lead + alone) != self._decode(joined) and joined[: len(lead)] == lead:
            return joined[len(lead) :]
        return alone

    def _decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)


def _read_allowances(tokens: Any) -> list[int]:
    given = tokens.tolist() if hasattr(tokens, "tolist") else tokens
    try:
        allowances = [
            operator.index(n) for n in (given if isinstance(given, Iterable) else [given])
        ]
    except TypeError:
        allowances = []
    if not allowances or min(allowances) < 0:
        raise ValueError(f"tokens must be a whole number from 0, or a list of them: {given!r:.80}")
    return allowances
