"""Where a row keeps its patch."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...parsers import DataError, Rollout
from ...parsers.diffs.records import UNNAMED
from ...parsers.rollouts.respelling import markers_in, with_think_tags

_THINK_TAG = re.compile(r"<(/?)(?:think|thinking|seed:think)>")


def written_text(rollout: Rollout) -> str:
    """What the policy wrote since the environment last spoke, without its opening thoughts.

    `final_text` will not do: tags on a diff's own lines would cut changes out of it.
    """
    pieces: list[str] = []
    for turn in rollout.turns:
        answered = turn.reply is not None or any(result.trusted for result in turn.results)
        text = with_think_tags(rollout, turn)
        if closer := next((tag for tag in _THINK_TAG.finditer(text) if tag[1]), None):
            line = text[text.rfind("\n", 0, closer.start()) + 1 : closer.start()]
            if _THINK_TAG.match(text.lstrip()) or not line.startswith(("+", "-", " ")):
                text = text[closer.end() :].lstrip(" ")
        elif not turn.text and turn.thinking and not turn.thinking_guessed:
            text = ""
        pieces += [text, *(result.text for result in turn.results if not result.trusted)]
        if answered and turn is not rollout.turns[-1]:
            pieces.clear()
    text = "\n".join(pieces)
    bare = markers_in(rollout).without_ends(text)
    return text if bare == text.strip() else bare


def written_file(text: str) -> str:
    """The fenced code of a reply, or all of it if there is no fence."""
    pieces = re.split(r"(?m)^```.*\n?", text)
    return "".join(pieces[1::2]) if len(pieces) > 1 else text


def cell(rollout: Rollout, column: str) -> Any:
    if column not in rollout.meta:
        raise DataError(f"the restraint judge needs the column {column!r}")
    return rollout.meta[column]


def files_in(rollout: Rollout, column: str) -> dict[str, str]:
    """One file's text, or texts by path. Parquet fills in other rows' paths with nulls."""
    value = cell(rollout, column)
    if isinstance(value, str):
        value = _spelt_out(value) or {UNNAMED: value}
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(v, str | None) for v in value.values()):
        raise DataError(f"column {column!r} must hold a file's text, or map paths to texts")
    return {str(path): text for path, text in value.items() if text is not None}


def _spelt_out(text: str) -> dict[str, str] | None:
    """The mapping in a cell of a CSV file, as opposed to the text of a JSON file."""
    try:
        value = json.loads(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return None
    paths = all(("." in key or "/" in key) and isinstance(v, str) for key, v in value.items())
    return value if paths else None
