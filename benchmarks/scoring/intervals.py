"""Which of a benchmark's intervals are shown to a reader. The JSON keeps them all."""

from typing import Any

_FEWEST_QUESTIONS = 6
"""Resamples of fewer are so alike that they give an interval that is far too narrow."""
_NO_WIDTH = 1e-5


def for_display(result: dict[str, Any]) -> dict[str, Any]:
    """The JSON without the intervals that would mislead, and with a `note` if that is all."""
    too_few = result["gold"]["questions"] < _FEWEST_QUESTIONS

    def shown(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(shown, value))
        if not isinstance(value, dict):
            return value
        if not isinstance(value.get("low"), int | float):
            return {key: shown(one) for key, one in value.items()}
        is_hidden = too_few or value["high"] - value["low"] < _NO_WIDTH
        return value | {"low": None, "high": None} if is_hidden else value

    note = f"No intervals are shown, as they need at least {_FEWEST_QUESTIONS} questions."
    return shown(result) | {"note": note if too_few else None}
