"""Whether a tool's result is an error: by the envelope if it is JSON, and else by its text."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from ..evidence import texts_in
from ..rollouts.records import ToolCall
from .error_text import NO_ACCESS, reports_error
from .purposes import Purpose, only_shows_files

_DEPTH = 3
_LONGEST_LITERAL = 10_000

# Keys are compared in lower case, without `_`, `-` and spaces.
_ERRORS = "error err exception errormessage errormsg errmsg errorcode errcode errno errortype fault"
_ERRORS += " traceback stacktrace errordescription iserror haserror failed timedout"
_SUCCESS = "ok success successful succeeded"
_EXIT_CODES = "exitcode returncode exitstatus rc"
_STATES = "status state result outcome type"
_HTTP_CODES = "status statuscode httpstatus httpcode code"
_MESSAGES = "message msg detail details reason"
_OUTPUTS = "stderr output result response observation text data"
_NOT_OF_A_RECORD = "requestid traceid correlationid toolcallid callid tooluseid sessionid errorid"

_NOTHING = re.compile(r"(?i)\s*(?:|none|null|nil|false|0|n/a|-|ok|success|no(?: errors?)?)\.?\s*")
_FAILED = re.compile(r"(?i)(?:\w*[_ ])?(?:error|err|fail|failed|failure|exception|timeout|denied)")
_REFUSAL = re.compile(r"(?i)(?:\w+ )?not found\.?|not authenticated|forbidden|bad request")


def is_error(text: str, call: ToolCall, purpose: Purpose | None) -> bool:
    """
    >>> call = ToolCall(name="get_user")
    >>> is_error('{"ok": false}', call, None), is_error('{"error": "None"}', call, None)
    (True, False)
    """
    return _Output(call, purpose).is_error(text, _DEPTH)


class _Output:
    def __init__(self, call: ToolCall, purpose: Purpose | None) -> None:
        self._asked = " ".join(texts_in(call.arguments))
        self._purpose: Purpose | None = purpose
        self._is_shell = only_shows_files(call, purpose)

    def is_error(self, value: Any, depth: int) -> bool:
        if isinstance(value, str):
            if (parsed := _parsed(value)) is None:
                return reports_error(value, self._purpose, self._asked, self._is_shell)
            if self._is_shell and not _has_any(parsed, f"{_EXIT_CODES} stderr output"):
                return False  # It is the file's own JSON.
            if self._purpose == "read" and ".json" in self._asked and not NO_ACCESS.search(value):
                return False
            value = parsed
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
            if isinstance(value, Mapping) and _is_record(_by_plain_key(value)):
                return False
        return isinstance(value, Mapping) and self._in_envelope(_by_plain_key(value), depth)

    def _in_envelope(self, fields: dict[str, Any], depth: int) -> bool:
        def under(keys: str) -> list[Any]:
            return [fields[key] for key in keys.split() if key in fields]

        succeeded = [
            str(value).lower() for value in under(_SUCCESS) if isinstance(value, bool | str)
        ]
        if "false" in succeeded or any(map(_names_a_fault, under(_ERRORS))):
            # A count of failed tests is a finding.
            if not (type(fields.get("failed")) in (int, list) and len(under(_ERRORS)) == 1):
                return True
        if codes := [code for code in under(_EXIT_CODES) if type(code) is int]:
            return any(codes)
        states = [state.lower() for state in under(_STATES) if isinstance(state, str)]
        if "true" in succeeded or {"ok", "success"}.intersection(states):
            return False
        if isinstance(listed := fields.get("errors"), list | dict | str) and _names_a_fault(listed):
            return True
        if _is_record(fields):  # The status of a job or an order is what was asked for.
            return "error" in states and bool(under(_MESSAGES))
        if any(map(_FAILED.fullmatch, states)) or _has_bad_http_code(fields):
            return True
        said = [text for text in under(_MESSAGES) if isinstance(text, str)]
        if len(fields) <= 2 and any(map(_REFUSAL.fullmatch, said)):
            return True
        inner = under("stderr") + (under(f"{_OUTPUTS} {_MESSAGES}") if len(fields) <= 2 else [])
        return depth > 0 and any(self.is_error(value, depth - 1) for value in inner)


def _parsed(text: str) -> Any:
    """The JSON or the Python literal that the text starts with, or None."""
    text = text.strip().removeprefix("```json").lstrip()
    if not re.match(r"""\[?\s*\{\s*["']""", text):
        return None
    try:
        return json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        pass
    try:
        # Without backslashes, as Python warns of an escape that it does not know.
        literal = re.sub(r"\\.", " ", text)
        return ast.literal_eval(literal) if len(text) <= _LONGEST_LITERAL else _first_field(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return _first_field(text)


def _first_field(text: str) -> dict[str, str] | None:
    """What is left of an object that was cut off."""
    found = re.match(
        r"""\{\s*["'](\w+)["']:\s*(?:["']([^"']+)|(\{\s*["']|[Tt]rue|[Ff]alse))""", text
    )
    return {found[1]: found[2] or found[3]} if found else None


def _by_plain_key(value: Mapping[Any, Any]) -> dict[str, Any]:
    named = ((key, inner) for key, inner in value.items() if isinstance(key, str))
    return {re.sub(r"[-_ ]", "", key.lower()): inner for key, inner in named}


def _has_any(value: Any, keys: str) -> bool:
    return isinstance(value, Mapping) and not _by_plain_key(value).keys().isdisjoint(keys.split())


def _is_record(fields: Mapping[str, Any]) -> bool:
    keys = fields.keys() - _NOT_OF_A_RECORD.split() - {"valid", "invalid", "paid"}
    return any(key.endswith(("id", "number")) or key in ("name", "title", "line") for key in keys)


def _names_a_fault(value: Any) -> bool:
    if isinstance(value, str):
        return not _NOTHING.fullmatch(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        return any(_names_a_fault(x) if isinstance(x, str) else bool(x) for x in value)
    return bool(value) and not isinstance(value, float)  # A fraction is a measurement.


def _has_bad_http_code(fields: Mapping[str, Any]) -> bool:
    # A bare `code` may be anything's.
    keys = [key for key in _HTTP_CODES.split() if key != "code" or _has_any(fields, _MESSAGES)]
    codes = (fields.get(key) for key in keys)
    return any(400 <= c < 600 if type(c) is int else _is_http_error(c) for c in codes)


def _is_http_error(code: Any) -> bool:
    return isinstance(code, str) and bool(re.match(r"[45]\d\d(?:$| [A-Z])", code))
