"""A suite from tests that are data: inputs, and the outputs that they should give."""

import base64
import io
import json
import pickle
import re
import zlib
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ....parsers import DataError
from ....parsers.data.cells import spelt_list, structured
from .inside.wire import Wire
from .scripts import job_line
from .suite import Suite, Task

_MOST_UNPACKED = 1 << 29
_PACKED = re.compile(r"e[AFJN][A-Za-z0-9+/]{8,}+={0,2}")


class _NoGlobals(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"it names {module}.{name}, and only plain data is allowed")


def _json(text: str) -> Any:
    return json.loads(text, parse_int=_integer, strict=False)


def _integer(digits: str) -> int:
    return int(digits if len(digits) < 600 else Decimal(digits))  # `int` refuses long texts.


def opened(value: Any) -> Any:
    """The tests in a cell, which may spell them as JSON, Python or LiveCodeBench's pickle."""
    for _ in range(3):  # Some sets encode twice.
        if not isinstance(value, str):
            break
        if _PACKED.fullmatch(text := value.strip()):
            value = _unpickled(text)
        elif text.startswith(("[", "{", '"')):
            try:
                value = _json(text)
            except (ValueError, RecursionError):
                break
    return structured(spelt_list(value))


def _unpickled(text: str) -> Any:
    try:
        stream = zlib.decompressobj()
        data = stream.decompress(base64.b64decode(text), _MOST_UNPACKED)
        if not stream.eof:
            raise ValueError(f"it is cut short, or larger than {_MOST_UNPACKED >> 20} MB")
        return _NoGlobals(io.BytesIO(data)).load()
    except Exception as error:
        raise DataError(f"the packed tests cannot be read: {error}") from None


def stdin_suite(pairs: list[tuple[Any, Any]]) -> Suite:
    exchanges = tuple((_text(given), _text(expected)) for given, expected in pairs)
    if not any(expected.strip() for _, expected in exchanges):
        raise DataError("the tests check nothing: every expected output is empty")
    return Suite(task=Task(implicit=True), exchanges=exchanges)


def _text(value: Any) -> str:
    if isinstance(value := value if isinstance(value, str) else structured(value), list):
        return "".join(_text(line).removesuffix("\n") + "\n" for line in value)
    if not isinstance(value, str | int | float):
        raise DataError(f"a test's input or output must be text, got {value!r:.40}")
    return str(value)


def call_suite(pairs: list[tuple[Any, Any]], function: str) -> Suite:
    if all(isinstance(given, str) for given, _ in pairs):
        calls = [_spelt_call(*pair) for pair in pairs]
    else:
        results = [_nested(expected) for _, expected in pairs]
        # APPS wraps every result of some problems in a list.
        are_wrapped = all(isinstance(one, list) and len(one) == 1 for one in results)
        calls = [
            (_arguments(_nested(given)), [result[0], result] if are_wrapped else [result])
            for (given, _), result in zip(pairs, results, strict=True)
        ]
    task = Task(entry=function, wanted=(function,), implicit=True)
    try:
        job = job_line(task, needed=[function], calls=Wire().pack(calls)[0])
    except TypeError as error:
        raise DataError(f"a test cannot be used: {error}") from None
    return Suite(task=task, job=job, is_tidy=True)


def _spelt_call(given: str, expected: Any) -> tuple[list[Any], list[Any]]:
    """LiveCodeBench has a line of JSON for each argument."""
    try:
        arguments = [_json(line) for line in given.split("\n") if line.strip()]
        return arguments, [_json(expected) if isinstance(expected, str) else expected]
    except (ValueError, RecursionError):
        raise DataError(f"a test is not JSON: {given[:40]!r} gives {expected!r:.40}") from None


def _nested(value: Any) -> Any:
    """Without the arrays that Parquet leaves in it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _nested(item) for key, item in value.items()}
    return list(map(_nested, value)) if isinstance(value, list) else value


def _arguments(given: Any) -> list[Any]:
    arguments = list(given) if isinstance(given, list | tuple) else [given]
    for place, one in enumerate(arguments):
        if isinstance(one, dict):
            with suppress(ValueError, TypeError):  # JSON turned its integer keys into texts.
                if all(str(int(key)) == key for key in one):
                    arguments[place] = {int(key): value for key, value in one.items()}
    return arguments
