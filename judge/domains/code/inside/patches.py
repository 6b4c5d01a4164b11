"""Patches that the tests make in their own process, repeated in the program's."""

from __future__ import annotations

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

_ABSENT = object()


def _place(target: str) -> tuple[dict[str, Any], str]:
    module, _, name = target.rpartition(".")
    return vars(sys.modules.get(module) or import_module(module)), name


class Patches:
    """Watches, or replaces, members of modules. A target is spelt as in `time.sleep`."""

    def __init__(self) -> None:
        self._originals: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}

    def watch(self, targets: list[str]) -> None:
        for target in targets:
            with suppress(ImportError):
                members, name = _place(target)
                self._originals[target] = self._sent[target] = members.get(name, _ABSENT)

    def changes(self) -> dict[str, tuple[Any, ...]]:
        """Each new value in a tuple, which is empty where a patch has ended."""
        found = {}
        for target, original in self._originals.items():
            members, name = _place(target)
            if (value := members.get(name, _ABSENT)) is not self._sent[target]:
                self._sent[target] = value
                found[target] = () if value is original else (value,)
        return found

    def apply(self, changes: dict[str, tuple[Any, ...]]) -> None:
        for target, change in changes.items():
            members, name = _place(target)
            original = self._originals.setdefault(target, members.get(name, _ABSENT))
            members[name] = change[0] if change else original
            if members[name] is _ABSENT:
                del members[name]
