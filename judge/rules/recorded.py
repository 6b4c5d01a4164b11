"""Verdicts that the rows already hold."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field, FiniteFloat, ValidationError, field_validator

from ..._support.errors import suggest
from ...parsers import DataError, Rollout
from ...parsers.data.cells import structured
from ...parsers.data.labels import is_word, read_label
from ..score import Score
from .base import RuleJudge

ABSENT = object()
NO_VERDICT = Score.failed("it gave no verdict")

Scale = tuple[float, float]

_HOLDERS = ("meta", "extra_info", "metadata")
_DEEPEST = 6
_ROUNDED_TOTAL = 1.05


class Recorded(RuleJudge):
    """Gives each rollout the verdict that a person or another judge left in its row.

    >>> from fairturn.parsers import read_rollout
    >>> rows = [read_rollout("Hi", "Hello", meta={"stars": x}) for x in (4, [0, 0, 0, 0.5, 0.5])]
    >>> [score.value for score in Recorded(column="stars", scale=(1, 5)).run(rows)]
    [0.75, 0.875]
    """

    column: str = Field(min_length=1)
    """The column of the verdict, or its name in the row's `recorded` mapping. `a.b` means `b`
    inside `a`, up to six levels deep, and a name may have dots of its own.
    """
    scale: tuple[FiniteFloat, FiniteFloat] | None = None
    """The worst grade and the best. If unset, grades run from 0 to 1. A number outside the scale is
    an error in the row.
    """
    turns: bool = False
    """Whether the column lists a verdict for each turn, or for each step. For verdicts of 1, 0 and
    -1, also set `scale: [-1, 1]`.
    """
    optional: bool = False
    """Skip a row or a turn that has no verdict. Otherwise a null verdict is `failed`, and a row
    without the column is an error.
    """

    @field_validator("scale")
    @classmethod
    def _has_two_ends(cls, scale: Scale | None) -> Scale | None:
        if scale and scale[0] == scale[1]:
            raise ValueError("the worst grade and the best must differ")
        return scale

    @property
    def name(self) -> str:
        return self.column

    @property
    def scores_outcome(self) -> bool:
        return not self.turns

    @property
    def scores_turns(self) -> bool:
        return self.turns

    def check(self, rollout: Rollout) -> None:
        self._score(rollout)

    def _score(self, rollout: Rollout) -> Score:
        given = find_record(rollout.meta, self.column)
        if given is ABSENT and not self.optional:
            hint = suggest(self.column, record_names(rollout.meta))
            raise DataError(f"there is no recorded verdict {self.column!r}; {hint}")
        blank = Score.skipped("it has no verdict") if self.optional else NO_VERDICT
        try:
            if not self.turns:
                self._refuse_turns(given, rollout)
                return read_verdict(given, self.scale, blank)
            return Score.skipped(turns=self._turns(given, rollout, blank))
        except DataError as error:
            raise DataError(f"recorded judge {self.column!r}: {error}") from None

    def _refuse_turns(self, given: Any, rollout: Rollout) -> None:
        """[1, 0] may be the verdicts on two turns, or a certainty of the worse of two grades."""
        fits = isinstance(given, list) and len(given) == len(rollout.turns) and not self.scale
        if fits and all(one in (1, 0, -1, None) or is_word(one) for one in given):
            raise DataError(
                f"{given!r:.60} needs turns: true if these are verdicts on turns, or a scale if "
                "they are the probabilities of grades"
            )

    def _turns(self, given: Any, rollout: Rollout, blank: Score) -> list[Score]:
        count = len(rollout.turns)
        if not isinstance(given, list):
            if read_verdict(given, self.scale, blank) is blank:
                return [blank] * count
            raise DataError(f"verdicts on turns must be a list, got {given!r:.60}")
        if len(given) not in (count, sum(turn.step is not None for turn in rollout.turns) or count):
            raise DataError(f"it has {len(given)} verdicts for {count} turns")
        before_steps = [Score.skipped()] * (count - len(given))
        return before_steps + [read_verdict(structured(one), self.scale, blank) for one in given]


def find_record(meta: Mapping[str, Any], name: str) -> Any:
    """What a row holds under a name, or `ABSENT`."""
    # A file's reader has merged its `meta` column with the others.
    names = dict.fromkeys((name, name.removeprefix("meta.")))
    found = (_nested(place, one, _DEEPEST) for one in names for place in _places(meta))
    return next((value for value in found if value is not ABSENT), ABSENT)


def record_names(meta: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(name for place in _places(meta) for name in dotted_names(place)))


def dotted_names(place: Mapping[str, Any], depth: int = _DEEPEST) -> Iterator[str]:
    for key, value in place.items():
        yield str(key)
        if depth > 1 and isinstance(inner := structured(value), Mapping):
            yield from (f"{key}.{name}" for name in dotted_names(inner, depth - 1))


def _places(meta: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for holder in (meta, *(meta.get(name) for name in _HOLDERS)):
        if isinstance(holder := structured(holder), Mapping):
            if isinstance(recorded := structured(holder.get("recorded")), Mapping):
                yield recorded
            yield holder


def _nested(place: Mapping[str, Any], name: str, depth: int) -> Any:
    """A key may hold dots itself, as a model's name does."""
    if name in place:
        value = structured(place[name])
        return list(value) if isinstance(value, tuple) else value
    for key in place if depth > 1 else ():
        if name.startswith(f"{key}.") and isinstance(inner := structured(place[key]), Mapping):
            found = _nested(inner, name.removeprefix(f"{key}."), depth - 1)
            if found is not ABSENT:
                return found
    return ABSENT


def read_verdict(given: Any, scale: Scale | None = None, blank: Score = NO_VERDICT) -> Score:
    """A word, a grade, the probabilities of the grades, or a score from a reward log."""
    if isinstance(given, Mapping):
        return _logged(given)
    if isinstance(given, list):
        return _expected(given, scale) if given else blank
    if isinstance(given, str) and given.strip().casefold() == "neutral":
        return Score(value=0.5)
    if given is ABSENT or (value := read_label(given)) is None:
        return blank
    worst, best = (0, 1) if scale is None or is_word(given) else scale
    if not 0 <= (share := (value - worst) / (best - worst)) <= 1:
        remedy = "" if scale else ": give {type: recorded, column: NAME, scale: [WORST, BEST]}"
        raise DataError(f"its verdict {value:g} is not from {worst:g} to {best:g}{remedy}")
    return Score(value=abs(share))  # A falling scale gives -0.0.


def _logged(given: Mapping[str, Any]) -> Score:
    if "status" not in given:
        inner = ", ".join(map(str, given))
        raise DataError(f"it holds several values: add a dot and one of {inner!r:.200}")
    try:
        return Score(
            value=given.get("value"), status=given["status"], reason=given.get("reason") or ""
        )
    except ValidationError:
        raise DataError(f"{given!r:.60} is not a score") from None


def _expected(given: Sequence[Any], scale: Scale | None) -> Score:
    """The expected grade, from the probability of each, lowest grade first."""
    weights = [read_label(one) or 0.0 for one in given]
    if len(weights) < 2 or min(weights) < 0 or (total := sum(weights)) > _ROUNDED_TOTAL:
        raise DataError(
            f"{given!r:.60} is not the probabilities of grades; for turns, set turns: true"
        )
    if scale and len(weights) != abs(scale[1] - scale[0]) + 1:
        raise DataError(
            f"it has {len(weights)} probabilities for the grades {scale[0]:g} to {scale[1]:g}: "
            "state the whole scale, which in a benchmark is the label range"
        )
    if not total:
        return Score.undecided("it gave no grade any probability")
    if scale and scale[0] > scale[1]:
        weights.reverse()
    mean = sum(rank * weight for rank, weight in enumerate(weights)) / total
    return Score(value=min(mean / (len(weights) - 1), 1))
