"""A benchmark's figures, as JSON and as a table."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from ..gold.records import Gold
from ..report.page import Place
from ..report.rows import Rows
from .baselines import MEDIAN, baselines
from .entries import Entry
from .figures import Measured
from .intervals import for_display
from .items import Items
from .recorded import vote
from .report_row import report_row
from .resample import Bootstrap, estimate, questions_needed
from .table import as_text

VERSION = 1
_FEWEST_DIFFERING = 6
"""A sign test cannot reach 5% with fewer."""
_VOTERS = 5
_MOST_COMPARED = 6
_MOST_SUBSETS = 50


class BenchResult:
    """What `bench` found. `as_json()` has every figure, and `str()` gives the table.

    >>> from fairturn.benchmarks import bench
    >>> bench("examples/rollouts.jsonl").as_json()["judges"][0]["false_credit"]["value"]
    0.0
    """

    def __init__(self, gold: Gold, entries: Sequence[Entry], seed: int) -> None:
        self._gold, self._items = gold, Items(gold)
        self._bootstrap = Bootstrap(self._items.question, seed)
        self._judges = [Measured(entry, self._items, self._bootstrap) for entry in entries]
        self._baselines = [Measured(one, self._items, self._bootstrap) for one in baselines(gold)]
        voters = sorted(
            (m for m in self._judges if m.entry.role == "recorded"), key=_accuracy, reverse=True
        )
        if gold.kind == "turns" and len(voters) > _VOTERS:
            voted = vote(f"vote of the best {_VOTERS}", [m.entry for m in voters[:_VOTERS]])
            self._judges.append(Measured(voted, self._items, self._bootstrap))
        self._subsets = self._items.largest_subsets(_MOST_SUBSETS)

    def as_json(self) -> dict[str, Any]:
        """Every figure, as `fairturn bench --json` prints them.

        `gold` describes the data, `judges` and `baselines` have an entry for each, and
        `differences` compares them. A figure such as `judges[0]["accuracy"]` has a `value`, and
        the `low` and `high` ends of its 95% interval. Shares are fractions, and a figure that does
        not apply is None.

        In `differences`, `rows` counts what both judges scored. A gap is not `clear` if its
        interval includes 0, or if the judges differ on under six questions. `more_labels` then
        estimates how many more labels would show a gap of that size four times in five. Up to six
        judges are compared with each other, and each with the best baseline.

        If the judges skipped different rows, `shared` has every accuracy on the rows that all of
        them scored. With graded labels, `grade_differences` has the paired gaps in `mean_error`
        and `pearson`. `gold["hard"]` counts any rows that were left out for being picked as hard.
        """
        return self._json

    def __str__(self) -> str:
        return as_text(self.as_json())

    def write_report(self, path: Place) -> None:
        """Write the figures and the rollouts as one HTML page that works offline.

        Args:
            path: The file to write. Its name must end in `.html` or `.htm`.
        """
        rows, cases, judges = Rows(), self._gold.cases, self._judges
        errors = [
            np.bincount(self._items.case, (1 - m.right) * m.weight, len(cases)) for m in judges
        ]
        for index, case in enumerate(cases):
            scores = {m.entry.name: m.entry.scores[index] for m in judges}
            wrong = [m.entry.name for m, own in zip(judges, errors, strict=True) if own[index]]
            rows.add(*report_row(case, scores, wrong, self._gold.kind == "pairs"))
        summary = for_display(self._json) | ({"selected": True} if self._gold.is_selected else {})
        rows.write(path, "bench", self._gold.name, summary)

    @cached_property
    def _json(self) -> dict[str, Any]:
        gold, judges, baselines = self._gold, self._judges, self._baselines
        # Those that were run come first, and of many recorded ones only the best are compared.
        compared = sorted(judges, key=lambda m: (m.entry.role != "judge", -_accuracy(m)))[
            :_MOST_COMPARED
        ]
        pairs = [
            *combinations(compared, 2),
            *((m, max(baselines, key=_accuracy)) for m in compared),
        ]
        return {
            "version": VERSION,
            "gold": {
                "name": gold.name,
                "kind": gold.kind,
                "rows": len(gold.cases),
                "questions": self._bootstrap.count,
                "label_range": gold.score_range and list(gold.score_range),
                "unlabelled": gold.unlabelled,
                "bad_rows": list(gold.bad_rows),
                "credit": gold.credit,
                **({"hard": gold.hard} if gold.hard else {}),
            },
            "judges": list(map(self._describe, judges)),
            "baselines": list(map(self._describe, baselines)),
            "differences": [found for pair in pairs if (found := self._difference(*pair))],
            **self._shared(),
            **({"grade_differences": self._grade_gaps(compared)} if gold.kind == "scores" else {}),
        }

    def _shared(self) -> dict[str, Any]:
        """If the judges skipped different rows or turns, their accuracy on what all scored."""
        masks = [m.counted for m in self._judges]
        shared = np.logical_and.reduce(masks)
        if all(np.array_equal(mask, shared) for mask in masks):
            return {}
        everyone = self._judges + self._baselines
        accuracy = {m.entry.name: m.shares(shared)["accuracy"] for m in everyone}
        return {"shared": {"rows": self._judges[0].shares(shared)["rows"], "accuracy": accuracy}}

    def _grade_gaps(self, compared: Sequence[Measured]) -> list[dict[str, Any]]:
        median = [m for m in self._baselines if m.entry.name == MEDIAN]
        return [
            {"first": a.entry.name, "second": b.entry.name, **a.grades.gaps(b.grades)}
            for a, b in combinations([*compared, *median], 2)
            if a.grades and b.grades and (a.counted & b.counted).any()
        ]

    def _describe(self, measured: Measured) -> dict[str, Any]:
        entry = measured.entry
        subsets = {name: measured.shares(within) for name, within in self._subsets.items()}
        if errors := measured.first_errors:
            for name, within in self._subsets.items():
                subsets[name]["first_error_f1"] = errors.f1(within)
        return {
            "name": entry.name,
            "role": entry.role,
            **measured.figures(),
            **entry.costs,
            "subsets": subsets,
        }

    def _difference(self, a: Measured, b: Measured) -> dict[str, Any] | None:
        """In accuracy, on the rows that both judged."""
        draws = self._bootstrap.mean(a.right - b.right, a.weight * b.counted)
        if (gap := estimate(draws)) is None:
            return None
        shared = a.counted & b.counted
        questions = self._bootstrap.questions_among(shared)
        # On a few questions every resample agrees, so enough of them must differ too.
        leads = np.bincount(self._items.question, (a.right - b.right) * a.weight * b.counted)
        is_clear = bool(
            (gap["low"] or 0) * (gap["high"] or 0) > 0
            and np.sum(np.abs(leads) > 1e-9) >= _FEWEST_DIFFERING
        )
        needed = None if is_clear else questions_needed(draws, questions)
        more = None if needed is None else max(needed - questions, _FEWEST_DIFFERING - questions, 1)
        per_question = float(np.sum(a.weight * b.counted)) / questions
        return {
            "first": a.entry.name,
            "second": b.entry.name,
            "accuracy": gap,
            "rows": round(float(np.sum(a.weight * b.counted))),
            "same_rows": bool(np.array_equal(a.counted, b.counted)),
            "clear": is_clear,
            "more_questions": more,
            "more_labels": None if more is None else round(more * per_question),
        }


def _accuracy(measured: Measured) -> float:
    return float(np.sum(measured.right * measured.weight) / max(np.sum(measured.weight), 1e-9))
