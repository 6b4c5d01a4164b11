"""A request's body, read within the limits."""

import asyncio
import io
import json
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from ..judge.settings import describe
from ..parsers.data.json_files import MAX_DEPTH, TooManyContainersError, parse_json
from ..parsers.data.record import Record
from .refusals import RefusalError

BODY_SECONDS = 60
MAX_CONTAINERS = 500_000
_SMALL_BYTES = 4 * 2**20
"""Up to this size, memory allows counting the lists and objects after they are parsed."""
_SHOWN = 600
_NESTING = (list, dict)

Shape = TypeVar("Shape", bound=BaseModel)


async def read_body(request: Request, limit: int, on_bytes: Callable[[int], None]) -> bytes:
    too_large = f"a request may have at most {limit:,} bytes"
    if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > limit:
        raise RefusalError("too_large", too_large)
    body = io.BytesIO()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for piece in request.stream():
                if body.tell() + len(piece) > limit:
                    raise RefusalError("too_large", too_large)
                on_bytes(len(piece))
                body.write(piece)
    except TimeoutError:
        raise RefusalError("slow_body", f"the body must arrive within {BODY_SECONDS} s") from None
    except ClientDisconnect:
        raise RefusalError("bad_request", "the client left before its body had arrived") from None
    return body.getvalue()


def parse_body(body: bytes, shape: type[Shape]) -> tuple[Shape, Record]:
    """The checked request, and its JSON, in which decimal numbers keep their digits."""
    try:
        values, exact = _parse(body)
    except UnicodeDecodeError as error:
        raise RefusalError("invalid", f"the body is not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise RefusalError("invalid", f"the body is not valid JSON: {error}") from None
    except ValueError as error:
        code = "too_large" if isinstance(error, TooManyContainersError) else "invalid"
        raise RefusalError(code, str(error)) from None
    if not isinstance(values, dict):
        raise RefusalError("invalid", "the body must be a JSON object")
    try:
        return shape.model_validate(values), Record("", values, exact=exact)
    except ValidationError as error:
        raise RefusalError("invalid", describe(error)[:_SHOWN]) from None


def _parse(body: bytes) -> tuple[Any, Any]:
    """What `parse_json` gives. A faster parser is tried first, which reads the usual bodies."""
    if len(body) <= _SMALL_BYTES or body.count(b"[") + body.count(b"{") <= MAX_CONTAINERS:
        with suppress(ValueError):
            values = from_json(body, cache_strings="keys")
            level, room, has_decimals = [values], MAX_CONTAINERS, False
            for _ in range(MAX_DEPTH):
                has_decimals = has_decimals or float in map(type, level)
                lists = [v.values() if type(v) is dict else v for v in level if type(v) in _NESTING]
                if (room := room - len(lists)) < 0:
                    break
                if not (level := list(chain.from_iterable(lists))):
                    return values, json.loads(body, parse_float=str) if has_decimals else None
    return parse_json(body.decode("utf-8-sig"), MAX_CONTAINERS, "a request")
