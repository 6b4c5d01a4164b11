"""A request's body, read within the limits."""

import asyncio
import json
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request

from ..judge.settings import describe
from ..parsers.data.json_files import TooManyContainersError, parse_json
from ..parsers.data.record import Record
from .refusals import RefusalError

BODY_SECONDS = 60
MAX_CONTAINERS = 500_000
_SHOWN = 600

Shape = TypeVar("Shape", bound=BaseModel)


async def read_body(request: Request, limit: int, on_bytes: Callable[[int], None]) -> bytearray:
    too_large = f"a request may have at most {limit:,} bytes"
    if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > limit:
        raise RefusalError("too_large", too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for piece in request.stream():
                if len(body) + len(piece) > limit:
                    raise RefusalError("too_large", too_large)
                on_bytes(len(piece))
                body += piece
    except TimeoutError:
        raise RefusalError("slow_body", f"the body must arrive within {BODY_SECONDS} s") from None
    except ClientDisconnect:
        raise RefusalError("bad_request", "the client left before its body had arrived") from None
    return body


def parse_body(body: bytearray, shape: type[Shape]) -> tuple[Shape, Record]:
    """The checked request, and its JSON, in which decimal numbers keep their digits."""
    try:
        values, exact = parse_json(body.decode("utf-8-sig"), MAX_CONTAINERS)
    except UnicodeDecodeError as error:
        raise RefusalError("invalid", f"the body is not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise RefusalError("invalid", f"the body is not valid JSON: {error}") from None
    except ValueError as error:
        code = "too_large" if isinstance(error, TooManyContainersError) else "invalid"
        raise RefusalError(code, str(error).replace("a row", "a request")) from None
    if not isinstance(values, dict):
        raise RefusalError("invalid", "the body must be a JSON object")
    try:
        return shape.model_validate(values), Record("", values, exact=exact)
    except ValidationError as error:
        raise RefusalError("invalid", describe(error)[:_SHOWN]) from None
