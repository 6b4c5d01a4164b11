"""The lines of a file after a patch, as far as they are known, each with what encloses it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .code import Language
from .records import FileChange, Line

_DEFINITION = re.compile(
    r"(?:async\s++)?(def|class|module|function)\s++(\w++)|()(test\w*+)\s*+\(\)\s*+\{"
)
_DEEPEST = 20
UNKNOWN = "?"


class Placed(NamedTuple):
    line: Line
    code: str
    """Without indentation or comment."""
    scope: tuple[str, ...]
    """The names of the definitions around it. `UNKNOWN` is one that the patch does not show."""
    in_function: bool
    defines: str | None


def outline(change: FileChange, language: Language) -> Iterator[Placed]:
    added = [line for line in change.lines if line.added]
    enclosing = [(0, UNKNOWN, False)]
    for line in sorted([*added, *change.kept], key=lambda line: (line.at, not line.added)):
        code = language.split(line.text)[0].rstrip()
        indent, code = len(code) - len(code.lstrip()), code.lstrip()
        if not code or code.startswith(")"):  # The end of a signature is not the end of its body.
            continue
        while enclosing and enclosing[-1][0] >= indent:
            enclosing.pop()
        found = _DEFINITION.match(code)
        name = found and (found[2] or found[4])
        scope = tuple(name for _, name, _ in enclosing)
        yield Placed(line, code, scope, bool(enclosing and enclosing[-1][2]), name)
        if found and name and len(enclosing) < _DEEPEST:
            enclosing.append((indent, name, found[1] not in ("class", "module")))
