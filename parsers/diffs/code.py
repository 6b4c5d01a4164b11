"""What a line of code is, from the line and its file's name alone.

No line is read in the light of another, so an added quote or bracket cannot disguise the rest.
"""

import re
from functools import cache
from posixpath import basename

from .records import UNNAMED

_MARKS = {
    ("#",): "py pyi pyx rb sh bash zsh pl r jl ex exs yml yaml toml cfg makefile dockerfile cmake",
    ("//", "/*"): "c h cc cpp cxx hpp cu cs java kt scala go rs swift dart js jsx mjs cjs ts tsx",
    ("/*",): "css",
    ("--", "/*"): "sql lua hs",
    ("<!--",): "html xml md",
    (): "txt rst json csv",
}
_MARKS_BY_SUFFIX = {suffix: marks for marks, names in _MARKS.items() for suffix in names.split()}
_INDENTED = frozenset("py pyi pyx yml yaml hs makefile".split()) | {UNNAMED}
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_TOKEN = re.compile(rf"{_STRING}|\w++|\S")
_DOCSTRING = re.compile(r"""[ru]?(?:\"{3}|'{3})""")
_BLOCK_COMMENT = re.compile(r"\*(?:/|$| [^=;]*+$)")
_MODIFIER = (
    r"(?:export|default|async|pub(?:\(\w++\))?|public|private|protected|internal|static|final"
    r"|abstract|inline|unsafe|local|override|suspend|data|extern)\s++"
)
_DEFINITION = re.compile(
    rf"(?:{_MODIFIER})*+(?:"
    r"(?:def|defp|class|function\*?|fn|fun|func(?: \([^)]*+\))?|sub|interface|trait|module)\s++"
    r"(?:self\.)?(\w++)\s*+(?:[(<\[{:]|$|extends|implements|do\b)"
    r"|(?:struct|enum|type)\s++(\w++)\s*+(?:[{<=]|struct|interface|$)"
    r"|(?:(?:const|let|var)\s++)?(\w++)\s*+=\s*+(?:async\s++)?"
    r"(?:lambda\b|function\b|(?:\([^)]*+\)|\w++)\s*+=>))"
)
_C_FUNCTION = re.compile(
    r"(?!(?:return|else|new|throw|await|if|for|while|switch|catch|case|go|defer|match|try)\b)"
    r"(?:[\w:<>\[\],]++[\s*&]++){0,6}([\w:]++)\([^;()]*+\)[\w\s,]*+\{"
)


def _suffix(path: str) -> str:
    return basename(path).rpartition(".")[2].lower()


@cache
def _comment_scanner(marks: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"{_STRING}|(?<!\S)({'|'.join(map(re.escape, marks))})(?![!\[])")


class Language:
    """The syntax that a path suggests. An unknown one takes the commonest comment marks."""

    def __init__(self, path: str) -> None:
        self._marks = _MARKS_BY_SUFFIX.get(_suffix(path), ("#", "//", "/*"))
        self._indented = _suffix(path) in _INDENTED

    def split(self, line: str) -> tuple[str, str]:
        """The line's code and its comment."""
        text = line.strip()
        if not self._marks:
            return line, ""
        if _DOCSTRING.match(text) or ("/*" in self._marks and _BLOCK_COMMENT.match(text)):
            return "", text
        for found in _comment_scanner(self._marks).finditer(line):
            if found[1]:
                return line[: found.start()], line[found.start() :].strip()
        return line, ""

    def essence(self, line: str) -> str:
        """The line without the spacing and the style of quotes, which mean nothing."""
        tokens = " ".join(_TOKEN.findall(line.strip())).replace("'", '"')
        indent = line[: len(line) - len(line.lstrip())] if self._indented and tokens else ""
        return indent + tokens

    def defined_name(self, code: str) -> str | None:
        """The function or type that the code starts to define."""
        if not self._marks:
            return None
        found = _DEFINITION.match(code.strip())
        if not found and "//" in self._marks:
            found = _C_FUNCTION.match(code.strip())
        return next(filter(None, found.groups())) if found else None
