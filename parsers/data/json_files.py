"""JSON Lines and JSON documents, one row at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import DataError
from .columns import KNOWN_NAMES, plain_name
from .record import MAX_ROW_CHARS, TOO_LONG, Record

MAX_DEPTH = 100
REMARK = re.compile(r"[ \t]*+(?:#|//|```)")
"""Opens a comment, or the Markdown fence around pasted data. No line of JSON starts so."""
WRAPPERS = ("data", "rows", "rollouts", "records", "examples", "samples", "results", "items")

# A string ends with its line at the latest, so that one stray quote spoils one row only.
_STRING = r'"(?:[^"\\\r\n]++|\\.)*+(?P<end>["\\]?)'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}},]")
_BRACKET = re.compile(r"[\[\]{}]")
_BLANK = " \t\r\n\ufeff\x1a\x1e"
_LONGEST_INT = 4000  # Python refuses to convert much longer ones.


class TooManyContainersError(DataError):
    """Too many lists and objects, each of which takes far more memory than its text."""


def json_lines(lines: Iterable[str]) -> Iterator[Record]:
    first = True
    for number, line in enumerate(_without_remarks(lines), 1):
        if text := line.strip(_BLANK):
            record = _record(text.removesuffix(","), number)
            yield from _unwrap(record) if first else [record]
            first = False


def json_document(pieces: Iterable[str]) -> Iterator[Record]:
    """The items of an array, or objects that follow one another over many lines each."""
    for index, (line, text, in_array) in enumerate(_items(_without_remarks(pieces))):
        record = _record(text, line)
        yield from [record] if in_array or index else _unwrap(record)


def _without_remarks(pieces: Iterable[str]) -> Iterator[str]:
    """Remarks become blank lines, so that the others keep their numbers."""
    line_ended, in_remark = True, False
    for piece in pieces:
        if line_ended:
            in_remark = bool(REMARK.match(piece))
        line_ended = piece.endswith(("\n", "\r"))
        if not in_remark:
            yield piece
        elif line_ended:
            yield "\n"


def _items(pieces: Iterable[str]) -> Iterator[tuple[int, str, bool]]:
    """Cut the text into rows by its brackets alone, so that a bad row does not affect the next."""
    parts: list[str] = []
    size, depth, line, first_line, in_array, carried = 0, 0, 1, 1, False, ""
    for piece in pieces:
        text, start, carried = carried + piece, len(carried), ""
        for token in _TOKEN.finditer(text):
            mark = text[token.start()]
            if mark == '"':
                if token.end() == len(text) and token["end"] != '"':
                    carried = '"' + token["end"]  # Reopens the string for the next piece.
            elif depth == 0 and mark != "}":  # Between rows.
                if stray := ("".join(parts) + text[start : token.start()]).strip(_BLANK):
                    yield line, stray, True
                if mark == "{" or (mark == "[" and in_array):
                    depth, first_line, start = 1, line, token.start()
                else:
                    in_array, start = in_array if mark == "," else mark == "[", token.end()
                parts, size = [], 0
            elif mark in "[{":
                depth += 1
            elif mark in "]}" and depth:
                depth -= 1
                if depth == 0:
                    yield first_line, "".join(parts) + text[start : token.end()], in_array
                    parts, size, start = [], 0, token.end()
        parts.append(text[start:])
        size += len(parts[-1])
        if size > MAX_ROW_CHARS:
            raise DataError(f"line {first_line}: {TOO_LONG}")
        line += piece.endswith(("\n", "\r"))
    if in_array or depth:
        problem = "a bracket is never closed: the file is cut short, or broken from here on"
        raise DataError(f"line {first_line if depth else line}: {problem}")
    if stray := "".join(parts).strip(_BLANK):
        yield line, stray, True


def _record(text: str, line: int) -> Record:
    place = f"line {line}"
    try:
        if len(text) > MAX_ROW_CHARS:
            raise DataError(TOO_LONG)
        values, exact = parse_json(text)
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}, " if error.lineno > 1 else ""
        cause = error.msg.removesuffix(" at")
        return Record(place, error=f"not valid JSON: {cause} at {where}character {error.colno}")
    except DataError as error:
        return Record(place, error=str(error))
    return _as_record(place, values, exact)


def _as_record(place: str, values: Any, exact: Any) -> Record:
    if not isinstance(values, dict):
        return Record(place, error=f"a row must be a JSON object, got {json.dumps(values):.40}")
    return Record(place, values, exact=exact)


def parse_json(
    text: str, max_containers: int | None = None, noun: str = "a row"
) -> tuple[Any, Any]:
    """The value, and if it has decimal numbers, a copy that holds those as they were written."""
    decimals = []

    def decimal(written: str) -> float:
        decimals.append(written)
        return float(written)

    _check_shape(text, max_containers, noun)
    value = json.loads(text, parse_float=decimal, parse_int=_integer, strict=False)
    if not decimals:
        return value, None
    return value, json.loads(text, parse_float=str, parse_int=_integer, strict=False)


def _integer(written: str) -> int | str:
    return int(written) if len(written) <= _LONGEST_INT else written


def _check_shape(text: str, max_containers: int | None, noun: str) -> None:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return
    depth = 0
    outside_strings = "".join(text.replace("\\\\", "").replace('\\"', "").split('"')[::2])
    if max_containers and outside_strings.count("[") + outside_strings.count("{") > max_containers:
        raise TooManyContainersError(
            f"{noun} may have at most {max_containers:,} lists and objects"
        )
    for bracket in _BRACKET.finditer(outside_strings):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MAX_DEPTH:
            raise DataError(f"{noun} may nest at most {MAX_DEPTH} levels")


def _unwrap(record: Record) -> Iterator[Record]:
    """The rows inside a wrapper such as `{"data": [...]}`, or else the record itself."""
    for name in WRAPPERS:
        rows = record.values.get(name)
        if (
            isinstance(rows, list)
            and rows
            and isinstance(rows[0], dict)
            and not any(plain_name(key) in KNOWN_NAMES - {"id"} for key in record.values)
        ):
            for index, row in enumerate(rows):
                exact = record.exact and record.exact[name][index]
                yield _as_record(f"row {index + 1}", row, exact)
            return
    yield record
