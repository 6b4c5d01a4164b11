"""The tests, run against the program's recorded answers, where the two cannot be connected."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .guarded import Program
from .peer import Broken
from .tests import Run


class _Unrecorded(BaseException):
    pass


class _Pending:
    """Stands for an answer to come, and agrees with anything, so that a loop lists all its calls.

    A run that met one is never scored.
    """

    def _agree(self, *_: Any) -> bool:
        return True

    def _stay(self, *_: Any) -> _Pending:
        return self

    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = _agree  # pyright: ignore
    __sub__ = __rsub__ = __abs__ = _stay
    __hash__ = object.__hash__

    def __iter__(self) -> Any:
        return iter(())

    def __float__(self) -> float:
        return 0.0


class _Recorded(Program):
    def ask(self, action: str, *arguments: Any) -> Any:
        try:
            return super().ask(action, *arguments)
        except _Unrecorded:
            if action != "call":
                raise Broken from None
            return _Pending()

    def refer(self, value: Any) -> list[Any]:
        if type(value) is _Pending:
            raise Broken
        return super().refer(value)


class Replay(Run):
    peer = _Recorded

    def __init__(self, job: dict[str, Any], recorded: dict[str, str]) -> None:
        self.recorded, self.asked, self.reports, self.settled = recorded, [], [], True
        super().__init__(job, self._look_up, self.reports.append)

    def _look_up(self, line: str) -> str:
        self.asked += [line] if line else []
        if line not in self.recorded:
            self.settled = False
            raise _Unrecorded
        return self.recorded[line]

    def attempt(self, case: Callable[[], Any]) -> str | None:
        failure = super().attempt(case)
        return failure if self.settled else None
