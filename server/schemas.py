"""The bodies of requests and replies."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from ..judge import Score
from ..judge.settings import Settings
from .refusals import Code

_QUESTION = "What is half of 1?"


class _Strict(Settings):
    model_config = ConfigDict(strict=True)


class _Advantages(_Strict):
    turn_weight: float = Field(default=1.0, ge=0, le=1e6)
    scale: bool = True
    tolerance: float = Field(default=0.0, ge=0, le=1e6)
    gdpo: bool = False


class TurnCredit(_Advantages):
    """The arguments of `turn_advantages`."""

    method: Literal["mt_grpo", "gdpo"] = "mt_grpo"
    discount: float | None = Field(default=None, ge=0, le=1)
    require_tool: bool = False


class KeyedCredit(_Advantages):
    """Turns are compared by what came before them, and not by their position."""

    method: Literal["progress", "gigpo"]
    discount: float | None = Field(default=None, ge=0, le=1)


class Baseline(_Advantages):
    """One advantage for all the turns of a rollout."""

    method: Literal["outcome", "merged"]


def _sort_of_advantages(given: Any) -> str:
    if not isinstance(given, dict):
        return "flag"
    if (method := given.get("method", "mt_grpo")) in ("progress", "gigpo"):
        return "keyed"
    return "mt_grpo" if method in ("mt_grpo", "gdpo") else "baseline"


class Columns(_Strict):
    """Names for the columns that have no usual one."""

    prompt: str | None = None
    completion: str | None = None
    reference: str | None = None
    id: str | None = None
    group: str | None = None


class ScoreRequest(_Strict):
    rollouts: list[Any]
    """Rows as in a data file. One that cannot be read is `failed`, and the others are scored."""
    judge: str | None = None
    """A served judge's name. By default, the first."""
    advantages: Annotated[
        Annotated[bool, Tag("flag")]
        | Annotated[TurnCredit, Tag("mt_grpo")]
        | Annotated[KeyedCredit, Tag("keyed")]
        | Annotated[Baseline, Tag("baseline")],
        Discriminator(_sort_of_advantages),
    ] = False
    """Also give each turn's advantage within its group."""
    columns: Columns | None = None
    trust_inline: bool = False
    """Your word that the environment wrote the tool results inside text completions."""
    steps: bool | Annotated[str, Field(min_length=1)] | None = None
    """Cut each reply into steps: true for its `steps` or else blank lines, or a separator."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "rollouts": [
                        {"prompt": _QUESTION, "completion": answer, "reference": "1/2"}
                        for answer in ("The answer is 0.5.", "The answer is 2.")
                    ],
                    "advantages": True,
                }
            ]
        }
    )


class ScoreReply(BaseModel):
    """One item for each rollout, in order."""

    scores: list[Score]
    advantages: list[list[float] | None] | None = None


class OpenRLHFRequest(BaseModel):
    """Each query is its prompt followed by the reply."""

    query: list[str] = Field(min_length=1)
    prompts: list[str] = Field(min_length=1)
    labels: list[Any] | None = None

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"query": [f"{_QUESTION} 0.5"], "prompts": [_QUESTION], "labels": ["1/2"]}]
        }
    )


class OpenRLHFReply(BaseModel):
    rewards: list[float]
    scores: list[float]
    extra_logs: dict[str, list[float]]


class SlimeRequest(BaseModel):
    prompt: str | list[dict[str, Any]]
    response: str
    label: Any = None

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"prompt": _QUESTION, "response": "0.5", "label": "1/2"}]}
    )


class SlimeDetails(BaseModel):
    reward: float
    undecided: float
    failed: float


class Problem(BaseModel):
    code: Code
    message: str


class ErrorReply(BaseModel):
    error: Problem


class State(BaseModel):
    status: Literal["ok"] = "ok"
