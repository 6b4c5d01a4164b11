"""Keeps a policy's tool call from crashing TRL's own loop."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...parsers.rollouts.calls import make_call


@contextmanager
def safe_parsing(tokenizer: Any) -> Iterator[None]:
    """Have TRL treat a call that it could not survive as it treats any malformed one: as text.

    TRL has no method to override for this, but it falls back on the tokenizer's `ValueError`.
    """
    own = vars(tokenizer).get("parse_response")
    tokenizer.parse_response = partial(_parse, tokenizer.parse_response)
    try:
        yield
    finally:
        del tokenizer.parse_response
        if own is not None:
            tokenizer.parse_response = own


def _parse(parse: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        message = parse(*args, **kwargs)
    except RecursionError:  # A policy that is stuck on "[" gets here.
        raise ValueError("the call is nested too deeply") from None
    if error := make_call("message", {"message": message}).error:
        raise ValueError(error)
    # JSON can spell a lone surrogate, which no tokenizer takes back. This raises a ValueError.
    json.dumps(message, ensure_ascii=False, default=str).encode()
    return message
