"""Finds the cascade in a log's scores, and tells who decided each row."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ..._support.errors import suggest
from ...judge import Score
from ...judge.combinators.cascade import CASCADE, SPOT_CHECK, Role
from ...judge.combinators.route import ROUTE
from ...judge.combinators.weighted import WEIGHTS
from ...judge.score import Usage
from ...parsers import DataError

Names = tuple[str, ...]
"""The parts that lead from a row's score to one inside it."""

_LLM_NAME = re.compile(r"(llm|reference|rubric|ranking|turns)(_\d+)?")
_MODEL_NAME = re.compile(r"reward_model(_\d+)?")

_log = logging.getLogger("fairturn")


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """What a cascade did with one row. Its teacher is its last judge."""

    by_rule: Score | None
    """The score of a verifier that decided the row before any model saw it."""
    by_model: float | None
    """The value of a judge between the verifiers and the teacher. It is never a label."""
    by_teacher: Score | None
    """Its score, whether the row came to it or was spot-checked."""
    usage: Usage | None
    """The teacher's, if the row came to it."""
    has_model: bool
    """Whether any judge stands between the verifiers and the teacher."""
    rate: float | None
    draw: float | None
    """The row is spot-checked if this is under `rate`. Earlier releases logged neither."""


@dataclass(frozen=True, slots=True)
class _Found:
    names: Names
    aspect: Names
    """The same without routes, as each route judges the same thing on other rows."""
    score: Score


def verdicts_in(
    scores: Sequence[Score], served: Sequence[Names], part: str | None
) -> list[Verdict | None] | None:
    """One for each row, or None for a row that never came to the cascade. None if there is none.

    `served` has the name of each row's judge, in the log of a server, which may run several.
    """
    found = [list(_cascades(s, name, name)) for s, name in zip(scores, served, strict=True)]
    if part is not None:
        known = {name for own in found for one in own for name in one.names}
        if part not in known:
            raise DataError(f"the log has no cascade in a part {part!r}; {suggest(part, known)}")
        found = [[one for one in own if part in one.names] for own in found]
    guessed = _guessed_roles([one for own in found for one in own if not _note(one.score)])
    # A remote judge may run a reward model, which only its scores give away.
    hidden = {
        (one.names, name)
        for own in found
        for one in own
        for name, inner in one.score.parts.items()
        if name.startswith("remote") and _role_of(name, inner) == "model"
    }

    def roles(one: _Found) -> dict[str, Role]:
        if not (note := _note(one.score)):
            return guessed.get(one.names, {})
        stated: dict[str, Role] = {
            name: "model" if (one.names, name) in hidden else role
            for name, role in note.get("judges", ())
        }
        return stated if note.get(SPOT_CHECK) else _without_fallbacks(stated)

    taught = [[one for one in own if _ends_in_teacher(roles(one))] for own in found]
    counts = Counter(one.aspect for own in taught for one in own)
    if not counts:
        if any("model" in roles(one).values() for own in found for one in own):
            _log.warning(
                "The last judge that the log's cascade shows is a reward model, so that is the "
                "teacher, errors and all. To improve on it, end the cascade with an LLM judge and "
                "set spot_check, or give --teacher."
            )
        return None
    with_model = {one.aspect for own in taught for one in own if "model" in roles(one).values()}
    aspect = max(counts, key=lambda one: (one in with_model, counts[one]))
    if len(counts) > 1:
        listed = ", ".join("/".join(one) or "the outermost" for one in counts)
        message = "The log has several cascades (%s), and %s is used. Choose another with --part."
        _log.warning(message, listed, "/".join(aspect) or "the outermost")
    chosen = (next((one for one in own if one.aspect == aspect), None) for own in taught)
    return [one and _verdict(one.score, roles(one)) for one in chosen]


def _note(score: Score) -> dict[str, Any]:
    note = score.details.get(CASCADE)
    return note if isinstance(note, dict) else {}


def _cascades(score: Score, names: Names, aspect: Names) -> Iterator[_Found]:
    """Outermost first. Every other combinator leaves a mark of its own, and always has."""
    is_other = {WEIGHTS, ROUTE, "votes"} & score.details.keys() or "if" in score.parts
    # A panel that failed has no votes. Unlike a cascade, it asks on after a judge has decided.
    asks_on = any(one.status == "scored" for one in list(score.parts.values())[:-1])
    if _note(score) or (score.parts and not is_other and not (asks_on and score.value is None)):
        yield _Found(names, aspect, score)
    for name, inner in score.parts.items():
        step = () if ROUTE in score.details else (name,)
        yield from _cascades(inner, (*names, name), (*aspect, *step))


def _ends_in_teacher(roles: dict[str, Role]) -> bool:
    return len(roles) > 1 and list(roles.values())[-1] != "model"


def _without_fallbacks(roles: dict[str, Role]) -> dict[str, Role]:
    """A rule after the last LLM only fills its gaps, unless spot checks make it the authority."""
    kept = dict(roles)
    while "llm" in kept.values() and list(kept.values())[-1] == "rule":
        kept.popitem()
    return kept


def _guessed_roles(found: Sequence[_Found]) -> dict[Names, dict[str, Role]]:
    """For logs that do not list a cascade's judges. A row names only those that it came to."""
    roles: dict[Names, dict[str, Role]] = {}
    checked = {one.names for one in found if SPOT_CHECK in one.score.details}
    for one in sorted(found, key=lambda one: -len(one.score.parts)):
        own = roles.setdefault(one.names, {})
        for name, score in one.score.parts.items():
            if (role := _role_of(name, score)) == "model" or own.get(name, "rule") == "rule":
                own[name] = role
    for names, own in roles.items():
        # A run may have gained its model midway, so that some rows went straight to the LLM.
        if "model" in own.values() and (llms := [n for n in own if own[n] == "llm"]):
            own[llms[-1]] = own.pop(llms[-1])
        elif names in checked and list(own.values())[-1] == "model":
            own[SPOT_CHECK] = "llm"  # No row came to the last judge.
    return {
        names: own if names in checked else _without_fallbacks(own)
        for names, own in roles.items()
        if names in checked or set(own.values()) != {"rule"}
    }


def _role_of(name: str, score: Score) -> Role:
    inner = {_role_of(*one) for one in score.parts.items()}
    has_logit = any("logit" in one.details for one in (score, *score.turns))
    if _MODEL_NAME.fullmatch(name) or has_logit or "model" in inner:
        return "model"
    is_llm = _LLM_NAME.fullmatch(name) or score.usage.calls or score.usage.cache_hits
    return "llm" if is_llm or "llm" in inner else "rule"


def _verdict(score: Score, roles: dict[str, Role]) -> Verdict:
    *earlier, last = roles
    verifiers = list(takewhile(lambda name: roles[name] == "rule", earlier))
    name, first = next(
        ((n, p) for n, p in score.parts.items() if p.status == "scored"), (last, None)
    )
    asked, check = score.parts.get(last), score.details.get(SPOT_CHECK)
    return Verdict(
        by_rule=first if name in verifiers else None,
        by_model=first.value if first and name in earlier[len(verifiers) :] else None,
        by_teacher=asked or _spot_verdict(check),
        usage=asked and asked.usage,
        has_model=len(verifiers) < len(earlier),
        rate=_note(score).get(SPOT_CHECK),
        draw=_note(score).get("draw"),
    )


def _spot_verdict(check: Any) -> Score | None:
    value = check.get("value") if isinstance(check, dict) else None
    return Score(value=value) if isinstance(value, int | float) and 0 <= value <= 1 else None
