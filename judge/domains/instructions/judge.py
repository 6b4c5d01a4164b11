"""Checks a reply against the constraints of its row."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_serializer, field_validator

from ...._support.warn import warn_once
from ....parsers import Rollout
from ...imports import anchor, import_object, path_for_spec
from ...rules.base import RuleJudge
from ...score import Score
from ...settings import spec_folder
from .constraints import Constraint, OwnKindError, read_constraints, signature_of
from .content import why_empty
from .kinds.table import KINDS, TASKS

_MAX_CHARS = 200_000


class Instructions(RuleJudge):
    """Scores 1 if the visible reply meets all the row's constraints, such as IFEval's.

    It does not check that the task was done. The score's `details["met"]` says which constraints
    were met, unless the reply was too long or had no content.

    >>> from fairturn.parsers import read_rollout
    >>> row = {"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}
    >>> replies = ["Rain taps the roof.", "Rain taps, and stops.", "."]
    >>> rollouts = [read_rollout("Describe rain.", reply, meta=row) for reply in replies]
    >>> [score.value for score in Instructions().run(rollouts)]
    [1.0, 0.0, 0.0]
    """

    mode: Literal["strict", "loose"] = "strict"
    """`loose` also tries each constraint on the reply without its first line, its last line, its
    asterisks, or any combination of these.
    """
    partial: bool = False
    """Give the share of the constraints that are met, instead of all or nothing."""
    require_content: bool = True
    """Whether a reply with no content scores 0. Turn it off if the right reply is a copy of the
    start of the prompt.

    A reply always has content if it meets a constraint that dictates the whole reply:
    `format:options`, `detectable_format:constrained_response`, `custom:*`, `repeat:*`, or one of
    open-instruct's copies of the prompt.
    """
    kinds: dict[str, str | Callable[..., Any]] = Field(default_factory=dict)
    """Your own kinds of constraint, as a mapping from a name to a function, `file.py:name` or
    `module:name`. The function takes the reply's text and the row's arguments, and returns true or
    false. A built-in name replaces that kind.
    """

    @field_validator("kinds")
    @classmethod
    def _take_a_reply(cls, kinds: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        folder = spec_folder(info)
        found = {k: anchor(c, folder) if isinstance(c, str) else c for k, c in kinds.items()}
        for kind, call in found.items():
            try:
                signature_of(_function(call))
            except (TypeError, NameError) as error:
                raise ValueError(f"{kind} needs a function of the reply's text: {error}") from None
        return found

    @field_serializer("kinds")
    def _as_paths(self, kinds: dict[str, Any]) -> dict[str, str]:
        return {kind: path_for_spec(call) for kind, call in kinds.items()}

    def check(self, rollout: Rollout) -> None:
        super().check(rollout)
        self._constraints(rollout)

    def _constraints(self, rollout: Rollout) -> list[Constraint]:
        own = {kind: _function(call) for kind, call in self.kinds.items()}
        return read_constraints(rollout, KINDS | own)

    def _score(self, rollout: Rollout) -> Score:
        constraints = self._constraints(rollout)
        reply = _unwrapped(rollout.final_text)
        if len(reply) > _MAX_CHARS:
            return Score(value=0, reason=f"the reply is over {_MAX_CHARS:,} characters long")
        try:
            return self._verdict(reply, rollout.question, constraints)
        except OwnKindError as error:  # The policy may have caused it, so it is not neutral.
            warn_once(f"{error}. Each reply on which it does earns no credit.")
            return Score.undecided(f"{error}: {error.__cause__!s:.200}")

    def _verdict(self, reply: str, question: str, constraints: list[Constraint]) -> Score:
        forms = _loose_forms(reply) if self.mode == "loose" else [reply]
        tasks = [constraint for constraint in constraints if constraint.kind in TASKS]

        @cache
        def emptiness(text: str) -> str | None:
            if not self.require_content or any(task.met_by(text) for task in tasks):
                return None
            return why_empty(text, question, constraints)

        if (why := emptiness(reply)) and not any(t.met_by(form) for t in tasks for form in forms):
            return Score(value=0, reason=f"the reply has no content: {why}")
        # A form counts only if it has content itself, or a last line of "." would meet most bans.
        met = [any(c.met_by(form) and not emptiness(form) for form in forms) for c in constraints]
        reason = f"met {sum(met)} of {len(met)} constraints"
        if not all(met):
            reason += f"; the first unmet is {constraints[met.index(False)]}"
        value = sum(met) / len(met) if self.partial else all(met)
        return Score(value=value, reason=reason, details={"met": met})


def _function(call: str | Callable[..., Any]) -> Callable[..., Any]:
    return import_object(call) if isinstance(call, str) else call


def _unwrapped(reply: str) -> str:
    """Answer tags around the whole reply are the trainer's protocol, and no part of it."""
    if reply.startswith("<answer>") and reply.endswith("</answer>"):
        return reply.removeprefix("<answer>").removesuffix("</answer>").strip()
    return reply


def _loose_forms(reply: str) -> list[str]:
    lines = reply.split("\n")
    cuts = ["\n".join(kept).strip() for kept in (lines, lines[1:], lines[:-1], lines[1:-1])]
    return list(dict.fromkeys([*cuts, *(cut.replace("*", "") for cut in cuts)]))
