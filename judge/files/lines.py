"""The score-file format: one JSON line for each row of the input."""

import json

from ...parsers import DataError
from ...parsers.data.reader import Row, short_hash
from ...parsers.json_values import json_text, spelt_out
from ..base import Judge
from ..llm.base import LLMJudge
from ..llm.prompt_changes import prompt_hash, reworded
from ..score import Score
from .hashed_settings import hashed_settings
from .rewrite import settings_in

VERSION = 1
LINE_START = b'{"id": '


def judge_hash(judge: Judge) -> str:
    return short_hash(json.dumps(hashed_settings(judge), default=spelt_out))


def wording_hash(judge: Judge) -> str | None:
    """Of the default prompts that have changed, which `judge_hash` does not cover."""
    return prompt_hash(reworded(settings_in(judge, LLMJudge)))


def write_line(row: Row, score: Score, judge: str, wording: str | None = None) -> bytes:
    line = {"id": row.id, **score.model_dump()}
    if row.file is not None:
        line["file"] = row.file
    if wording is not None:
        line["prompt_hash"] = wording
    line |= {"version": VERSION, "judge_hash": judge, "row_hash": row.digest}
    return f"{json_text(line)}\n".encode()


def wording_of(line: bytes) -> str | None:
    """The `wording_hash` on a line that `read_line` has accepted."""
    return json.loads(line).get("prompt_hash") if b'"prompt_hash"' in line else None


def read_line(line: bytes, row: Row, judge: str) -> Score:
    """The score on a line, provided that this judge gave it to this row."""
    try:
        fields = json.loads(line)
        if fields["version"] != VERSION:
            raise DataError(f"it has format version {fields['version']!r}, not {VERSION}")
        if fields["judge_hash"] != judge:
            raise DataError("it was written by a different judge, or one with other settings")
        if (fields["id"], fields["row_hash"]) != (row.id, row.digest):
            raise DataError(f"it was written for a different input than {row.place}")
        return Score.model_validate({name: fields[name] for name in Score.model_fields})
    except DataError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DataError("it is not a line of a score file") from None
