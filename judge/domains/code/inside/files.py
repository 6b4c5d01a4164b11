"""A folder of which the tests and the program each have a copy. It goes with every message."""

from __future__ import annotations

import json
import os
from itertools import count

from .peer import Exchange

_FOLDER = "shared-files"  # No module has such a name, so the tests cannot import from it.
_MARK = "/<shared-files>"
_open = open  # The tests may patch the built-in name.


def with_files(exchange: Exchange, side: str) -> Exchange:
    import tempfile

    os.makedirs(_FOLDER, exist_ok=True)
    os.chdir(_FOLDER)
    folder = tempfile.tempdir = os.getcwd()
    names = (f"{side}{number}" for number in count())  # A replay must meet the same names.
    tempfile._get_candidate_names = lambda: names  # pyright: ignore

    def wrapped(line: str) -> str:
        held = _contents(folder)
        heard = exchange(line and f"{line.replace(folder, _MARK)}\t{json.dumps(held)}")
        message, _, files = heard.partition("\t")
        try:
            _restore(folder, held, json.loads(files))
        except Exception:
            return heard and "garbled"
        return message.replace(_MARK, folder)

    return wrapped


def _contents(folder: str) -> dict[str, str | None]:
    """Each file's bytes as text, and None for a folder. Parents come first."""
    found: dict[str, str | None] = {}
    for parent, folders, files in os.walk(folder):
        for name in sorted(folders):
            found[os.path.relpath(f"{parent}/{name}", folder)] = None
        for name in sorted(files):
            with _open(f"{parent}/{name}", "rb") as file:
                found[os.path.relpath(file.name, folder)] = file.read().decode("latin-1")
    return found


def _restore(folder: str, held: dict[str, str | None], wanted: dict[str, str | None]) -> None:
    for name in reversed([name for name in held if name not in wanted]):
        (os.rmdir if held[name] is None else os.unlink)(f"{folder}/{name}")
    for name, text in wanted.items():
        if ".." in name.split("/"):
            raise ValueError("outside the folder")
        if text is None:
            os.makedirs(f"{folder}/{name}", exist_ok=True)
        elif held.get(name) != text:
            with _open(f"{folder}/{name}", "wb") as file:
                file.write(text.encode("latin-1"))
