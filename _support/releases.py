"""A trainer may have installed another release of a library than our extra asks for."""

import re
from importlib.metadata import version


def release(library: str) -> tuple[int, ...]:
    """The major and minor number of the one that is installed."""
    return tuple(map(int, re.findall(r"\d+", version(library))[:2]))
