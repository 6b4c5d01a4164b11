"""The values of a call's arguments, written as JSON, as Python or in Gemma's own way."""

import json
import re
from typing import Any

from ...scanning import skip

MAX_DEPTH = 64
TOO_DEEP = f"nested more than {MAX_DEPTH} deep"

JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# Some templates do not escape a line break in a string.
PYTHON_STRING = r"""(?s:\"{3}.*?\"{3}|'{3}.*?'{3}|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
GEMMA_QUOTE = '<|"|>'
GEMMA_STRING = r'<\|"\|>(?s:.*?)<\|"\|>'

_TOKEN = re.compile(
    rf"""\s*+({GEMMA_STRING}|{PYTHON_STRING}|[][(){{}}:,=]|[^][(){{}}:,='"\s][^][(){{}}:,='"\n]*+|\Z)"""
)
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(\.\d*)?|(\.\d+))([eE][-+]?\d+)?", re.A)
_CONSTANTS = {
    "true": True,
    "false": False,
    "null": None,
    "True": True,
    "False": False,
    "None": None,
}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.S)
_ESCAPED = dict(zip("ntrbf\\'\"\n", [*"\n\t\r\b\f\\'\"", ""], strict=True))


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_BETWEEN = re.compile(r"[\s,;]*")


def json_values(text: str) -> list[Any]:
    """One JSON value, or several in a row. Raises `ValueError`."""
    values, position = [], len(text) - len(text.lstrip())
    try:
        while not values or position < len(text):
            value, end = _DECODER.raw_decode(text, position)
            values.append(value)
            position = skip(text, end, _BETWEEN)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError as error:
        raise ValueError(f"invalid JSON: {error}") from None
    if any(map(too_deep, values)):
        raise ValueError(TOO_DEEP)
    return values


def json_value(text: str) -> Any:
    value, *more = json_values(text)
    if more or text.rstrip().endswith((",", ";")):
        raise ValueError("invalid JSON: more follows the value")
    return value


def too_deep(value: Any) -> bool:
    """Whoever prints, pickles or validates the arguments will recurse through them."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, dict | list)]):
            return False
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    return True


def literal(text: str, bare_words: bool = False) -> Any:
    """A whole text as one value. Raises `ValueError`."""
    reader = Literals(text, bare_words)
    value = reader.value()
    reader.expect("")
    return value


class Literals:
    """Reads Python-like literals a token at a time. Nothing is ever run.

    Python's own parser will not do: models write `true`, `from='a'` and `get-weather()`.
    """

    def __init__(self, text: str, bare_words: bool = False) -> None:
        self._text, self._position, self._bare_words = text, 0, bare_words
        self.next = ""
        self.take()

    def take(self) -> str:
        if not (found := _TOKEN.match(self._text, self._position)):
            raise ValueError("a string is never closed")
        taken, self.next, self._position = self.next, found[1].rstrip(), found.end()
        if self.next.startswith("<|") and not self.next.endswith(GEMMA_QUOTE):
            raise ValueError("a string is never closed")
        return taken

    def skip(self, token: str) -> bool:
        return self.next == token and self.take() == token

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise ValueError(f"expected {token or 'the end'}, got {self.next[:20]!r}")

    def after_item(self, closer: str) -> None:
        if self.next != closer:
            self.expect(",")

    def value(self, depth: int = 0, token: str | None = None) -> Any:
        token = self.take() if token is None else token
        if token not in _CLOSERS:
            return self._scalar(token, self._bare_words)
        if depth >= MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        closer, items = _CLOSERS[token], []
        while not self.skip(closer):
            if token == "{":
                key = str(self._scalar(self.take(), bare_words=True))
                self.expect(":")
                items.append((key, self.value(depth + 1)))
            else:
                items.append(self.value(depth + 1))
            self.after_item(closer)
        return dict(items) if token == "{" else items

    def _scalar(self, token: str, bare_words: bool) -> Any:
        if token.startswith(GEMMA_QUOTE):
            return token[len(GEMMA_QUOTE) : -len(GEMMA_QUOTE)]
        if token.startswith(("'", '"')):
            width = 3 if len(token) >= 6 and token[:3] == token[0] * 3 else 1
            return _unescaped(token[width:-width])
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if number := _NUMBER.fullmatch(token):
            return float(token) if any(number.groups()) else int(token)
        if bare_words and token not in "])}:,=":
            return token
        raise ValueError(f"expected a value, got {token[:20]!r}")


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])

    if "\\" not in text:
        return text
    # JSON spells an emoji as two escapes, which this joins.
    halves = _ESCAPE.sub(character, text).encode("utf-16-le", "surrogatepass")
    return halves.decode("utf-16-le", "surrogatepass")
