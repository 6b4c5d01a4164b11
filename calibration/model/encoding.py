"""Texts to tokens, cut the same way in training and in scoring."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal

from .texts import Texts

Inputs = Literal["v2", "v1", "plain"]
Encoded = dict[str, list[int]]

CHARS_PER_TOKEN = 12
"""More than any tokenizer averages, so that a runaway text is not tokenised whole."""
MARK = "@"
"""In `v2`, it stands on each side of the words that match the reference."""
_NOT_LATIN = r"[^\x00-\u036f\u1e00-\u1eff\u2010-\u2027\s]"
_GLUED = re.compile(rf"(?<=[A-Za-z0-9])(?={_NOT_LATIN})|(?<={_NOT_LATIN})(?=[A-Za-z0-9])")
"""An emoji at its end can make a whole word one unknown token, which would hide a guess."""
_GAP = " ... "
_SLACK = 8


class Encoder:
    def __init__(self, tokenizer: Any, inputs: Inputs, max_length: int) -> None:
        self._tokenizer, self._inputs, self._max_length = tokenizer, inputs, max_length
        self._special = special_tokens(tokenizer)
        [frame] = self._tokenise([Texts("?", "?" * (inputs != "plain"), "?")])
        self._room = max_length - len(frame["input_ids"]) - _SLACK
        if self._room < 24:
            raise ValueError(f"max_length ({max_length}) leaves no room for the text")

    def encode(self, rows: Sequence[Texts]) -> list[Encoded]:
        return self._fit(rows)[1]

    def chats(self, rows: Sequence[Texts]) -> list[str]:
        """The templated texts whose tokens `encode` gives, for a server to tokenise."""
        return self._templated(self._fit(rows)[0])

    def _fit(self, rows: Sequence[Texts]) -> tuple[list[Texts], list[Encoded]]:
        longest = self._max_length * CHARS_PER_TOKEN

        def clean(row: Texts) -> Texts:
            question, reference, response = (both_ends(text, longest) for text in row[:3])
            response = _GLUED.sub(" ", response) if row.findings else response
            question, reference, response = (
                as_text(text, self._special) for text in (question, reference, response)
            )
            return Texts(question, reference, response)

        rows = list(map(clean, rows))
        encoded = self._tokenise(rows)
        for index, row in enumerate(rows):
            room = self._room
            # A cut can split a word into more tokens, so it may take a second try.
            while (excess := len(encoded[index]["input_ids"]) - self._max_length) > 0 and room > 0:
                rows[index] = self._cut(row, room)
                [encoded[index]] = self._tokenise([rows[index]])
                room -= max(min(excess, room // 4), 1)
        return rows, encoded

    def _templated(self, rows: Sequence[Texts]) -> list[str]:
        chats = [[_message("user", r.question), _message("assistant", r.response)] for r in rows]
        return self._tokenizer.apply_chat_template(chats, tokenize=False)

    def _tokenise(self, rows: Sequence[Texts]) -> list[Encoded]:
        if not rows:
            return []
        tokenizer, options = self._tokenizer, {"return_attention_mask": False, "verbose": False}
        if self._inputs == "plain" and tokenizer.chat_template:
            batch = tokenizer(self._templated(rows), add_special_tokens=False, **options)
        elif self._inputs == "plain":
            batch = tokenizer([r.question for r in rows], [r.response for r in rows], **options)
        else:
            batch = tokenizer(*map(list, zip(*map(as_pair, rows), strict=True)), **options)
        return [
            dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)
        ]

    def _cut(self, row: Texts, room: int) -> Texts:
        """The reference keeps its start, and the others both ends: the final answer is last."""
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
        question, reference, response = self._tokenizer(list(row[:3]), **options)["offset_mapping"]
        for_reference = min(len(reference), max(room // 4, room - len(question) - len(response)))
        for_question = min(len(question), max(room // 4, room - for_reference - len(response)))
        for_response = room - for_reference - for_question
        mark = row.response.find(MARK) if self._inputs == "v2" and row.reference else -1
        return Texts(
            _without_middle(row.question, question, for_question),
            row.reference[: reference[for_reference - 1][1]] if for_reference else "",
            _without_middle(row.response, response, for_response, mark),
        )

    def batch(self, rows: Sequence[Encoded], device: Any) -> dict[str, Any]:
        """Padded on the right, so that padding changes no token's position in any model."""
        import numpy as np
        import torch

        lengths = np.array([len(row["input_ids"]) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        columns = {}
        for name in rows[0]:
            pad = self._tokenizer.pad_token_id if name == "input_ids" else 0
            columns[name] = np.full(mask.shape, pad, np.int64)
            columns[name][mask] = np.fromiter(chain(*(row[name] for row in rows)), np.int64)
        columns["attention_mask"] = mask.astype(np.int64)
        return {name: torch.from_numpy(values).to(device) for name, values in columns.items()}


def special_tokens(tokenizer: Any) -> re.Pattern[str]:
    special = [re.escape(t.content) for t in tokenizer.added_tokens_decoder.values() if t.special]
    return re.compile("|".join(special) or "(?!)")


def as_text(text: str, special: re.Pattern[str]) -> str:
    """With a space in each special token, so that the tokenizer reads it as ordinary text."""
    return special.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)


def as_pair(row: Texts) -> tuple[str, str]:
    """For `v1` and `v2`. A decoder scores from its last token, which the policy must not choose."""
    reference = f"\nReference, {row.reference}" if row.reference else ""
    return row.question + reference, f"\nResponse: {row.response}\nScore:"


def by_length(rows: Sequence[Encoded], tokens: int) -> Iterator[list[int]]:
    """Batches of like length, each within `tokens` when padded."""
    batch: list[int] = []
    for index in sorted(range(len(rows)), key=lambda i: len(rows[i]["input_ids"])):
        if batch and (len(batch) + 1) * len(rows[index]["input_ids"]) > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _message(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def both_ends(text: str, length: int) -> str:
    return text if len(text) <= 2 * length else text[:length] + _GAP + text[-length:]


def _without_middle(
    text: str, offsets: Sequence[tuple[int, int]], kept: int, mark: int = -1
) -> str:
    """If the character at `mark` would be lost, a third of what is kept is around it."""
    if len(offsets) <= kept:
        return text
    head, tail, around = kept // 2, max(kept - kept // 2, 1), ""
    at, sixth = bisect(offsets, mark, key=lambda offset: offset[0]), kept // 6
    if sixth and head - sixth < at < len(offsets) - tail + sixth:
        head, tail = head - sixth, tail - sixth
        start = min(max(at - sixth, head), len(offsets) - tail - 2 * sixth)
        around = text[offsets[start][0] : offsets[start + 2 * sixth][0]] + _GAP
    return text[: offsets[head][0]] + _GAP + around + text[offsets[-tail][0] :]
