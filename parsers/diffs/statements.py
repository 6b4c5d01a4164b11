"""The statements on one line of Python, and what they assign to."""

import re

STRING = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""")
TARGETS = re.compile(r"[\w.,\s]++|[(\[][\w.,\s]++[)\]]")
_STATEMENT = re.compile(rf"""(?:{STRING.pattern}|[^;"'])++""")
_BLOCK = re.compile(r"(?:(?:if|elif|while|with|except)\b[^:]*+|try|else|finally):\s*+")
_ASSIGNS = re.compile(r"(?<![=!<>+*/|&%^-])=(?!=)")


def statements(code: str) -> list[str]:
    return [one.strip() for one in _STATEMENT.findall(code)]


def bare(statement: str) -> str:
    """Without the text of its strings, or a leading `if ...:`."""
    statement = STRING.sub(lambda text: '""' if len(text[0]) == 2 else '"text"', statement)
    block = _BLOCK.match(statement)
    return statement[block.end() :] if block else statement


def assignment(statement: str) -> tuple[list[str], str]:
    """The dotted names that a bare statement assigns to, and the value.

    >>> assignment("a.b, c = d = dict(e=1)")
    (['a.b', 'c', 'd'], 'dict(e=1)')
    """
    pieces, names, count = _ASSIGNS.split(statement), [], 0
    for piece in pieces[:-1]:
        if not TARGETS.fullmatch(target := piece.partition(":")[0].strip()):
            break
        names += re.findall(r"[\w.]+", target)
        count += 1
    return names, "=".join(pieces[count:]).strip()
