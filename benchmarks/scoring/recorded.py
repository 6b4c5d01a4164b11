"""Verdicts that a file already holds, benchmarked like a judge's."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ..._support.errors import suggest
from ...judge import Score
from ...parsers import DataError
from ..disk_list import DiskList
from ..gold.labels import decoded, read_label, read_turn_labels
from ..gold.records import Case, Gold
from ..gold.scale import has_three_ways, turn_values
from .baselines import fixed
from .entries import Entry

PREFIX = "recorded:"
_ORDERS = ("chosen_first", "rejected_first")
_NO_VERDICT = Score.failed("it gave no verdict")
_ABSENT = object()


def recorded(pattern: str, gold: Gold) -> list[Entry]:
    """The judges in the rows' `recorded` mapping whose names fit, or else the column so named."""
    known: dict[str, Any] = {}
    columns: set[str] = set()
    for meta in _metas(gold):
        known.update(_mapping(meta))
        columns.update(meta)
    names = [name for name in known if name == pattern] or [
        n for n in known if fnmatchcase(n, pattern)
    ]
    if not names and pattern not in columns:
        raise DataError(
            f"{gold.name} has no recorded judge {pattern!r}; {suggest(pattern, [*known, *columns])}"
        )
    return [_entry(name, gold) for name in names or [pattern]]


def _metas(gold: Gold) -> Iterator[Mapping[str, Any]]:
    return (case.rollouts[0].meta for case in gold.cases)


def _mapping(meta: Mapping[str, Any]) -> Mapping[str, Any]:
    found = decoded(meta.get("recorded"))
    return found if isinstance(found, Mapping) else {}


def _records(name: str, gold: Gold) -> Iterator[Any]:
    return (decoded(_mapping(meta).get(name, meta.get(name, _ABSENT))) for meta in _metas(gold))


def _entry(name: str, gold: Gold) -> Entry:
    # A table pads its rows with nulls, so a null in place of a whole record was never judged.
    is_padded = any(isinstance(given, list | Mapping) for given in _records(name, gold))
    three_way = any(0.5 in case.turn_labels for case in gold.cases)
    scores: DiskList[Sequence[Score]] = DiskList()
    orders = []
    for case, given in zip(gold.cases, _records(name, gold), strict=True):
        own, order = [fixed(None)] * len(case.labels), None
        try:
            if given is _ABSENT or (is_padded and given in (None, "")):
                pass
            elif gold.kind == "pairs":
                own, order = _pair(given, case)
            else:
                own = [_turns(given, case, three_way) if gold.kind == "turns" else _outcome(given)]
        except DataError as error:
            raise DataError(f"{gold.where(case)}: recorded judge {name!r}: {error}") from None
        scores.append(own)
        orders.append(order)
    return Entry(name, "recorded", scores, orders)


def _outcome(given: Any) -> Score:
    if isinstance(given, Mapping) and "status" in given:  # As in a reward function's log.
        return Score(
            value=given.get("value"), status=given["status"], reason=given.get("reason") or ""
        )
    if (value := read_label(given)) is not None and not 0 <= value <= 1:
        raise DataError(f"its verdict {value:g} is not from 0 to 1")
    return _NO_VERDICT if value is None else fixed(value)


def _turns(given: Any, case: Case, three_way: bool) -> Score:
    labels = read_turn_labels(given)
    if len(labels) != len(case.turn_labels):
        raise DataError(f"it has {len(labels)} verdicts for {len(case.turn_labels)} turns")
    values = turn_values(labels, three_way or has_three_ways(labels))
    return Score.skipped(turns=[_NO_VERDICT if x is None else fixed(x) for x in values])


def _pair(given: Any, case: Case) -> tuple[list[Score], tuple[float, float] | None]:
    picks = [given.get(order) for order in _ORDERS] if isinstance(given, Mapping) else [given]
    if unknown := [pick for pick in picks if pick not in ("chosen", "rejected", None, "")]:
        raise DataError(f"its verdict {unknown[0]!r:.60} is not 'chosen', 'rejected' or null")
    shares = [picks.count("chosen" if label else "rejected") / len(picks) for label in case.labels]
    scores = (
        list(map(fixed, shares))
        if any(shares)
        else [Score.undecided("it chose neither")] * len(shares)
    )
    credits = [float(pick == "chosen") for pick in picks]
    return scores, (credits[0], credits[-1]) if len(picks) > 1 else None


def vote(name: str, best_first: Sequence[Entry]) -> Entry:
    """On turns. A tied vote goes to the better judge."""

    def majority(votes: Sequence[Score]) -> Score:
        counted = Counter(score.value for score in votes if score.value is not None)
        return fixed(counted.most_common(1)[0][0]) if counted else _NO_VERDICT

    def voted(judged: Sequence[Sequence[Score]]) -> list[Score]:
        turns = zip(*(score.turns for [score] in judged if score.turns), strict=True)
        return [Score.skipped(turns=list(map(majority, turns)))]

    cases = zip(*(entry.scores for entry in best_first), strict=True)
    return Entry(name, "recorded", DiskList(map(voted, cases)))
