"""How many tokens the policy wrote: by the trainer's count, or by the policy's tokenizer."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...parsers import DataError, Rollout, Turn
from ...parsers.data.columns import column_value
from ...parsers.extras import needs_extra
from ...parsers.rollouts.template import END_TOKENS
from ..errors import JudgeError
from ..runtime import shared

_MAX_COUNT = 10**12


def count_column(rollout: Rollout, column: str) -> int | None:
    """A number of tokens from the row, where CSV and pandas may spell 512 as "512.0"."""
    value = column_value(rollout.meta, column)
    if value is None or value != value or (isinstance(value, str) and not value.strip()):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = -1.0
    if isinstance(value, bool) or not 0 <= number <= _MAX_COUNT or not number.is_integer():
        raise DataError(f"column {column!r} must be a whole number of tokens, got {value!r:.40}")
    return int(number)


def given_total(rollout: Rollout) -> int | None:
    """The trainer's count, if it is known to hold the policy's tokens alone."""
    if rollout.tokens is None:
        return None if _heard_back(rollout) else count_column(rollout, "completion_tokens")
    # That column is the length of the whole completion, which in TRL has the tool results too.
    meta = rollout.meta
    is_length = meta.get("completion_tokens") == rollout.tokens and not meta.get("turn_tokens")
    return None if is_length and _heard_back(rollout) else rollout.tokens


def _heard_back(rollout: Rollout) -> bool:
    return any(t.reply is not None or any(r.trusted for r in t.results) for t in rollout.turns)


def count_total(rollout: Rollout, tokenizer: str) -> int:
    return sum(_count(text, tokenizer) for turn in rollout.turns for text in _written(turn))


def count_thinking(rollout: Rollout, tokenizer: str) -> int:
    return sum(_count(turn.thinking, tokenizer) for turn in rollout.turns)


def _written(turn: Turn) -> Iterator[str]:
    """All that the policy wrote in a turn, whichever fields it came in."""
    end = len(turn.raw)
    while turn.raw.endswith(END_TOKENS, 0, end):  # Padding, but not spaces: those were sampled.
        end = turn.raw.rindex("<", 0, end)
    yield turn.raw[:end]
    if turn.thinking_apart:
        yield turn.thinking
    for call in turn.calls:
        if turn.span is None and not (call.raw and call.raw in turn.raw):
            yield call.name
            yield call.raw or json.dumps(dict(call.arguments), ensure_ascii=False, default=str)


def _count(text: str, tokenizer: str) -> int:
    encoder = shared(("tokenizer", tokenizer), lambda: _load(tokenizer))
    encodable = text.encode(errors="replace").decode()  # No lone surrogates.
    return len(encoder.encode(encodable, add_special_tokens=False))


def _load(name: str) -> Any:
    with needs_extra("train", "counting tokens"):
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

    path = Path(name)
    try:
        if path.is_absolute():
            file = path / "tokenizer.json" if path.is_dir() else path
        else:
            file = hf_hub_download(name, "tokenizer.json")
        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:
        raise JudgeError(f"the tokenizer.json of {name!r} cannot be loaded: {error}") from error
    # A saved tokenizer may cut or pad every text to one length.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
