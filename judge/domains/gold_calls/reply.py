"""The calls that a rollout makes, or its reply if it makes none."""

import json
import re
from collections.abc import Collection, Mapping

from ....parsers import Rollout, ToolCall, Turn
from ....parsers.code_blocks import code_blocks
from ....parsers.rollouts.argument_types import properties
from ....parsers.rollouts.calls import Tools, written_call
from ....parsers.rollouts.families.call_syntaxes import SYNTAXES, read_calls
from ....parsers.rollouts.families.values import PYTHON_STRING
from ..content import missing_content, without_copy, words_of

MAX_REPLY_CHARS = 1_000_000
_WRAPPERS = re.compile(r"\A<(answer|response|TOOLCALL)>(.*)</\1>\Z", re.S)
_STARTS_AS_CALL = re.compile(r"""[\s\[{'"`-]*+[A-Za-z_][\w.-]*+\(""")
_NAMES_A_CALL = re.compile(r"""["'](?:tool_)?name["']\s*+:|</?(?:tool_call|function)""", re.I)
_IN_TOOL_CALLS = re.compile(r'\A\{\s*+"tool_calls"\s*+:\s*+(\[.*\])\s*+\}\Z', re.S)
_VARIABLE = re.compile(
    rf"""{PYTHON_STRING}|["'](?s:.*)|\b(\w++) ?= ?(?!(?i:true|false|none|null)\b)([A-Za-z_]\w*+)"""
)
_NO_CALLS = re.compile(r"\[\s*+\]")
_DECLINES = re.compile(r" (?:no|none|null|not|cannot|\w+n t|unable|sorry|n a) ")
_MOSTLY = 0.5
_NAME = r"[A-Za-z_][\w.]*+"
# These are calls whatever they name. A bare one must fill its line, and "f(x)" is maths.
_ANY_CALL = re.compile(
    rf"""\[\s*+{_NAME}\(\s*+\w++=|^[ \t`]*+\[\s*+["']?{_NAME}\("""
    rf"""|^[ \t`]*+{_NAME}\((?=[)\[{{"']|\w++ ?=).*\)[,`\r ]*+$""",
    re.M,
)
_ARGUMENTS_KEY = re.compile(r"""["'](?:arguments|parameters|params|args)["']\s*+:""")


def calls_made(rollout: Rollout, tools: Tools) -> list[ToolCall]:
    """Those of every turn, the malformed too. Text counts only if it is calls and nothing else."""
    return [call for turn in rollout.turns for call in _calls_in(turn, tools)]


def _calls_in(turn: Turn, tools: Tools) -> list[ToolCall]:
    if not turn.calls:
        return _from_text(turn.text, tools)
    # The reader turns the "5" of `[f(x="5")]` into the schema's type, and here the type is judged.
    as_written = _from_text(turn.raw.rpartition("</think>")[2], tools)
    is_same = [(c.name, c.valid) for c in as_written] == [(c.name, c.valid) for c in turn.calls]
    return as_written if is_same else list(turn.calls)


def _from_text(text: str, tools: Tools) -> list[ToolCall]:
    text = _unwrapped(text)
    if len(text) > MAX_REPLY_CHARS:
        return [ToolCall(name="", error=f"it has more than {MAX_REPLY_CHARS:,} characters")]
    if _STARTS_AS_CALL.match(text):
        written = read_calls(SYNTAXES["python"], None, _variables_quoted(text, tools))
        # "Paris(France) is..." and "f(x) = 2x" are words.
        if written[0].error and text[0] != "[" and text.partition("(")[0] not in tools:
            return []
    elif text.startswith(("[", "{")) and _NAMES_A_CALL.search(text):
        written = read_calls(SYNTAXES["json"], None, _without_envelopes(text))
        if not all(one.error or one.arguments is not None for one in written):
            return [ToolCall(name="", error="a call has no arguments field")]
    else:
        return []
    return [written_call(one._replace(untyped=()), text, tools) for one in written]


def _variables_quoted(text: str, tools: Tools) -> str:
    """In BFCL, a parameter of type `any` may take the name of a variable, as in `data=my_data`."""
    keys = {
        key
        for schema in tools.values()
        for key, part in properties(schema).items()
        if isinstance(part, Mapping) and part.get("type") == "any"
    }
    if not keys:
        return text
    return _VARIABLE.sub(lambda at: f'{at[1]}="{at[2]}"' if at[1] in keys else at[0], text)


def _unwrapped(text: str) -> str:
    text = _WRAPPERS.sub(r"\2", text.strip()).strip()
    if text.startswith("```") and (blocks := code_blocks(text)) and blocks[0].end == len(text):
        text = blocks[0].code.strip()
    elif text.count("`") == 2 and text[0] == text[-1] == "`":
        text = text[1:-1].strip()
    return _IN_TOOL_CALLS.sub(r"\1", text)


def _without_envelopes(text: str) -> str:
    """OpenAI's layout keeps a call's name and arguments under `function`."""
    try:
        items = json.loads(text)
        calls = [item["function"] for item in (items if isinstance(items, list) else [items])]
        return json.dumps(calls) if all(isinstance(call, dict) for call in calls) else text
    except (ValueError, LookupError, TypeError, RecursionError):
        return text


def why_no_reply(rollout: Rollout, tools: Collection[str]) -> str | None:
    """Why a rollout without calls has not chosen to answer without them, if so."""
    if rollout.truncated:
        return "the reply is cut off"
    said = "\n".join(turn.text for turn in rollout.turns)
    if _tries_a_call(said, tools):
        return "the reply tries to call a tool"
    text = _unwrapped(rollout.final_text)
    if _NO_CALLS.fullmatch(text):  # BFCL's prompt asks for a list of calls, and this is one.
        return None
    # To say that it cannot be done is no answer, but it is a choice to call nothing.
    own = without_copy(words_of(text), rollout.question, _MOSTLY)
    if _DECLINES.search(f" {' '.join(own)} "):
        return None
    why = missing_content(text, rollout.question, may_be_short=True, copied_share=_MOSTLY)
    return why and f"the reply has no content: {why}"


def _tries_a_call(text: str, tools: Collection[str]) -> bool:
    if re.search(r"</?tool_call|<function[=_]", text):
        return True
    if _ANY_CALL.search(_without_programs(text)):
        return True
    if _NAMES_A_CALL.search(text) and _ARGUMENTS_KEY.search(text):
        return True
    # A program may define and use a function of the same name.
    if not (names := "|".join(re.escape(name) for name in tools if f"def {name}(" not in text)):
        return False
    as_python = rf"(?<![\w.])(?:{names})\((?!\)|s\))"
    as_json = rf"""["'](?:{names})["']\s*+:\s*+\{{|name["']\s*+:\s*+["'](?:{names})["']"""
    return bool(re.search(f"{as_python}|{as_json}", text))


def _without_programs(text: str) -> str:
    """A fenced block stays only if it starts as a call."""
    kept, start = [], 0
    for block in code_blocks(text):
        kept += [text[start : block.start], block.code * bool(_STARTS_AS_CALL.match(block.code))]
        start = block.end
    return "\n".join([*kept, text[start:]])
