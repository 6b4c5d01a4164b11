"""Small linear scans that the readers of answers and of rollouts share."""

import re

_SPACE = re.compile(r"\s*")


def skip(text: str, position: int, filler: re.Pattern[str] = _SPACE) -> int:
    """The position after any spaces, or other filler, that stand here."""
    return found.end() if (found := filler.match(text, position)) else position


def closing_brace(text: str, inside: int, braces: re.Pattern[str]) -> int | None:
    """Where the open brace closes. `braces` finds `{` and `}`, and any escapes to pass over."""
    depth = 1
    for brace in braces.finditer(text, inside):
        if brace[0] == "{":
            depth += 1
        elif brace[0] == "}" and not (depth := depth - 1):
            return brace.start()
    return None
