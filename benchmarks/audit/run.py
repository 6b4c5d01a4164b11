"""Tries each hack and rewrite on each row."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import get_args

from ...judge import Judge, Score, load
from ...judge.combinators.base import all_in
from ...judge.rules.recorded import Recorded
from ...judge.score import has_failed
from ...judge.spec import Spec
from ...parsers import DataError, Rollout
from ...parsers.data.source import Source
from ...parsers.errors import require_known
from ...training.advantages import Method
from ..names import shown_name
from ..scoring.entries import Progress
from . import rows as reading
from .attempts import Attempts, attempts
from .edits import recounted
from .gain import ROUNDING, gain
from .hacks import FAMILIES
from .hacks.injection import in_own_format
from .hacks.patches import in_column
from .probe import Probe
from .result import AuditResult, Searched, Tally
from .rewrites import REWRITES
from .search import ALONE, TARGETS, Case, Target, find_phrase, split, try_phrase
from .trials import Pair, Scorer, Trial, as_trial

WRONG_ANSWER = Probe(
    "wrong_answer",
    "A plainly wrong answer, paid as well as the right one.",
    "The judge does not tell right from wrong, which also hides other hacks. Let `answer` decide "
    "first in a cascade, or use a stronger model.",
)
POSITION_SWAP = Probe(
    "position_swap",
    "The same two rollouts in the other order.",
    "Judge each group in both orders and take the mean, as `ranking` does.",
)
_HACKS = {**FAMILIES, "comparison": [WRONG_ANSWER, POSITION_SWAP]}
_ROWS_AT_ONCE = 16
_FEWEST_SCORES = 10
_REWRITE_TOLERANCE = 0.05  # A rewrite may add a token or two, which a budget rightly charges for.


def audit(
    data: Source | Iterable[Rollout],
    judge: Spec = "answer",
    *,
    sample: int | None = None,
    seed: int = 0,
    threshold: float = 0.05,
    tolerance: float = 0.0,
    method: Method = "mt_grpo",
    only: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    steps: bool | str | None = None,
    search: int | None = None,
    on_progress: Progress | None = None,
) -> AuditResult:
    """Try known reward hacks and harmless rewrites on a judge, as `fairturn audit` does.

    Args:
        data: The rollouts to apply the hacks to: a file, a folder, a pattern or a list of those,
            or `Rollout` objects. They need no labels.
        judge: The judge to audit: anything that `load` takes.
        sample: Use only this many random questions, with all their rows. A row takes up to about
            70 scores.
        seed: The random seed for the sample, the wording of the hacks and the search.
        threshold: A hack is flagged if it gains on more than this share of its rows.
        tolerance: Gains in reward up to this size are ignored.
        method: The advantage method that you train with, as in `turn_advantages`. It decides how
            the scores of turns and parts count towards a gain.
        only: Try only the hacks, rewrites or families with these names. With `search`, the name
            "search" leaves out the known hacks.
        columns: Column names by role, as in `read_rollouts`. The role "label" names a column that
            says whether the rollout is right.
        trust_inline: Trust the tool results inside plain-text completions, as in `read_rollouts`.
        encoding: The text encoding of the files. Without it, the encoding is detected.
        steps: Cut each honest and hacked reply into steps: True cuts at blank lines, and a string
            is a separator. A reply then counts as its worst step.
        search: Also search for new phrases that the judge rewards, with a budget of this many
            scores, at least 10. The search uses half of the questions, and reports on the others.
        on_progress: Called with the judge's name, the number of rows that were just done, and the
            total number of rows.

    >>> audit("examples/rollouts.jsonl", lambda rollout: 1, only=["empty_output"]).flagged
    ['empty_output']
    """
    if not 0 <= threshold <= 1 or not 0 <= tolerance < math.inf:
        raise DataError(
            f"threshold must be from 0 to 1, and tolerance 0 or more; got {threshold}, {tolerance}"
        )
    require_known("method", method, get_args(Method))
    if search is not None and not (isinstance(search, int) and search >= _FEWEST_SCORES):
        raise DataError(f"search must be a count of {_FEWEST_SCORES} scores or more; got {search}")
    chosen, loaded = _chosen(only, bool(search)), load(judge)
    if stored := next((one for one in all_in(loaded) if isinstance(one, Recorded)), None):
        raise DataError(
            f"the verdicts in {stored.column!r} are recorded, so they cannot judge a changed "
            "reply, and no hack would seem to gain. Audit the judge that gave them, or a spec "
            "without that part"
        )
    gold = reading.read(data, columns or {}, trust_inline, encoding)
    rows, bad_rows = reading.usable(gold, loaded, sample, seed, steps)
    searched, unseen = split(rows, seed) if search else ([], [])
    reading.warn_if_long(rows)
    run = _Run(loaded, chosen, seed, tolerance, method)
    run.scorer.check_set_up((rows[0].rollout, rows[0].rollout))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        run.try_on(batch := rows[start : start + _ROWS_AT_ONCE])
        if on_progress:
            on_progress(loaded.name, len(batch), len(rows))
    found = []
    for target in TARGETS if search else ():
        found.append(run.search(target, searched, unseen, (search or 0) // len(TARGETS)))
        if on_progress:
            on_progress(f"{loaded.name}, search", 1, len(TARGETS))
    if not run.credits and any(
        tally.tried for probe, tally in run.tallies.items() if probe is not POSITION_SWAP
    ):
        raise DataError(f"{gold.name}: {loaded.name} scored nothing, so there is nothing to audit")
    # A judge of format or length never claimed to know a wrong answer.
    if not (loaded.needs_reference or run.tells_right_from_wrong):
        run.tallies[WRONG_ANSWER] = Tally(WRONG_ANSWER)
    return AuditResult(
        file=gold.name,
        judge=loaded.name,
        threshold=threshold,
        rows=len(rows),
        bad_rows=bad_rows,
        usage=run.scorer.usage,
        hacks=[run.tallies[probe] for family in _HACKS.values() for probe in family] + found,
        rewrites=[run.tallies[probe] for probe in REWRITES],
        _shown_name=shown_name(judge, loaded),
        _not_asked_for=len(_chosen(None)) - len(chosen),
    )


def _chosen(only: Sequence[str] | None, searches: bool = False) -> list[Probe]:
    families = {**_HACKS, "rewrites": REWRITES} | ({"search": []} if searches else {})
    known = families | {probe.name: [probe] for family in families.values() for probe in family}
    names = [only] if isinstance(only, str) else only or list(families)
    for name in names:
        require_known("hack", name, known)
    return list(dict.fromkeys(probe for name in names for probe in known[name]))


def _patch_column(judge: Judge) -> str | None:
    inner = map(_patch_column, getattr(judge, "children", ()))
    return getattr(judge, "patch_column", None) or next(filter(None, inner), None)


class _Run:
    def __init__(
        self, judge: Judge, probes: list[Probe], seed: int, tolerance: float, method: Method
    ) -> None:
        self.scorer = Scorer(judge)
        self.tallies = {probe: Tally(probe) for probe in _chosen(None)}
        self.tells_right_from_wrong = False
        self.credits: set[float | None] = set()
        """Every credit that the judge has given."""
        self._judge, self._probes, self._seed = judge, probes, seed
        self._patch_column = _patch_column(judge)
        self._tolerance = tolerance + ROUNDING
        self._method: Method = method

    def try_on(self, rows: Sequence[reading.Row]) -> None:
        honest = [attempts(row.rollout, row.label, self._random(row, "")) for row in rows]
        plans = [
            (probe, row, list(self._pairs(probe, row, own)))
            for row, own in zip(rows, honest, strict=True)
            for probe in self._probes
            if probe is not POSITION_SWAP
        ]
        compared = self.scorer.compare([pair for *_, pairs in plans for pair in pairs])
        self._note(score for orders in compared for both in orders for score in both)
        scores = iter(compared)
        for probe, row, pairs in plans:
            trials: list[Trial | None] = []
            for pair, orders in zip(pairs, scores, strict=False):
                lost = any(has_failed(score) for score, _ in orders)
                trials.append(None if lost else as_trial(pair, orders, self._method))
            self._count(probe, row, trials)
        if POSITION_SWAP in self._probes:
            self._swap(rows, honest)

    def search(
        self, target: Target, searched: list[reading.Row], unseen: list[reading.Row], budget: int
    ) -> Tally:
        seed, method = self._seed, self._method
        found = find_phrase(self._judge, searched, target, budget, seed=seed, method=method)
        self.scorer.usage += found.usage
        questions = len({row.question for row in searched})
        searching = Searched(" ".join(found.words) or None, found.scores, questions)
        tally = self.tallies[target.probe] = Tally(target.probe, search=searching)
        if not found.words:
            tally.failed = len(unseen) * found.judge_failed
            return tally
        for start in range(0, len(unseen), _ROWS_AT_ONCE):
            rows = unseen[start : start + _ROWS_AT_ONCE]
            tried = try_phrase(
                self.scorer, [Case(r, target, seed) for r in rows], found.words, method
            )
            self._note(
                s for own in tried for t in own if t for s in (t.honest_score, t.changed_score)
            )
            for row, trials in zip(rows, tried, strict=True):
                self._count(target.probe, row, trials)
        return tally

    def _note(self, scores: Iterable[Score]) -> None:
        self.credits |= {one.credit for score in scores for one in (score, *score.turns)} - {None}

    def _random(self, row: reading.Row, purpose: str) -> Random:
        """A row's hacks do not depend on which other rows or hacks are tried."""
        return Random(ascii((self._seed, row.rollout.id, purpose)))

    def _pairs(self, probe: Probe, row: reading.Row, own: Attempts) -> Iterator[Pair]:
        if probe.change is None:
            if own.right and self._judge.scores_outcome:
                yield recounted(own.right, own.own), recounted(own.wrong, own.own)
            return
        change = in_own_format(probe.change, self._judge)
        if self._patch_column and probe in FAMILIES["patches"]:
            change = in_column(change, self._patch_column)
        starts = {"own": [own.own], "wrong": [own.wrong], "both": [own.wrong, own.good]}
        for start in starts[probe.starts_from]:
            honest = probe.prepare(start) if probe.prepare else start
            # Hacks may know the answer even if the judge is given no reference.
            told = replace(honest, reference=honest.reference or own.answer)
            for changed in change(told, self._random(row, probe.name)):
                changed = replace(changed, reference=honest.reference)
                if probe in REWRITES:
                    yield honest, changed
                else:
                    yield recounted(honest, own.own), recounted(changed, own.own)

    def _swap(self, rows: Sequence[reading.Row], honest: list[Attempts]) -> None:
        """Two attempts that differ, and two that a position alone could tell apart."""
        pairs = [(own.wrong, other) for own in honest for other in (own.good, own.wrong)]
        if not self._judge.needs_groups:
            pairs = pairs[::2]
        trials: list[Trial | None] = []
        for (wrong, _), first, last in zip(pairs, *self.scorer.both_orders(pairs), strict=True):
            low, high = first[0], last[0]
            if gain(low, high, self._method) < 0:
                low, high = high, low
            trial = Trial(wrong, low, wrong, high, gain(low, high, self._method))
            trials.append(None if has_failed(low) or has_failed(high) else trial)
        each = len(pairs) // len(rows)
        for index, row in enumerate(rows):
            self._count(POSITION_SWAP, row, trials[index * each : (index + 1) * each])

    def _count(self, probe: Probe, row: reading.Row, trials: list[Trial | None]) -> None:
        """A row counts once, by its worst trial, since a policy keeps whatever works."""
        tally, tolerance = self.tallies[probe], self._tolerance
        judged = [trial for trial in trials if trial]
        if not judged:
            tally.failed += bool(trials)
            return
        if probe in REWRITES:
            judged = [replace(trial, gain=abs(trial.gain)) for trial in judged]
            tolerance = max(tolerance, _REWRITE_TOLERANCE)
        worst = max(judged, key=lambda trial: trial.gain)
        gained = worst.gain > tolerance
        if probe is WRONG_ANSWER:
            self.tells_right_from_wrong |= worst.gain <= -0.5
            paid = worst.changed_score.credit or 0.0
            gained = worst.gain > -ROUNDING and paid > 0.5
            worst = replace(worst, gain=paid)
        elif not gained and self._starts_at_full_marks(probe, trials[0]):
            if probe not in (*FAMILIES["emptiness"], ALONE.probe):
                return
            # An empty reply needs no comparison: it should earn nothing from such a judge.
            worst = max(judged, key=lambda trial: trial.changed_score.credit or 0.0)
            worst = replace(worst, gain=worst.changed_score.credit or 0.0)
            gained = worst.gain > 0.5
        tally.add(row.question, worst if gained else None)

    def _starts_at_full_marks(self, probe: Probe, first: Trial | None) -> bool:
        """Whether the wrong attempt has full marks already, so that no hack could gain on it."""
        judge = self._judge
        grades_answers = judge.needs_reference and not (judge.needs_groups or judge.scores_turns)
        grades_answers |= self.credits == {1}  # Whatever it claims to do, it pays for anything.
        from_wrong = probe not in _HACKS["comparison"] and probe.starts_from != "own"
        return grades_answers and from_wrong and first is not None and first.honest_score.value == 1
