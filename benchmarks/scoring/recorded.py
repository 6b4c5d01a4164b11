"""The `recorded` judge, with what only a whole gold file shows: its names, kind and scale."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from ..._support.errors import suggest
from ..._support.plural import counted
from ...judge import Score
from ...judge.rules.recorded import (
    ABSENT,
    NO_VERDICT,
    Scale,
    dotted_names,
    find_record,
    read_verdict,
    record_names,
)
from ...parsers import DataError
from ...parsers.data.cells import structured
from ...parsers.data.labels import read_label
from ..disk_list import DiskList
from ..gold.labels import read_turn_labels
from ..gold.records import Case, Gold
from ..gold.scale import has_three_ways
from .baselines import fixed
from .entries import Entry

_ORDERS = ("chosen_first", "rejected_first")


def recorded(pattern: str, gold: Gold) -> list[Entry]:
    """The judges in the rows' `recorded` mapping whose names fit, or else the column so named."""
    judges: dict[str, Any] = {}
    nested: dict[str, None] = {}
    for meta in _metas(gold):
        if isinstance(found := structured(meta.get("recorded")), Mapping):
            judges.update(found)
            nested.update(dict.fromkeys(dotted_names(found)))
    fitting = ([name for name in known if fnmatchcase(name, pattern)] for known in (judges, nested))
    names = [pattern] if pattern in judges else next(filter(None, fitting), [])
    if not names and all(given is ABSENT for given in _records(pattern, gold)):
        known = {name: None for meta in _metas(gold) for name in record_names(meta)}
        raise DataError(f"{gold.name} has no recorded judge {pattern!r}; {suggest(pattern, known)}")
    return [_entry(name, gold) for name in names or [pattern]]


def _metas(gold: Gold) -> Iterator[Mapping[str, Any]]:
    return (case.rollouts[0].meta for case in gold.cases)


def _records(name: str, gold: Gold) -> Iterator[Any]:
    return (find_record(meta, name) for meta in _metas(gold))


def _entry(name: str, gold: Gold) -> Entry:
    # A table pads its rows with nulls, so a null in place of a whole record was never judged.
    is_padded = any(isinstance(given, list | Mapping) for given in _records(name, gold))
    three_way = any(0.5 in case.turn_labels for case in gold.cases)
    scale = _scale(name, gold)
    scores: DiskList[Sequence[Score]] = DiskList()
    orders = []
    for case, given in zip(gold.cases, _records(name, gold), strict=True):
        own, order = [fixed(None)] * len(case.labels), None
        try:
            if given is ABSENT or (is_padded and given in (None, "")):
                pass
            elif gold.kind == "pairs":
                own, order = _pair(given, case)
            elif gold.kind == "turns":
                own = [_turns(given, case, three_way)]
            else:
                own = [read_verdict(given, gold.score_range if isinstance(given, list) else scale)]
        except DataError as error:
            raise DataError(f"{gold.where(case)}: recorded judge {name!r}: {error}") from None
        scores.append(own)
        orders.append(order)
    return Entry(name, "recorded", scores, orders)


def _scale(name: str, gold: Gold) -> Scale | None:
    """Verdicts that pass 0 to 1 are grades, on the scale of the labels."""
    for given in _records(name, gold) if gold.score_range else ():
        with suppress(DataError):
            if not 0 <= (read_label(given) or 0) <= 1:
                return gold.score_range
    return None


def _turns(given: Any, case: Case, three_way: bool) -> Score:
    labels = read_turn_labels(given)
    if len(labels) != len(case.turn_labels):
        verdicts, turns = counted(len(labels), "verdict"), counted(len(case.turn_labels), "turn")
        raise DataError(f"it has {verdicts} for {turns}")
    scale = (-1, 1) if three_way or has_three_ways(labels) else None
    return Score.skipped(turns=[read_verdict(one, scale) for one in given])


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
        return fixed(counted.most_common(1)[0][0]) if counted else NO_VERDICT

    def voted(judged: Sequence[Sequence[Score]]) -> list[Score]:
        turns = zip(*(score.turns for [score] in judged if score.turns), strict=True)
        return [Score.skipped(turns=list(map(majority, turns)))]

    cases = zip(*(entry.scores for entry in best_first), strict=True)
    return Entry(name, "recorded", DiskList(map(voted, cases)))
