"""Whether a tool's result is an error: by the envelope if it is JSON, and else by its text."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from ..evidence import texts_in
from ..rollouts.records import ToolCall
from .error_text import reports_error
from .error_wordings import NO_ACCESS
from .purposes import Purpose
from .shell import command_of, only_shows_files

Fields = dict[str, Any]

_DEPTH = 3
_LONGEST_LITERAL = 10_000

# Keys are compared in lower case, without `_`, `-` and spaces.
_ERRORS = "error err exception errormessage errormsg errmsg errorcode errcode errno errortype fault"
_ERRORS += " traceback stacktrace errordescription iserror haserror timedout"
_SUCCESS = "ok success successful succeeded"
_EXIT_CODES = "exitcode returncode exitstatus rc"
_STATES = "status state result outcome type"
_HTTP_CODES = "status statuscode httpstatus httpcode"
_MESSAGES = "message msg detail details reason"
_OUTPUTS = "output result response observation text data"
_NOT_OF_A_RECORD = "requestid traceid correlationid toolcallid callid tooluseid sessionid errorid"

_NOTHING = re.compile(r"(?i)\s*(?:|none|null|nil|false|0|n/a|-|ok|success|no(?: errors?)?)\.?\s*")
_FAILED = re.compile(
    r"(?i)(?!no[_ ])(?:\w*[_ ])?(?:err(?:or)?|fail(?:ed|ure)?|exception|timeout|denied|not_found)"
)
_BAD_CODE = re.compile(
    r"[45]\d\d(?:$| [A-Z])|E(?:NO|ACCES|CONN|TIMEDOUT)[A-Z]*$|\w*(?:ERROR|Error)$"
)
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
        command = command_of(call, purpose)
        self._showing = command if only_shows_files(command) else ""

    def is_error(self, value: Any, depth: int) -> bool:
        if isinstance(value, str):
            if (parsed := _parsed(value)) is None:
                return reports_error(value, self._purpose, self._asked, self._showing)
            if self._is_a_file(value, parsed):
                return False
            value = parsed
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
            if isinstance(value, Mapping) and _is_record(_by_plain_key(value)):
                return False
        return isinstance(value, Mapping) and self._in_envelope(_by_plain_key(value), depth)

    def _is_a_file(self, text: str, parsed: Any) -> bool:
        """Whether the JSON is a file's own, and not the tool's."""
        if self._showing:
            fields = _by_plain_key(parsed) if isinstance(parsed, Mapping) else {}
            return not _under(fields, f"{_EXIT_CODES} stderr output error")
        return self._purpose == "read" and ".json" in self._asked and not NO_ACCESS.search(text)

    def _in_envelope(self, fields: Fields, depth: int) -> bool:
        if (stated := _stated(fields)) is not None:
            return stated
        is_wrapper = len(fields.keys() - {"type", "stdout", "stderr"}) <= 1
        inner = _under(fields, f"stderr {_OUTPUTS} {_MESSAGES}" if is_wrapper else "stderr")
        return depth > 0 and any(self.is_error(value, depth - 1) for value in inner)


def _stated(fields: Fields) -> bool | None:
    """Whether an object's own fields say that the call failed, or None if they do not say."""
    succeeded = [str(x).lower() for x in _under(fields, _SUCCESS) if isinstance(x, bool | str)]
    if "false" in succeeded or fields.get("ok") == 0 or fields.get("failed") is True:
        return True
    if any(map(_names_a_fault, _under(fields, _ERRORS))):
        return True
    if codes := [code for code in _under(fields, _EXIT_CODES) if type(code) is int]:
        return any(codes)
    states = [state.lower() for state in _under(fields, _STATES) if isinstance(state, str)]
    if "true" in succeeded or {"ok", "success"}.intersection(states):
        return False
    if isinstance(listed := fields.get("errors"), list | dict | str) and _names_a_fault(listed):
        return True  # A number there would be a count of findings.
    messages = _under(fields, _MESSAGES)
    if _is_record(fields):  # The status of a job or an order is what was asked for.
        return "error" in states and (bool(messages) or fields.get("data", 0) is None)
    # A bare `code` may be anything's.
    codes = _under(fields, f"{_HTTP_CODES} code" if messages else _HTTP_CODES)
    said = [text for text in messages if isinstance(text, str) and len(fields) <= 2]
    signs = (
        map(_FAILED.fullmatch, states),
        map(_is_bad_code, codes),
        map(_REFUSAL.fullmatch, said),
    )
    return True if any(map(any, signs)) else None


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


def _by_plain_key(value: Mapping[Any, Any]) -> Fields:
    named = ((key, inner) for key, inner in value.items() if isinstance(key, str))
    return {re.sub(r"[-_ ]", "", key.lower()): inner for key, inner in named}


def _under(fields: Fields, keys: str) -> list[Any]:
    return [fields[key] for key in keys.split() if key in fields]


def _is_record(fields: Fields) -> bool:
    keys = fields.keys() - _NOT_OF_A_RECORD.split() - {"valid", "invalid", "paid"}
    return any(key.endswith(("id", "number")) or key in ("name", "title", "line") for key in keys)


def _names_a_fault(value: Any) -> bool:
    if isinstance(value, str):
        return not _NOTHING.fullmatch(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        return any(_names_a_fault(x) if isinstance(x, str) else bool(x) for x in value)
    return bool(value) and value != 200 and not isinstance(value, float)  # That is a measurement.


def _is_bad_code(code: Any) -> bool:
    if type(code) is int:
        return 400 <= code < 600
    return isinstance(code, str) and bool(_BAD_CODE.match(code[:60]))
