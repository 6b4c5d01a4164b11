"""Next-token logits for many token sequences, computing only what recent ones did not share."""

import inspect
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

Tokens = list[int]

# A CPU gains nothing from batching long inputs, and taken in turn they can share more.
_TOKENS_PER_PASS = {"cpu": 128}
_TOKENS_PER_GPU_PASS = 8192
_WORTH_A_PASS = 32


def shared_length(one: Tokens, other: Tokens) -> int:
    """How many tokens both start with."""
    most = min(len(one), len(other))
    if one[:most] == other[:most]:
        return most
    return bisect_left(range(most), True, key=lambda i: one[: i + 1] != other[: i + 1])


def steps_for(model: Any) -> "AttentionSteps | RecurrentSteps":
    kinds = {type(layer) for layer in DynamicCache(config=model.config).layers}
    if kinds <= {DynamicLayer, DynamicSlidingWindowLayer} and not getattr(
        model, "_is_stateful", False
    ):
        return AttentionSteps(model)
    return RecurrentSteps(model)


def cache_name(model: Any) -> str:
    """It differs between architectures, and between versions of transformers."""
    taken = inspect.signature(model.forward).parameters
    return next((name for name in ("cache", "cache_params") if name in taken), "past_key_values")


@dataclass(frozen=True, slots=True)
class _Row:
    """A computed sequence, and where its keys and values lie."""

    tokens: Tokens
    cache: Any = None
    index: int = 0
    start: int = 0


class AttentionSteps:
    """Each sequence resumes from the recent one with which it shares the longest start."""

    batch_size = 8

    def __init__(self, model: Any) -> None:
        self._model, self._cache_name = model, cache_name(model)
        self._pass_size = _TOKENS_PER_PASS.get(model.device.type, _TOKENS_PER_GPU_PASS)
        self._rows: list[_Row] = []

    def logits(self, sequences: Sequence[Tokens]) -> list[tuple[torch.Tensor, int]]:
        """For each sequence, the logits of its next token and how many tokens were reused."""
        common = sequences[0][: shared_length(min(sequences), max(sequences))][:-1]
        if len(sequences) > 1 and len(common) - self._source(common)[1] > _WORTH_A_PASS:
            self._run([common])
        results, rows = {}, []
        waiting = sorted(range(len(sequences)), key=lambda i: sequences[i])
        while waiting:
            size = self._how_many_fit([sequences[i] for i in waiting])
            group, waiting = waiting[:size], waiting[size:]
            results.update(zip(group, self._run([sequences[i] for i in group]), strict=True))
            rows += self._rows[-size:]
        self._rows = rows
        return [results[i] for i in range(len(sequences))]

    def rest(self) -> None:
        """Between batches keep one sequence: the trainer may need the memory."""
        if self._rows:
            row = self._rows[-1]
            self._rows = []
            self._rows = [_Row(row.tokens, _gather([(row, len(row.tokens))]))]

    def forget(self) -> None:
        self._rows = []

    def _source(self, tokens: Tokens) -> tuple[_Row, int]:
        """The last token is always computed, for its logits."""
        head = tokens[:-1]
        shares = [(row, shared_length(row.tokens, head)) for row in self._rows]
        return max(shares, key=lambda share: share[1], default=(_Row([]), 0))

    def _how_many_fit(self, sequences: Sequence[Tokens]) -> int:
        width = 0
        for count, tokens in enumerate(sequences):
            width = max(width, len(tokens) - self._source(tokens)[1])
            if count and width * (count + 1) > self._pass_size:
                return count
        return len(sequences)

    def _run(self, sequences: Sequence[Tokens]) -> list[tuple[torch.Tensor, int]]:
        """Old tokens are padded on the left and new ones on the right, so that no gap opens
        between them, which would shorten a sliding window."""
        sources = [self._source(tokens) for tokens in sequences]
        reused = [length for _, length in sources]
        new = [tokens[length:] for tokens, length in zip(sequences, reused, strict=True)]
        past, width = max(reused), max(map(len, new))
        ids, mask, positions = [], [], []
        for old, tokens in zip(reused, new, strict=True):
            padding = [0] * (width - len(tokens))
            ids.append(tokens + padding)
            mask.append([0] * (past - old) + [1] * (old + len(tokens)) + padding)
            positions.append([*range(old, old + len(tokens)), *padding])
        ends = sorted({len(tokens) - 1 for tokens in new})
        cache, device = _gather(sources), self._model.device
        logits = self._model(
            input_ids=torch.tensor(ids, device=device),
            attention_mask=torch.tensor(mask, device=device),
            position_ids=torch.tensor(positions, device=device),
            **{self._cache_name: cache},
            use_cache=True,
            logits_to_keep=torch.tensor(ends, device=device),
        ).logits
        if logits.shape[1] != len(ends):  # Some models ignore logits_to_keep.
            logits = logits[:, ends]
        last = logits[range(len(new)), [ends.index(len(tokens) - 1) for tokens in new]]
        self._rows += [_Row(t, cache, i, past - reused[i]) for i, t in enumerate(sequences)]
        return list(zip(last.float().cpu(), reused, strict=True))


def _gather(sources: Sequence[tuple[_Row, int]]) -> DynamicCache:
    """A new cache that holds the first so many tokens of each row."""
    cache, past = DynamicCache(), max(length for _, length in sources)
    used = [(i, row, length) for i, (row, length) in enumerate(sources) if length]
    for layer in range(len(used[0][1].cache.layers) if used else 0):
        both = []
        for kind in ("keys", "values"):
            like = getattr(used[0][1].cache.layers[layer], kind)
            states = like.new_zeros(len(sources), like.shape[1], past, like.shape[3])
            for i, row, length in used:
                old = getattr(row.cache.layers[layer], kind)
                states[i, :, past - length :] = old[row.index, :, row.start : row.start + length]
            both.append(states)
        cache.update(both[0], both[1], layer)
    return cache


class RecurrentSteps:
    """A recurrent state cannot be rewound: go on by one token, or start again."""

    batch_size = 1

    def __init__(self, model: Any) -> None:
        self._model, self._cache_name = model, cache_name(model)
        self._last = _Row([])

    def logits(self, sequences: Sequence[Tokens]) -> list[tuple[torch.Tensor, int]]:
        [tokens] = sequences
        cache = self._last.cache if self._last.tokens == tokens[:-1] else None
        reused = 0 if cache is None else len(tokens) - 1
        ids = torch.tensor([tokens[reused:]], device=self._model.device)
        state = {self._cache_name: cache}
        output = self._model(input_ids=ids, **state, use_cache=True, logits_to_keep=1)
        self._last = _Row(tokens, output.get(self._cache_name))
        return [(output.logits[0, -1].float().cpu(), reused)]

    def forget(self) -> None:
        self._last = _Row([])

    rest = forget
