"""A calibration on a cascade's log, which also says what the judge would save there."""

from functools import cached_property
from typing import Any

from ..result import Calibration
from .labels import CascadeLog
from .savings import savings, savings_text


class LogCalibration(Calibration):
    def __init__(self, *arguments: Any, log: CascadeLog) -> None:
        super().__init__(*arguments)
        self._log = log

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"log": self._log.facts, "savings": self._savings}

    def __str__(self) -> str:
        return super().__str__() + (f"\n\n{savings_text(self._savings)}" if self._savings else "")

    @cached_property
    def _savings(self) -> dict[str, Any] | None:
        if not self._test or not self._log.latest:
            return None
        gold, raw = self._test
        scores = [self.judge.adjusted(score) for [score] in raw.scores]
        return savings(self._log.latest, gold, {"this model": scores})
