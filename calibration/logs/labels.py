"""A cascade's log as rows to learn from, and rows to measure on."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...benchmarks.gold.records import Gold, Kind
from ...benchmarks.gold.split import place
from ...judge import Score
from ...parsers import DataError
from ..teacher import DataFile, labelled
from .sample import Row, latest_sample
from .verdicts import verdicts_in

NO_SAMPLE = (
    "The log has no random sample of its latest rows, or one of under 100 questions. The last "
    "judge's verdicts are mostly on rows that the old model was unsure of, so a curve, a bound or "
    "a figure from them does not hold for the run. Set spot_check on the cascade, such as 0.05, "
    "and let it run on, or measure on labels of your own (--gold for train)."
)
VERIFIER_ROWS = (
    "Under 100 of the log's latest questions got past the verifier, so the rows that it decided "
    "are counted too. A curve, a bound or a figure from them does not hold for a judge that stands "
    "behind the verifier. Let the run go on, or name the verifier with --after."
)
LARGER_SAMPLE = "A longer run, a higher spot_check or --latest 1 gives a larger sample"
_FEWEST_QUESTIONS = 100
_RULE_ROWS_ALWAYS_KEPT = 1000

_log = logging.getLogger("fairturn")


@dataclass(frozen=True, kw_only=True)
class CascadeLog:
    taught: Gold
    measured: Gold
    """The random sample, or for want of one, all that the teacher judged."""
    is_random: bool
    counts_verifier_rows: bool
    """Whether `measured` has rows that would never come to a model behind the verifier."""
    latest: Sequence[Row]
    """The rows that the sample was drawn from. Empty if old and new cannot be compared."""
    facts: dict[str, Any]


def cascade_log(
    file: DataFile,
    kind: Kind | None,
    latest: float | None,
    part: str | None,
    *,
    past_verifier: bool = False,
) -> CascadeLog | None:
    """None if the file is no log, or its judge holds no cascade that ends in a teacher.

    With `past_verifier`, the verifier's rows never fill up a small sample.
    """
    if latest is not None and not 0 < latest <= 1:
        raise DataError(f"latest is a share of the log, above 0 and at most 1; got {latest}")
    entries = file.log_entries() if file.is_log else []
    served = [(entry.judge,) if entry.judge else () for entry in entries]
    verdicts = verdicts_in(file.logged_scores(), served, part) if entries else None
    if verdicts is None:
        if latest or part:
            _log.warning("%s is no cascade's log, so --latest and --part do nothing.", file.name)
        return None
    whole = file.rows()
    if len(verdicts) != len(whole.cases):
        raise DataError(f"{file.name}: a row of the log has one score for several responses")
    rows = [
        Row(replace(case, place=entry.place), verdict, entry.time)
        for case, verdict, entry in zip(whole.cases, verdicts, entries, strict=True)
        if verdict and not entry.is_evaluation
    ]
    said = [row.verdict.by_teacher for row in rows if row.verdict.by_teacher]
    of_turns = kind == "turns" or (
        all(s.value is None for s in said) and any(s.turns for s in said)
    )

    def label(row: Row) -> Score | None:
        """A verifier's verdict is what the run paid by, so a spot check does not overrule it."""
        score = (
            row.verdict.by_teacher if of_turns else row.verdict.by_rule or row.verdict.by_teacher
        )
        parts = [] if score is None else score.turns if of_turns else [score]
        return score if any(one.value is not None for one in parts) else None

    def gold(some: Sequence[Row]) -> Gold:
        kept = [(row.case, score) for row in some if (score := label(row))]
        cases, scores = zip(*kept, strict=True)
        return labelled(replace(whole, cases=cases), scores, of_turns, quietly=True)

    ruled = [row for row in rows if row.verdict.by_rule and not of_turns]
    passed = [row for row in rows if of_turns or not row.verdict.by_rule]
    judged = [row for row in passed if label(row)]
    left_out = Counter(_why_not(row) for row in passed if not label(row))
    left_out["outside the cascade or for evaluation"] = len(verdicts) - len(rows)
    why = ", ".join(f"{count:,} {cause}" for cause, count in left_out.items() if count)
    if not judged and not ruled:
        raise DataError(
            f"{file.name}: the cascade's last judge scored no row ({why}). Set spot_check on the "
            "cascade, or give --teacher"
        )
    lessons, anchors = _distinct(judged), _distinct(ruled)
    # They are exact and free, but never come to the model, so they must not crowd out the others.
    anchors.sort(key=lambda row: place("verifier", repr(row.case.rollouts[0].turns)))
    del anchors[max(len(lessons), _RULE_ROWS_ALWAYS_KEPT) :]
    checks = sum(row.verdict.usage is None for row in lessons)
    _log.info(
        "%s",
        f"{file.name}: the labels are the last judge's verdicts on {len(lessons):,} different "
        f"rows, {checks:,} of them spot checks, and the verifier's on {len(anchors):,}."
        + f" Left out: {why}."
        * bool(why),
    )

    has_model = any(row.verdict.has_model for row in passed)
    # Only outcomes are spot-checked.
    recent, drawn = ([], []) if of_turns and has_model else latest_sample(passed, latest)
    sample = [row for row in drawn if label(row)]
    is_enough = len({row.case.question for row in sample}) >= _FEWEST_QUESTIONS
    if is_enough:
        since = (
            f"from step {min(r.time for r in recent):g} on" if file.has_steps() else "in the log"
        )
        message = "%s rows measure: a random sample of the last %s that got past the verifier, %s."
        _log.info(message, f"{len(sample):,}", f"{len(recent):,}", since)
    else:  # With no model in the cascade, the whole log is as good as a sample.
        sample = (judged or ruled) if has_model or past_verifier else [*judged, *ruled]
    counts_verifier_rows = not of_turns and any(row.verdict.by_rule for row in sample)
    is_random = is_enough or not (has_model or (past_verifier and counts_verifier_rows))
    facts = {
        "teacher_verdicts": len(lessons),
        "spot_checks": checks,
        "verifier_verdicts": len(anchors),
        "left_out": dict(+left_out),
        "random_sample": len(sample) if is_random else None,
    }
    return CascadeLog(
        taught=gold([*lessons, *anchors]),
        measured=gold(sample),
        is_random=is_random,
        counts_verifier_rows=counts_verifier_rows,
        latest=recent if is_enough and not of_turns else (),
        facts=facts,
    )


def _why_not(row: Row) -> str:
    if row.verdict.by_teacher:
        status = row.verdict.by_teacher.status
        return "with no scored turn" if status == "scored" else status
    return "that only the old model judged"


def _distinct(rows: Sequence[Row]) -> list[Row]:
    """A policy repeats itself. Of the copies of a rollout, the last is kept."""

    def content(row: Row) -> str:
        rollout = row.case.rollouts[0]
        return repr((row.case.question, rollout.references, rollout.turns))

    return list({content(row): row for row in rows}.values())
