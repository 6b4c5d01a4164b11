"""What the server and its client both know."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict

from ..errors import JudgeError
from ..score import Score

HASH_HEADER = "Fairturn-Judge-Hash"
OUTLAST_HEADER = "Fairturn-Outlast-Outages"
"""Sent by a client that has a reward for failures. A dead provider then gives `failed` rows."""

_PARTS_OF_RAW = ("text", "thinking")
_PREFIX = 64

RowFault = Literal["bad_row", "judge_error"]


class TooLargeError(JudgeError):
    """The server, or a proxy before it, wants smaller requests."""


class ServedJudge(BaseModel):
    """A judge that clients can choose. Its spec stays on the server."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    name: str
    type: str
    hash: str
    """Changes with any setting that can change a score."""
    needs_reference: bool
    needs_groups: bool
    """Whether a request must hold every rollout of each of its groups."""
    scores_outcome: bool
    scores_turns: bool


class RequestLimits(BaseModel):
    max_rows: int
    max_body_bytes: int


class Catalogue(BaseModel):
    """The first judge is the default."""

    judges: list[ServedJudge]
    limits: RequestLimits
    takes_offsets: bool = False
    """Whether a read rollout's `text` and `thinking` may be given as offsets into its `raw`."""


def write_offsets(turn: dict[str, Any]) -> None:
    """Replace each field that repeats a part of `raw` by `[start, end]`, which halves a request."""
    raw = turn.get("raw", "")
    for name in _PARTS_OF_RAW:
        if len(part := turn.get(name, "")) > _PREFIX:
            # Searching for the whole part would take longer than sending it.
            if (start := raw.find(part[:_PREFIX])) >= 0 and raw.startswith(part, start):
                turn[name] = [start, start + len(part)]


def read_offsets(turn: Any) -> None:
    """Undo `write_offsets`. Anything malformed is left for the rollout's reader to refuse."""
    if isinstance(turn, dict) and isinstance(raw := turn.get("raw"), str):
        for name in _PARTS_OF_RAW:
            if isinstance(span := turn.get(name), list) and list(map(type, span)) == [int, int]:
                turn[name] = raw[span[0] : span[1]]


def row_fault(kind: RowFault, cause: object) -> Score:
    """What stands in a reply for an error that a local judge would have raised."""
    return Score.failed(str(cause), details={"error": kind})


def fault_of(score: Score) -> RowFault | None:
    kind = score.details.get("error") if score.status == "failed" else None
    return kind if kind in get_args(RowFault) else None
