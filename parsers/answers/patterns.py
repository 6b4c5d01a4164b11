"""Patterns that are compiled on first use, since most checks need few of them."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(re.Pattern, name):
            raise AttributeError(name)
        member = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, member)  # Later uses find it without this call.
        return member


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call its methods: the functions of `re` do not take it.

    >>> lazy("[0-9]+").findall("1 or 23")
    ['1', '23']
    """
    return cast(re.Pattern[str], _Lazy(source, flags))
