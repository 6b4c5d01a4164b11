"""Times of day, which look like ratios but do not scale."""

import re

from ..markup import unwrap

_TIME = re.compile(
    r"(?:at )?(\d{1,2})(?: ?: ?([0-5]\d)(?::([0-5]\d))?)? ?(?:([ap])\.? ?m\.?|(o'clock))?", re.I
)
_NAMED = {"noon": "12 pm", "midday": "12 pm", "midnight": "12 am"}


def same_time(want: str, got: str, prompt: str) -> bool | None:
    """None unless both are times of day."""
    if "ratio" in prompt.lower() or not (wanted := _read(want)) or not (given := _read(got)):
        return None
    if wanted[1] and given[1]:
        return wanted[0] == given[0]
    return wanted[0] % 43_200 == given[0] % 43_200


def is_time(text: str) -> bool:
    return _read(text) is not None


def _read(text: str) -> tuple[int, bool] | None:
    """Seconds since midnight, and whether it says which half of the day it is in."""
    text = unwrap(text).replace("{:}", ":").replace("  ", " ") if len(text) < 40 else ""
    found = _TIME.fullmatch(_NAMED.get(text.lower(), text))
    if not found or not any(found.groups()[1:]):  # A number alone is no time.
        return None
    if (hour := int(found[1])) > (12 if found[4] else 24):
        return None
    if found[4]:
        hour = hour % 12 + (12 if found[4].lower() == "p" else 0)
    seconds = hour % 24 * 3600 + int(found[2] or 0) * 60 + int(found[3] or 0)
    return seconds, bool(found[4]) or not 0 < hour <= 12
