"""A list that keeps its items in a temporary file, so that a large benchmark fits in memory."""

import os
import pickle
import threading
import weakref
from array import array
from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

_T = TypeVar("_T")

MEMORY_BYTES = 2**22
"""A list that is smaller than this never touches the disk."""


class DiskList(Sequence[_T]):
    """Each read gives a new copy of the item. The file has no name, and goes with the list."""

    def __init__(self, items: Iterable[_T] = ()) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._starts, self._sizes = array("q"), array("q")
        self._unpicklable: list[_T] = []
        for item in items:
            self.append(item)

    def append(self, item: _T) -> None:
        self._starts.append(0)
        self._sizes.append(0)
        self[-1] = item

    def __setitem__(self, index: int, item: _T) -> None:
        try:
            content = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        except Exception:  # A user's judge may put any object in a score. It stays in memory.
            self._starts[index], self._sizes[index] = len(self._unpicklable), 0
            self._unpicklable.append(item)
            return
        with self._lock:
            self._starts[index] = self._file.seek(0, os.SEEK_END)
            self._sizes[index] = self._file.write(content)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        start, size = self._starts[index], self._sizes[index]
        if not size:
            return self._unpicklable[start]
        with self._lock:
            self._file.seek(start)
            content = self._file.read(size)
        return pickle.loads(content)

    def __len__(self) -> int:
        return len(self._starts)

    def __reduce__(self) -> tuple[Any, ...]:
        return DiskList, (list(self),)
