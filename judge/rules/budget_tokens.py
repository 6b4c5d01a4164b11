"""How many tokens the policy wrote: by the trainer's count, or by the policy's tokenizer."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._support.extras import needs_extra
from ..._support.runtime import shared
from ..._support.warn import warn_once
from ...parsers import DataError, Rollout, Turn
from ...parsers.data.columns import column_value
from ...parsers.json_values import encodable
from ...parsers.rollouts.respelling import markers_in
from ..errors import JudgeError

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
        return (
            None if _has_environment_text(rollout) else count_column(rollout, "completion_tokens")
        )
    # That column is the length of the whole completion, which in TRL has the tool results too.
    meta = rollout.meta
    is_length = meta.get("completion_tokens") == rollout.tokens and not meta.get("turn_tokens")
    return None if is_length and _has_environment_text(rollout) else rollout.tokens


def whole_length(rollout: Rollout) -> int | None:
    """The count with inline results in it. The policy can forge those, so they must not raise."""
    total = rollout.tokens or count_column(rollout, "completion_tokens")
    if total is None or not rollout.trusts_inline:
        return None
    warn_once(
        "The budget judge counts the tool results inside a completion as the policy's tokens, "
        "since the trainer's count holds both. To leave them out, pass a mask or "
        "environment_spans with turn_tokens, or set the judge's tokenizer."
    )
    return total


def _has_environment_text(rollout: Rollout) -> bool:
    return any(t.reply is not None or any(r.trusted for r in t.results) for t in rollout.turns)


def count_total(rollout: Rollout, tokenizer: str) -> int:
    texts = (text for turn in rollout.turns for text in _written(turn, rollout))
    return sum(_count(text, tokenizer) for text in texts)


def count_thinking(rollout: Rollout, tokenizer: str) -> int:
    return sum(_count(turn.thinking, tokenizer) for turn in rollout.turns)


def _written(turn: Turn, rollout: Rollout) -> Iterator[str]:
    """All that the policy wrote in a turn, whichever fields it came in."""
    # Without its padding, but with its spaces: those were sampled.
    yield turn.raw[: markers_in(rollout).end_of(turn.raw, spaces=False)]
    if turn.thinking_apart:
        yield turn.thinking
    for call in turn.calls:
        is_listed = len(turn.calls) > 1 and call.name in turn.raw  # One of a list in the text.
        if turn.span is None and not (call.raw in turn.raw if call.raw else is_listed):
            yield call.name
            yield call.raw or json.dumps(dict(call.arguments), ensure_ascii=False, default=str)


def _count(text: str, tokenizer: str) -> int:
    return len(token_ids(text, tokenizer))


def token_ids(text: str, tokenizer: str) -> list[int]:
    """With no special tokens added. `tokenizer` is an absolute path, or a Hub name."""
    encoder = shared(("tokenizer", tokenizer), lambda: _load(tokenizer))
    return encoder.encode(encodable(text), add_special_tokens=False).ids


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
