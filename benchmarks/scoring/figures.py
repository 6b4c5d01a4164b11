"""Every figure of one entry. `docs/bench.md` defines them for users."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .agreement import auroc, f1, kappa
from .entries import Entry, pair_credit
from .first_error import FirstErrors
from .grades import CORRELATIONS, Grades
from .groups import length_sides, order_agreement, sign_flips
from .items import Flags, Floats, Items, Verdicts
from .resample import SLOW_RESAMPLES, Bootstrap, Estimate, estimate

Figures = dict[str, Estimate | None]

_BINS = 10
_FAILED = -1.0


class Measured:
    """An entry against the gold. A failed verdict is never right, and a skipped one is left out."""

    def __init__(self, entry: Entry, items: Items, bootstrap: Bootstrap) -> None:
        self.entry, self._items, self._bootstrap = entry, items, bootstrap
        self._verdicts = verdicts = Verdicts(items, entry)
        self._kind = items.gold.kind
        self._three_way = self._kind == "turns" and bool((items.label == 0.5).any())
        self._truth = self._classes(items.label)
        self._said = np.where(verdicts.failed, _FAILED, self._classes(verdicts.credit))
        self.counted: Flags = ~verdicts.skipped
        self.right: NDArray[Any] = (self._said == self._truth).astype(np.int8)
        self.weight: NDArray[Any] = self.counted.astype(np.int8)
        """Each item's part in the accuracy. A pair counts once, however many responses it has."""
        if self._kind == "pairs":
            self.right = np.array([self._credit(i) for i in range(len(entry.scores))])[items.case]
            self.weight = self.weight / np.bincount(items.case)[items.case]
        self.first_errors: FirstErrors | None = None
        if items.are_steps:
            # A step that is judged partly right has no error.
            flagged = self.counted & (self._said == 0) & (verdicts.credit != 0.5)
            self.first_errors = FirstErrors(items, bootstrap, flagged, verdicts.failed)
        self.grades: Grades | None = None
        if self._kind == "scores":
            self.grades = Grades(items, bootstrap, self._graded, self.counted, verdicts.failed)

    @property
    def _graded(self) -> Floats:
        """For the figures on scores, a failure is as wrong as can be."""
        return np.where(self._verdicts.failed, 1 - self._truth.round(), self._verdicts.credit)

    def _classes(self, values: Floats) -> NDArray[Any]:
        """0, 0.5 or 1, which half precision holds exactly."""
        if self._three_way:
            return np.select([values < 1 / 3, values > 2 / 3], [0.0, 1.0], 0.5).astype(np.half)
        return (values > 0.5 if self._kind == "turns" else values >= 0.5).astype(np.half)

    def _credit(self, case: int) -> float:
        if self.entry.orders and (orders := self.entry.orders[case]):
            return sum(orders) / 2
        return pair_credit(self.entry.scores[case], self._items.gold.cases[case].labels)

    def shares(self, within: Flags) -> dict[str, Any]:
        """The figures that are quick enough to give for each subset too."""
        counted, verdicts = self.counted & within, self._verdicts
        figures: dict[str, Any] = {
            "rows": round(float(np.sum(self.weight * within))),
            "accuracy": self._bootstrap.share(self.right, self.weight * within),
            "undecided": self._bootstrap.share(verdicts.undecided, counted),
            "failed": self._bootstrap.share(verdicts.failed, counted),
            "skipped": self._bootstrap.share(verdicts.skipped, within),
        }
        if self._kind == "pairs":
            return figures
        good, bad = counted & (self._truth == 1), counted & (self._truth == 0)
        figures |= {
            "balanced_accuracy": self._balanced(self._said == 1, self._said == 0, good, bad),
            "false_credit": self._bootstrap.share(self._said == 1, bad),
            "missed_credit": self._bootstrap.share(self._said != 1, good),
        }
        if self.grades:
            figures |= self.grades.errors(within)
        if self._three_way:
            lenient = self._balanced(self._said != 0, self._said == 0, good, bad)
            figures["balanced_accuracy_lenient"] = lenient
        return figures

    def _balanced(self, passes: Flags, stops: Flags, good: Flags, bad: Flags) -> Estimate | None:
        draws = (self._bootstrap.mean(passes, good) + self._bootstrap.mean(stops, bad)) / 2
        return estimate(draws, self._bootstrap.questions_among(good | bad))

    def figures(self) -> dict[str, Any]:
        items, verdicts = self._items, self._verdicts
        known = self.counted & ~verdicts.failed
        figures = self.shares(np.ones_like(self.counted)) | self._agreement()
        figures["order_agreement"] = self._bootstrap.share(*order_agreement(items, verdicts))
        figures["sign_flips"] = self._bootstrap.share(*sign_flips(items, verdicts))
        gaps = [
            self._bootstrap.mean(verdicts.credit, known & longer)
            - self._bootstrap.mean(verdicts.credit, known & shorter)
            for longer, shorter in length_sides(items, self._truth)
        ]
        gaps = [gap for gap in gaps if np.isfinite(gap[0])]
        figures["length_bias"] = estimate(np.mean(gaps, axis=0)) if gaps else None
        if self._kind == "pairs":
            return figures | self._position()
        if self.first_errors:
            figures |= self.first_errors.figures()
        return figures | calibration_figures(
            self._bootstrap, self._graded, items.label, self.counted
        )

    def _agreement(self) -> Figures:
        def statistic(function: Any, a: Floats, b: Floats, among: Flags) -> Estimate | None:
            resamples = 0 if self.entry.role == "baseline" else SLOW_RESAMPLES
            return (
                estimate(self._bootstrap.statistic(function, a, b, among, resamples))
                if among.any()
                else None
            )

        truth, credit, counted = self._truth.astype(float), self._graded, self.counted
        figures = {"auroc": statistic(auroc, truth, credit, counted & (truth != 0.5))}
        if self._kind != "pairs":
            figures["f1"] = statistic(f1, truth == 1, self._said == 1, counted)  # pyright: ignore[reportArgumentType]
            figures["kappa"] = statistic(kappa, truth, self._said, counted)
        if self._kind == "scores":
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # A resample with one grade has no figure: NaN.
                for name, function in CORRELATIONS.items():
                    figures[name] = statistic(function, self._items.label, credit, counted)
        return figures

    def _position(self) -> Figures:
        """The `ranking` judge tries both orders itself, and reports their `disagreement`."""
        orders = self.entry.orders or [None] * len(self.entry.scores)
        first, last = np.fromiter((own or (np.nan, np.nan) for own in orders), "2f8")[
            self._items.case
        ].T
        scores = self._items.scores_of(self.entry) if self.entry.orders else ()
        inner = np.array([score.details.get("disagreement", 0) for score in scores] or 0, float)
        weight = self.weight * np.isfinite(first)
        first, last = np.nan_to_num(first), np.nan_to_num(last)
        return {
            "position_bias": self._bootstrap.share(np.maximum(np.abs(first - last), inner), weight),
            "right_in_both_orders": self._bootstrap.share(np.minimum(first, last) == 1, weight),
        }


def calibration_figures(
    bootstrap: Bootstrap, credit: Floats, label: Floats, counted: Flags
) -> dict[str, Any]:
    bins = np.minimum((credit * _BINS).astype(int), _BINS - 1)
    used = [counted & (bins == b) for b in np.unique(bins[counted])]
    gaps = sum(np.abs(bootstrap.total((credit - label) * own)) for own in used)
    with np.errstate(invalid="ignore", divide="ignore"):
        error = gaps / bootstrap.total(counted)
    return {
        "brier": estimate(bootstrap.mean((credit - label) ** 2, counted)),
        "calibration_error": estimate(error),
        "reliability": [
            {
                "score": float(credit[own].mean()),
                "label": float(label[own].mean()),
                "rows": int(own.sum()),
            }
            for own in used
        ],
    }
