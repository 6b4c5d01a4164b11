"""What calibration gave, and how it does on questions that it has not seen."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from .._support.atomic import write_atomically
from ..benchmarks.gold.records import Gold
from ..benchmarks.scoring.entries import Entry
from ..benchmarks.scoring.figures import calibration_figures
from ..benchmarks.scoring.items import Items, Verdicts
from ..benchmarks.scoring.resample import Bootstrap
from ..benchmarks.scoring.result import BenchResult
from ..judge.spec import SPEC_VERSION
from ..parsers import DataError
from .calibrated import Calibrated
from .fitting.fit import Fit

VERSION = 1
_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99)


class Calibration:
    """What `calibrate` fitted. `as_json()` has every figure, and `str()` sums them up.

    >>> from fairturn.calibration import calibrate
    >>> calibrate("gold.jsonl", "answer").judge.run(rollouts)  # doctest: +SKIP
    """

    def __init__(
        self, judge: Calibrated, fit: Fit, test: tuple[Gold, Entry] | None, by_teacher: bool
    ) -> None:
        self.judge, self._fit, self._test = judge, fit, test
        self._word = "disagreement" if by_teacher else "error"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the spec, as YAML, or as JSON if the name ends so."""
        spec = self.judge.model_dump(mode="json", exclude_defaults=True)
        inner, home = spec["judge"], Path(path).resolve().parent
        if inner["type"] == "reward_model" and Path(inner["model"]).is_relative_to(home):
            inner["model"] = f"./{Path(inner['model']).relative_to(home)}"  # They move together.
        is_json = Path(path).suffix.lower() == ".json"
        text = json.dumps({"version": SPEC_VERSION} | spec) if is_json else as_yaml(spec)
        write_atomically(Path(path), text)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """An HTML page on the test questions, with the reliability diagram before and after."""
        if self._test is None:
            raise DataError("there is nothing to report: no question falls in the test part")
        gold, raw = self._test
        plain = self.judge.model_copy(update={"low": 0.5, "high": 0.5, "probabilities": True})
        after = [[plain.adjusted(score) for score in case] for case in raw.scores]
        entries = [replace(raw, name="before"), replace(raw, name="after", scores=after)]
        BenchResult(gold, entries, 0).write_report(path)

    def as_json(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "method": self.judge.curve.method,
            "cross_validated_brier": self._fit.brier,
            "low": self.judge.low,
            "high": self.judge.high,
            "questions": self._fit.questions,
            "test": self._test and self._tested(*self._test),
        }

    def __str__(self) -> str:
        found, judge = self.as_json(), self.judge
        lines = [
            f"Fitted a curve ({found['method']}) on {found['questions']['curve']:,} questions."
        ]
        if count := found["questions"]["thresholds"]:
            band = f"is undecided from {judge.low:.3f} to {judge.high:.3f}"
            need = band if judge.low < judge.high else "meets the bound without abstaining"
            lines.append(f"By a test on {count:,} of them, it {need}.")
        if not (test := found["test"]):
            return "\n".join([*lines, "No question falls in the test part, so nothing was tested."])
        before, after = (test[when]["calibration_error"]["value"] for when in ("before", "after"))
        lines.append(
            f"On {test['questions']:,} test questions, calibration error went from {before:.3f} "
            f"to {after:.3f}."
        )
        lines.append(
            f"\n{'Threshold':>16}  {'Decided':>8}  {self._word.capitalize():>12}  False credit"
        )
        for name, row in [
            ("fitted", test["fitted"]),
            *((f"{r['high']:.2f}", r) for r in test["curve"]),
        ]:
            cells = (
                f"{row[k]['value']:.1%}" if row[k] else "-"
                for k in ("decided", self._word, "false_credit")
            )
            lines.append("{:>16}  {:>8}  {:>12}  {:>12}".format(name, *cells))
        return "\n".join(lines)

    def _tested(self, gold: Gold, raw: Entry) -> dict[str, Any]:
        items = Items(gold)
        verdicts, bootstrap = Verdicts(items, raw), Bootstrap(items.question, 0)
        scored = verdicts.scored
        probability, good = (
            np.array(list(map(self.judge.curve, verdicts.credit))),
            items.label >= 0.5,
        )

        def at(low: float, high: float) -> dict[str, Any]:
            credited = scored & (probability >= high)
            decided = credited | (scored & (probability <= low))
            return {
                "low": low,
                "high": high,
                "decided": bootstrap.share(decided, ~verdicts.skipped),
                self._word: bootstrap.share(credited != good, decided),
                "false_credit": bootstrap.share(credited, ~good & ~verdicts.skipped),
            }

        def quality(credit: Any) -> dict[str, Any]:
            return calibration_figures(bootstrap, credit, items.label, scored)

        return {
            "questions": bootstrap.count,
            "before": quality(verdicts.credit),
            "after": quality(probability),
            "fitted": at(self.judge.low, self.judge.high),
            "curve": [at(round(1 - level, 2), level) for level in _LEVELS],
        }


def as_yaml(spec: dict[str, Any]) -> str:
    versioned = {"version": SPEC_VERSION} | spec
    style = None if "curve" in spec else False  # A curve's points would take a line each.
    return yaml.safe_dump(versioned, sort_keys=False, default_flow_style=style)
