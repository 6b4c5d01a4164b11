"""The columns in which a row says how its reply is cut into steps."""

from collections.abc import Mapping
from typing import Any

from ..errors import DataError
from ..rollouts.inputs import is_missing, plain

CUT = "cut_into_steps"
"""True, false or a separator. With it, a logged row is cut the same again."""


def step_columns(steps: bool | str | None) -> dict[str, bool | str]:
    """What a caller's `steps` adds to every row."""
    if steps is None:
        return {}
    if not isinstance(steps, bool | str) or steps == "":
        raise DataError(
            f"steps must be true, false or a separator, got {steps!r:.60}. "
            "A row's own steps go in its 'steps' column"
        )
    return {CUT: steps}


def how_cut(values: Mapping[str, Any]) -> Any:
    """None if the row does not say. A table spells a flag as text."""
    if is_missing(how := plain(values.get(CUT))) or how == "":
        return None
    return {"true": True, "false": False}.get(how.lower(), how) if isinstance(how, str) else how
