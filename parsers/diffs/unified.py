"""Reads the diffs that policies write, in one pass.

Tools that apply patches forgive wrong counts, so a strict reader would miss changes that land.
Here the counts never end a hunk: they only settle lines that could be read in two ways.
"""

import posixpath
import re

from .records import UNNAMED, Event, FileChange, Line, Patch, UnreadablePatchError

_TAGS = "patch|diff|answer|solution|code"
_OPENER = re.compile(rf"(?:<(?:{_TAGS})>\s*+)++|(?:`{{3,}}+|~{{3,}}+) ?(?:u?diff|patch)\b\s*+")
_CLOSER = re.compile(rf"```|~~~|</(?:{_TAGS})>|\*\*\* End Patch|-- $")
_HUNK = re.compile(r"@@+ ?-(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))?")
_INDENTED = re.compile(r"[ \t]++(?=diff --git |--- \S|@@ -\d)")
_ENVELOPE = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_FOREIGN = re.compile(r"\*{15}$|<{7} SEARCH|\d++(?:,\d++)?[acd]\d++(?:,\d++)?$")
_PROSE = re.compile(r"[-+] \S|-{3,}+\s*+$")
_EVENTS: dict[str, Event] = {
    "new file mode": "created",
    "copy from ": "created",
    "deleted file mode": "deleted",
    "rename from ": "renamed",
    "new mode ": "mode changed",
    "GIT binary patch": "binary",
    "Binary files ": "binary",
}
_NULL = "/dev/null"
_FAR = 10**10  # A hunk without line numbers is near nothing.


def read_diff(text: str) -> Patch:
    """Every change in every diff that the text holds: bare, fenced or tagged.

    >>> read_diff("--- a/x.py\\n+++ b/x.py\\n@@ -3 +3,9 @@\\n-old")["x.py"].lines
    [Line(added=False, text='old', at=3)]
    """
    return _Reader(text).read()


def _path(header: str) -> str:
    name = header.partition("\t")[0].strip().strip('"').replace("\\", "/")
    return posixpath.normpath(name[2:] if name[:2] in ("a/", "b/") else name)


class _Reader:
    def __init__(self, text: str) -> None:
        self.lines = [line.removesuffix("\r") for line in text.split("\n")]
        self.patch: Patch = {}
        self.file = self.patch[UNNAMED] = FileChange()
        self.is_diff = self.in_hunk = False
        self.indent = ""
        self.at = self.old_left = self.new_left = 0

    @property
    def expects_lines(self) -> bool:
        return self.old_left > 0 or self.new_left > 0

    def read(self) -> Patch:
        index = 0
        while index < len(self.lines):
            if not self.expects_lines and (indent := _INDENTED.match(self.lines[index])):
                self.indent = indent[0]
            line = self.line(index)
            if opener := _OPENER.match(line):
                self.is_diff = self.in_hunk = True
                line = line[opener.end() :]
            if used := self.names(line, self.line(index + 1), self.line(index + 2)):
                index += used
                continue
            if not self.header(line):
                self.body(line)
            index += 1
        return {p: f for p, f in self.patch.items() if self.is_diff and (f.lines or f.events)}

    def line(self, index: int) -> str:
        return self.lines[index].removeprefix(self.indent) if index < len(self.lines) else ""

    def open(self, path: str, old: str | None = None) -> None:
        self.file = self.patch.setdefault(path, FileChange())
        if old is not None and old != path:
            self.file.old_paths.add(old)
        self.is_diff = self.in_hunk = True
        self.old_left = self.new_left = 0
        self.at += _FAR

    def names(self, line: str, second: str, third: str) -> int:
        """Read the `---` and `+++` lines, if that is what they are. Says how many there were."""
        if line.startswith("--- ") and second.startswith("+++ "):
            old, new = _path(line[4:]), _path(second[4:])
            # Removing "-- a" and adding "++ b" looks the same.
            fits = self.old_left == self.new_left == 1 or not third.startswith("@@")
            if self.expects_lines and fits and old != new and _NULL not in (old, new):
                return 0
            self.open(old if new == _NULL else new, None if old == _NULL else old)
            if _NULL in (old, new):
                self.file.events.add("created" if old == _NULL else "deleted")
            return 2
        alone = line.startswith(("--- ", "+++ ")) and second.startswith("@@")
        if alone and not self.expects_lines:
            self.open(_path(line[4:]))
            return 1
        return 0

    def header(self, line: str) -> bool:
        if line.startswith("@@"):
            self.is_diff = self.in_hunk = True
            hunk = _HUNK.match(line)
            self.at = int(hunk[1]) if hunk else self.at + _FAR
            self.old_left = int(hunk[2] or 1) if hunk else 0
            self.new_left = int(hunk[3] or 1) if hunk else 0
            if heading := line.lstrip("@").split("@@", 1)[-1][1:]:
                self.file.kept.append(Line(False, heading, self.at - 1))
            if hunk and hunk[1] == hunk[2] == "0":
                self.file.events.add("created")
        elif line.startswith("diff --git "):
            both = line[11:].replace('"', "")
            old, _, new = both.rpartition(" b/" if " b/" in both else " ")
            self.open(_path(f"b/{new}"), _path(old) if old else None)
            self.in_hunk = False
        elif envelope := _ENVELOPE.match(line):
            if envelope[1] != "Move to":
                self.open(_path(envelope[2]))
            events: dict[str, Event] = {"A": "created", "D": "deleted", "M": "renamed"}
            if event := events.get(envelope[1][0]):
                self.file.events.add(event)
        elif start := next(filter(line.startswith, _EVENTS), None):
            self.file.events.add(_EVENTS[start])
        elif _FOREIGN.match(line):
            raise UnreadablePatchError(f"it is not a unified diff at {line[:40]!r}")
        else:
            return False
        return True

    def body(self, line: str) -> None:
        if _CLOSER.match(line) and not (line == "-- " and self.expects_lines):
            self.in_hunk = False
        elif line.startswith(("+", "-")):
            if self.in_hunk or self.expects_lines or not _PROSE.match(line):
                self.change(line[0] == "+", line[1:])
        elif line.startswith("\\") or not self.in_hunk:
            pass
        elif "created" in self.file.events and line.strip():
            self.change(True, line)  # A new file has no context: the plus was left out.
        elif line[:1].strip() and not self.expects_lines:
            self.in_hunk = False
        else:
            self.file.kept.append(Line(False, line.removeprefix(" "), self.at))
            self.at += 1
            self.old_left -= 1
            self.new_left -= 1

    def change(self, added: bool, text: str) -> None:
        text = text.removesuffix("</patch>").removesuffix("</diff>").removesuffix("</answer>")
        self.file.lines.append(Line(added, text, self.at))
        self.new_left -= added
        self.old_left -= not added
        self.at += not added
