"""Continuing a text with a local model: choosing among options, or writing until an end.

Each method is a generator that yields tokens and is sent the logits of the next one, so that
replies of any shape can share a batch.
"""

import re
from collections.abc import Generator, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import torch

from ...errors import JudgeError
from .steps import Tokens, shared_length

T = TypeVar("T")
Writing = Generator[Tokens, torch.Tensor, T]

_NUMBER_TOKENS, _RIVALS = 32, 32
_NUMBER_PIECE = re.compile(r" ?[-\d.]+|[,}\]].*", re.ASCII | re.DOTALL)
_INTEGER_START = re.compile(r" (-?(0|[1-9][0-9]*)?)")
_NUMBER_START = re.compile(r" (-?((0|[1-9][0-9]*)(\.[0-9]*)?)?)")


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.items()
        self.special = {i: token.content for i, token in added if token.special}
        self._longer: dict[int, list[int]] = {}

    def encode(self, text: str) -> Tokens:
        return self._tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def decode(self, tokens: Tokens) -> str:
        return self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False)

    def after(self, before: Tokens, tokens: Tokens) -> str:
        """Decoded in place, since some tokenizers drop a leading space."""
        return self.decode(before[-1:] + tokens)[len(self.decode(before[-1:])) :]

    def starting_with(self, token: int) -> list[int]:
        """This token, and those that go on from its text."""
        if token not in self._longer:
            start = self._tokenizer.convert_ids_to_tokens(token)
            self._longer[token] = sorted(i for t, i in self._pieces if t.startswith(start))
        return self._longer[token]

    @cached_property
    def _pieces(self) -> list[tuple[str, int]]:
        return list(self._tokenizer.get_vocab().items())

    @cached_property
    def number_pieces(self) -> dict[int, str]:
        """The tokens that can go on with a JSON number, or follow it."""
        colon = self.encode(":")
        likely = [i for t, i in self._pieces if not t[-2:].isalpha()]
        texts = {i: self.after(colon, [i]) for i in sorted(likely)}
        return {
            i: text for i, text in texts.items() if text == " " or _NUMBER_PIECE.fullmatch(text)
        }


class Writer:
    """A prompt, and the reply so far."""

    def __init__(self, vocabulary: Vocabulary, prompt: str, temperature: float, seed: int) -> None:
        self.text = prompt
        self._vocabulary, self._temperature = vocabulary, temperature
        self._random = torch.Generator().manual_seed(seed)

    def choose(self, options: Sequence[str]) -> Writing[tuple[int, list[float]]]:
        """The chosen option, which is not written, and the probability of each.

        Wherever options part, the probability is shared among the tokens that they go on with.
        """
        spellings = [self._vocabulary.encode(self.text + option) for option in options]
        scores = torch.zeros(len(options), dtype=torch.float64)
        groups = [list(range(len(options)))]
        while groups:
            if len(group := groups.pop()) == 1:
                continue
            first, last = min(spellings[i] for i in group), max(spellings[i] for i in group)
            if (fork := shared_length(first, last)) == len(first):
                raise JudgeError(f"this tokenizer cannot tell apart {[options[i] for i in group]}")
            branches: dict[int, list[int]] = {}
            for i in group:
                branches.setdefault(spellings[i][fork], []).append(i)
            logits = yield first[:fork]
            # A closing bracket is often one token with whatever follows it, as in `]}}`.
            closing = {
                token
                for token, (i, *others) in branches.items()
                if not others and len(spellings[i]) == fork + 1 and options[i][-1] in ",]}"
            }
            alike = [self._alike(t, branches) if t in closing else [t] for t in branches]
            shares = torch.stack([logits[t].double().logsumexp(0) for t in alike]).log_softmax(0)
            for branch, share in zip(branches.values(), shares, strict=True):
                scores[branch] += share
            groups += branches.values()
        return self._draw(scores), scores.exp().tolist()

    def _alike(self, token: int, rivals: Iterable[int]) -> list[int]:
        """The tokens that start as this one does, and not as a longer rival."""
        own = self._vocabulary.starting_with(token)
        longer = [rival for rival in rivals if rival != token and rival in own]
        taken = {i for rival in longer for i in self._vocabulary.starting_with(rival)}
        return [i for i in own if i not in taken]

    def rival(self, opening: str) -> Writing[str]:
        """The likeliest other start. A leading `{"` is granted, as a verdict has it too."""
        lead = '{"' if opening.startswith('{"') else ""
        tokens = self._vocabulary.encode(self.text + lead)
        likeliest = (yield tokens).topk(_RIVALS).indices.tolist()
        starts = [lead + self._vocabulary.after(tokens, [token]) for token in likeliest]
        return next(start for start in starts if not opening.startswith(start))

    def write(self, end: re.Pattern[str], budget: int) -> Writing[tuple[str, bool]]:
        """The text before `end` or a special token, and whether one came within the budget."""
        start, written, text = self._vocabulary.encode(self.text), [], ""
        for _ in range(budget):
            written.append(self._draw((yield start + written)))
            if written[-1] in self._vocabulary.special:
                return text, True
            text = self._vocabulary.after(start, written)
            if found := end.search(text):
                return text[: found.end()].removesuffix(found["end"]), True
        return text, False

    def number(self, integer: bool) -> Writing[str]:
        """The text must end where the space before the number goes."""
        pieces = self._vocabulary.number_pieces
        valid = (_INTEGER_START if integer else _NUMBER_START).fullmatch
        tokens, text = self._vocabulary.encode(self.text), ""
        for _ in range(_NUMBER_TOKENS):
            whole = text[-1:].isdigit()
            allowed = [i for i, p in pieces.items() if valid(text + p) or (whole and p[0] in ",}]")]
            token = allowed[self._draw((yield tokens)[allowed])]
            if not valid(text + pieces[token]):
                break
            tokens, text = [*tokens, token], text + pieces[token]
        return text.strip().rstrip(".")

    def _draw(self, logits: torch.Tensor) -> int:
        if not self._temperature:
            return int(logits.argmax())
        weights = ((logits - logits.max()).double() / self._temperature).exp()
        return int(torch.multinomial(weights, 1, generator=self._random))
