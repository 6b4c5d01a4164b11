"""A different judge for each domain of a mixed data set."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from pydantic import Field, field_validator

from ..._support.errors import suggest
from ..._support.runtime import gather
from ...parsers import DataError, Rollout
from ...parsers.data.cells import spelt_list, structured
from ...parsers.data.columns import as_spelt
from ...parsers.rollouts.inputs import is_missing, plain
from ..base import Judge
from ..score import Score
from ..spec import Child
from .base import Combinator, combine, score_some, verdict_of

_DEFAULT = "default"
ROUTE = "route"
"""The key in `details` of the route that was taken."""


class Route(Combinator):
    """Picks the judge for each row by the value in one of its columns.

    >>> from fairturn.parsers import read_rollout
    >>> judge = Route(column="source", routes={"math": "answer"}, default="format")
    >>> judge.run([read_rollout("2+2?", "4", reference="4", meta={"source": "math"})])[0].value
    1.0
    """

    column: str = Field(min_length=1)
    """The column to route by, where `a.b` means `b` inside `a`. A row without the column is an
    error, even if there is a `default`.
    """
    routes: dict[str, Child] = Field(min_length=1)
    """A mapping from a value or pattern to its judge, or a list of `{match, judge}`.

    In a pattern, `*` stands for any text, and case matters. Exact names are tried first, and then
    the patterns in order. If the cell holds a list, the first route that names one of its items is
    taken, or else the first pattern that fits one.
    """
    default: Child | None = None
    """The judge for an empty cell or any other value. Without it, such a row is an error."""

    @field_validator("routes", mode="before")
    @classmethod
    def _keys_are_text(cls, routes: Any) -> Any:
        if isinstance(routes, Mapping):
            pairs = list(routes.items())
        elif isinstance(routes, list | tuple):
            if not all(isinstance(r, Mapping) and r.keys() == {"match", "judge"} for r in routes):
                raise ValueError("each item of a list needs match and judge, and nothing else")
            pairs = [(route["match"], route["judge"]) for route in routes]
        else:
            return routes
        found = {}
        for match, judge in pairs:
            values = match if isinstance(match, list | tuple) else [match]
            if not values or any(isinstance(value, Mapping | list) for value in values):
                raise ValueError(f"match takes a value or a list of values, got {match!r:.80}")
            for value in map(str, values):
                if value in found:
                    raise ValueError(f"{value!r} has two routes")
                found[value] = judge
        return found

    @property
    def children(self) -> Sequence[Judge]:
        return [*self.routes.values(), *([self.default] if self.default else [])]

    @property
    def needs_reference(self) -> bool:
        return all(child.needs_reference for child in self.children)

    def check(self, rollout: Rollout) -> None:
        self._judge(self._route(rollout)).check(rollout)

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        routes = [self._route(rollout) for rollout in rollouts]
        members: dict[str | None, list[int]] = {}
        for index, route in enumerate(routes):
            members.setdefault(route, []).append(index)
        results = await gather(score_some(self._judge(r), rollouts, members[r]) for r in members)
        scores = dict(zip(members, results, strict=True))
        named = ((_DEFAULT if r is None else r, scores[r][i]) for i, r in enumerate(routes))
        return [combine({n: score}, _the_only_part, details={ROUTE: n}) for n, score in named]

    def _judge(self, route: str | None) -> Judge:
        judge = self.default if route is None else self.routes[route]
        assert judge is not None
        return judge

    def _route(self, rollout: Rollout) -> str | None:
        value = self._value(rollout)
        for key in _spellings(value):
            if key in self.routes:
                return key
        items = plain(spelt_list(value))
        items = items if isinstance(items, list | tuple) else [items]
        names = [name for item in items if not is_missing(item) for name in _spellings(item)]
        names = [name for name in names if name.strip()]  # A blank fits no pattern, as a null.
        for key in self.routes:
            if key in names:
                return key
        for key in self.routes:
            if "*" in key and any(_fits(name, key) for name in names):
                return key
        if self.default is None:
            problem = f"no route for {self.column} = {value!r:.80}"
            raise DataError(f"{problem}; {suggest(value, self.routes)}")
        return None

    def _value(self, rollout: Rollout) -> Any:
        value: Any = rollout.meta
        if self.column in ("group", "id") and self.column not in value:
            return getattr(rollout, self.column)
        # A missing column is an error even with a default: a typo would send every row there.
        is_plain = as_spelt(value, self.column) in value
        for name in [self.column] if is_plain else self.column.split("."):
            if (value := structured(value)) is None:
                break
            name = as_spelt(value, name) if isinstance(value, Mapping) else name
            if not isinstance(value, Mapping) or name not in value:
                known = map(str, value) if isinstance(value, Mapping) else ()
                raise DataError(f"no column {self.column!r} to route by; {suggest(name, known)}")
            value = value[name]
        return value


def _spellings(value: Any) -> list[str]:
    """Keys are text, and a table with gaps stores 2 as 2.0, and a typed cell may be padded."""
    if isinstance(value, bool):
        return [str(value), str(value).lower(), str(value).upper()]
    if isinstance(value, float) and value.is_integer():
        return [str(value), str(int(value))]
    return [] if value is None else [str(value), str(value).strip()]


def _fits(name: str, pattern: str) -> bool:
    """Only `*` is special, since names may hold brackets and question marks."""
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


def _the_only_part(parts: Mapping[str, Score]) -> Score:
    [(name, score)] = parts.items()
    return verdict_of(name, score)
