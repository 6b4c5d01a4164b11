"""What the judges of tool turns count as an error, and the user's say in it."""

import re
from typing import Any

from pydantic import field_validator

from ...parsers import ToolCall, ToolResult
from ...parsers.tools.errors import is_error
from ...parsers.tools.purposes import Purpose
from .base import TurnRuleJudge
from .schemas.limits import LimitError, Reserve
from .schemas.patterns import search


class ToolResultJudge(TurnRuleJudge):
    """A judge of turns that must tell a tool's errors from its ordinary output."""

    error_patterns: tuple[str, ...] = ()
    """A regular expression, or a list of them, that marks a tool's result as an error.

    A match anywhere in the result counts, and overrules the environment's own flag.
    """
    ok_patterns: tuple[str, ...] = ()
    """A regular expression, or a list of them, that marks a tool's result as no error.

    A match overrules the built-in rules, but not `error_patterns` or the environment's flag. The
    empty pattern `""` turns the built-in rules off.
    """

    @field_validator("error_patterns", "ok_patterns", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("error_patterns", "ok_patterns")
    @classmethod
    def _compile(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns

    def _error_in(
        self, result: ToolResult, call: ToolCall, purpose: Purpose | None, reserve: Reserve
    ) -> str | None:
        """Why the result counts as an error, if it does. Raises `WorkerError`."""
        try:
            if any(search(pattern, result.text, reserve) for pattern in self.error_patterns):
                failed = True
            elif not result.error_guessed:
                failed = result.is_error
            elif any(search(pattern, result.text, reserve) for pattern in self.ok_patterns):
                failed = False
            else:
                failed = is_error(result.text, call, purpose)
        except LimitError as error:  # The policy can choose what a tool prints.
            return f"its result cannot be checked ({error})"
        return "it ended in an error" if failed else None
