"""The remote rewards of OpenRLHF and slime, whose only setting is a URL."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..judge import SpecError
from ..judge.remote.protocol import fault_of
from ..parsers.data.columns import column_names, find_column
from ..parsers.data.json_files import parse_json
from ..parsers.data.model_columns import model_columns
from ..parsers.data.record import Record
from ..parsers.data.step_columns import step_columns
from ..parsers.rollouts.families.choose import family_named
from ..training.adapter import Rewarded
from ..training.openrlhf import reply_for, reply_in
from ..training.options import RewardOptions
from ..training.reward import RewardFunction
from .bodies import parse_body
from .refusals import RefusalError
from .schemas import OpenRLHFRequest, SlimeRequest
from .service import Call


class RewardQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    judge: str | None = None
    """A served judge's name. By default, the first."""
    turns: Literal["merged", "outcome"] | None = None
    """For a judge that scores turns: add them to the outcome, or use the outcome alone."""
    turn_weight: float = Field(default=1.0, ge=0, le=1e6)
    on_failure: float | None = Field(default=None, ge=-1e6, le=1e6)
    """The reward where the judge failed. Without it the reply is 503, and the trainer retries."""
    trust_inline: bool = False
    family: str | None = None
    """The policy's model family, if the prompts do not show it."""
    starts_in_thinking: bool | None = None
    """Whether the chat template opens a thought, if the prompts do not show it."""
    steps: str | None = Field(default=None, min_length=1)
    """Cut each reply into steps: `true` for blank lines, or a separator."""


class SlimeQuery(RewardQuery):
    details: bool = False
    """Reply with an object, for `--reward-key reward`."""


async def openrlhf(query: RewardQuery, call: Call) -> dict[str, Any]:
    asked, whole = parse_body(call.body, OpenRLHFRequest)
    call.reserve(len(asked.query))
    labels = asked.labels or [None] * len(asked.query)
    exact = (whole.exact or {}).get("labels") or labels
    if not len(asked.query) == len(asked.prompts) == len(labels):
        raise RefusalError("invalid", "query, prompts and labels must have the same length")
    records = [
        _record(prompt, reply_in(text, prompt), label, written)
        for text, prompt, label, written in zip(
            asked.query, asked.prompts, labels, exact, strict=True
        )
    ]
    return reply_for(call.choose(query.judge), await rewards_for(query, call, records, {}))


async def slime(query: SlimeQuery, call: Call) -> Any:
    asked, whole = parse_body(call.body, SlimeRequest)
    call.reserve(1)
    written = (whole.exact or whole.values).get("label")
    record = _record(asked.prompt, asked.response, asked.label, written)
    [result] = await rewards_for(query, call, [record], {})
    return {"reward": result.reward, **result.flags} if query.details else result.reward


def _record(prompt: Any, completion: str, label: Any, written: Any) -> Record:
    """The label is the reference, or an object of columns, which may be spelt out as text."""
    if isinstance(label, str) and label.lstrip().startswith("{"):
        with suppress(ValueError):
            value, exact = parse_json(label)
            if value:  # `{}` is the empty set.
                label, written = value, exact or value

    def row(columns: Any) -> dict[str, Any]:
        if not isinstance(columns, dict):
            columns = {"reference": columns}
        elif not find_column("reference", column_names(columns)):
            columns = columns | {"reference": columns.get("label")}
        return columns | {"prompt": prompt, "completion": completion}

    return Record("", row(label), exact=row(written))


async def rewards_for(
    query: RewardQuery, call: Call, records: Sequence[Record], columns: Mapping[str, str]
) -> list[Rewarded]:
    name = call.choose(query.judge)
    judge = call.service.judges[name]
    if judge.needs_groups:
        raise RefusalError("invalid", f"{name} needs whole groups, which this route never gets")
    options = RewardOptions(**query.model_dump(include={"turns", "turn_weight", "on_failure"}))
    try:
        function = RewardFunction(judge, options)
    except SpecError:
        choices = "?turns=merged or ?turns=outcome" if judge.scores_outcome else "?turns=merged"
        message = f"{name} scores turns, but a reward is one number: add {choices} to the URL"
        raise RefusalError("invalid", message) from None
    # By its name alone, since a caller must not name a file of the server's.
    family = None if query.family is None else family_named(query.family).name
    added = model_columns(family, query.starts_in_thinking) | step_columns(query.steps)
    records = [replace(record, values=record.values | added) for record in records]
    with options.calling():
        _, scores = await call.score(name, records, columns, query.trust_inline)
    results = []
    for score in scores:
        # A fault of set-up must not pass for an outage, which `on_failure` would paper over.
        if fault := fault_of(score):
            raise RefusalError("invalid" if fault == "bad_row" else "judge_error", score.reason)
        if (reward := function.rewards([score], [[0]])[0]) is None:
            raise RefusalError(
                "unavailable",
                f"{name} gave no reward ({score.status}: {score.reason}), and alone a rollout has "
                "no neutral one. To go on regardless, add ?on_failure=NUMBER to the URL",
                retry_after=1,
            )
        results.append(Rewarded(reward, score))
    return results
