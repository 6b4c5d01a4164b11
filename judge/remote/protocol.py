"""What the server and its client both know."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from ..errors import JudgeError
from ..score import Score

HASH_HEADER = "Fairturn-Judge-Hash"
OUTLAST_HEADER = "Fairturn-Outlast-Outages"
"""Sent by a client that has a reward for failures. A dead provider then gives `failed` rows."""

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


def row_fault(kind: RowFault, cause: object) -> Score:
    """What stands in a reply for an error that a local judge would have raised."""
    return Score.failed(str(cause), details={"error": kind})


def fault_of(score: Score) -> RowFault | None:
    kind = score.details.get("error") if score.status == "failed" else None
    return kind if kind in get_args(RowFault) else None
