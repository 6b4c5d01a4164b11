"""The one program in a reply. It is chosen by its text, and never parsed outside the sandbox."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

from ....parsers.code_blocks import code_blocks
from .suite import Task

_SPELLINGS = {
    "python": "py python3 py3 python2",
    "cpp": "c++ cc cxx c",
    "java": "",
    "go": "golang",
    "rust": "rs",
    "nodejs": "javascript js node",
    "typescript": "ts",
    "csharp": "c# cs",
    "php": "",
    "ruby": "rb",
    "lua": "",
    "julia": "",
    "perl": "",
    "scala": "",
    "swift": "",
}
LANGUAGES = {s: name for name, others in _SPELLINGS.items() for s in (name, *others.split())}
"""SandboxFusion's name for each spelling."""
MOST_CHARS = 1_000_000
_READS = re.compile(r"\binput\s*+\(|\bstdin\b|\bopen\(0|\bread\(0|\bfileinput\b|\bcin\b|\bscanf\b")
_STATEMENT = re.compile(r"(?m)^[ \t]*+(?:return\b|def |print\()")
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*+")
_TOP_LEVEL = re.compile(r"\n(?=[\w@])")
_DEFINITION = re.compile(r"(?:async )?+(?:def|class) ++(\w++)|([A-Z][A-Z_\d]++) *+=(?!.*input)")
_MOST_BLOCKS = 20
_PRINTS = re.compile(r"\bprint|\bstdout\b|\bcout\b")


@dataclass(frozen=True, slots=True)
class Program:
    language: str
    readings: tuple[str, ...]
    """Its source, in each way that the reply can be read. The first that compiles runs."""

    def job(self, task: Task) -> dict[str, Any]:
        return {**vars(task), "opening": "", "readings": self.readings}


def program_in(text: str, task: Task, language: str | None) -> Program | None:
    """The last block that defines the most of what the task names, or else that reads input."""
    blocks = [block for block in code_blocks(text) if block.code.strip()]
    if blocks and not (blocks[0].closed or blocks[0].language):
        # The prompt opened the fence, and this one closes it.
        blocks = [] if _STATEMENT.search(text, 0, blocks[0].start) else blocks
    found = [(LANGUAGES.get(b.language) if b.language else "", b.code) for b in blocks]
    if not blocks:
        bare = text.rpartition("<answer>")[2].partition("</answer>")[0].partition("\n```")[0]
        found = [("", bare.strip("\n"))] if bare.strip() else []
    fitting = [
        (name, code)
        for name, code in reversed(found)
        if name == "" or (name is not None and language in (None, name))
    ]
    if not fitting:
        return None
    name, code = max(fitting, key=lambda one: (*_merits(one[1], task), bool(one[0])))
    if task.opening and not _defined(code, task)[0]:
        return Program("python", _continued(task.opening, code, is_fenced=bool(blocks)))
    if (name := name or language or "python") != "python":
        return Program(name, (code,))
    missing = _from_other_blocks(code, [other for _, other in fitting if other is not code], task)
    return Program(name, (missing + code, code) if missing else (code,))


def _from_other_blocks(code: str, others: list[str], task: Task) -> str:
    """The definitions and imports that it needs and lacks. The latest block comes first."""
    offered: dict[str, str] = {}
    for other in others[:_MOST_BLOCKS]:
        offered = _definitions(other) | offered
    if not offered:
        return ""
    own, needed = _definitions(code), {}
    words = [*task.wanted, *dict.fromkeys(_WORD.findall(code))]
    for word in words:  # It grows by what those definitions need.
        if word not in own and (text := offered.get(word)) and text not in needed:
            needed[text] = None
            words += _WORD.findall(text)
    return "".join(f"{text}\n" for text in dict.fromkeys(offered.values()) if text in needed)


def _definitions(code: str) -> dict[str, str]:
    """The text of each top-level function, class, constant and import, by the name that it sets."""
    found, decorators = {}, ""
    for text in _TOP_LEVEL.split(code):
        if match := _DEFINITION.match(text):
            found[match[1] or match[2]] = decorators + text
        elif text.startswith(("import ", "from ")):
            found |= dict.fromkeys(_WORD.findall(text.partition("import ")[2]), text)
        decorators = f"{decorators[-1000:]}{text}\n" if text.startswith("@") else ""
    return {name: text for name, text in found.items() if name != "as"}


def _merits(code: str, task: Task) -> tuple[int, ...]:
    if not task.wanted:
        return bool(_READS.search(code)), bool(_PRINTS.search(code))
    return (*_defined(code, task), bool(task.opening) and "return" in code)


def _defined(code: str, task: Task) -> tuple[int, int]:
    """How many of the wanted names it defines, and how many it assigns."""
    defined = re.findall(r"(?m)^[ \t]*+(?:async )?+(?:def|class) ++(\w++)", code)
    defined += re.findall(r"(?m)^(\w++) *+= *+lambda\b", code)
    assigned = re.findall(r"(?m)^(\w++) *+=", code)
    return len({*defined} & {*task.wanted}), len({*assigned} & {*task.wanted})


def _continued(opening: str, code: str, is_fenced: bool) -> tuple[str, ...]:
    """A fence's block has lost all its indentation, and a bare reply that of its first line."""
    *_, margin = re.findall(r"(?m)^([ \t]*+)def ", opening) or [""]
    margin += "    "
    ways = [textwrap.indent(code, margin), code if code[0] in " \t" else margin + code]
    return tuple(opening + way for way in (ways if is_fenced else ways[::-1]))
