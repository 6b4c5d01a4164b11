"""Commands that only show files, and how their own failures differ from what they show."""

import re

from ..rollouts.records import ToolCall
from . import error_wordings as says
from .purposes import Purpose

_QUOTED = re.compile(r"""'[^']*+'|"[^"]*+"|\d?>&\d|\\.""")
_BETWEEN_COMMANDS = re.compile(r"[|;&\n(`]+")
_WORD = re.compile(r"""[^\s|;&<>()`'"‘’:]+""")
_SHOWING = re.compile(
    r"\s*+(?:$|git (?:grep|log|show|diff|blame)\b|(?:cd|z?cat|head|tail|less|more|nl|[efz]?grep|rg"
    r"|ag|sed|awk|cut|sort|uniq|wc|jq|type|Get-Content|journalctl|dmesg|open|view|ls|find|echo"
    r"|xargs grep)(?![^\s<>]))"
)
_PATTERN = re.compile(
    r"""\b(?:[efz]?grep|rg|ag)(?: ++-\S{1,40}+){0,8} ++("[^"]{0,200}|'[^']{0,200}|\S{1,200})"""
)
_NO_COMPLAINT = re.compile(r"(?i)\S*$|warning\b|.*(?:binary file matches|file truncated)$")
_OF_A_HARNESS = re.compile(r"(?i)error:|<(?:tool_use_)?error>|(?:the )?(?:command|execution|tool) ")
_NOT_RUN = re.compile(r"(?i)\b(?:container|sandbox|shell|command)\b")


def command_of(call: ToolCall, purpose: Purpose | None) -> str:
    """Empty if the call has none."""
    command = call.arguments.get("command") or call.arguments.get("cmd")
    if purpose == "run" and len(call.arguments) == 1:
        [command] = call.arguments.values()
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = command[-1] if command[1:2] in (["-c"], ["-lc"]) else " ".join(command)
    return command.strip() if isinstance(command, str) else ""


def only_shows_files(command: str) -> bool:
    """Whether it is a command such as `cat build.log | tail`."""
    return bool(command) and all(map(_SHOWING.match, _parts(command)))


def failed_to_show(command: str, lines: list[str], opens_as_error: bool) -> bool:
    """Whether the shell, one of the command's programs or the harness reports a failure."""
    programs = {word for part in _parts(command) for word in _WORD.findall(part)[:1]}
    words = set(_WORD.findall(command))
    if "xargs" in programs:
        programs.add("grep")
    # Amid a file's lines, a complaint is the command's own only if it names what was asked for.
    operands = words - programs
    inner = (line for line in lines[1:-1] if not operands.isdisjoint(_WORD.findall(line)))
    if any(_complains(line, programs, words) for line in (lines[0], lines[-1], *inner)):
        return True
    if "echo" in programs and lines[0] in command:
        return False
    sought = {word for one in _PATTERN.findall(command) for word in _terms(one)}
    shows_text = not programs <= {"cd", "ls", "find"}
    is_log = shows_text and bool(says.LOG.search(command) or programs & {"journalctl", "dmesg"})
    for line in (lines[0], lines[-1]):
        if says.EXIT.match(line) and not is_log and sought.isdisjoint(_terms(line)):
            # A search that finds nothing exits with 1.
            found_nothing = _PATTERN.search(command) and re.findall(r"\d+", line)[-1] == "1"
            if not found_nothing:
                return True
    if not opens_as_error or not sought.isdisjoint(_terms(lines[0])):
        return False
    if len(lines) == 1 and says.NO_ACCESS.search(lines[0]):
        return True
    if not _OF_A_HARNESS.match(lines[0]):
        return False
    if _NOT_RUN.search(lines[0]):
        return len(lines) == 1 or not is_log
    is_a_file = shows_text and len(lines) > 1 and re.search(r"[./]\w", command)
    return not is_log and not is_a_file


def _parts(command: str) -> list[str]:
    return _BETWEEN_COMMANDS.split(_QUOTED.sub("", command))


def _terms(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


def _complains(line: str, programs: set[str], words: set[str]) -> bool:
    speaker, _, message = line.partition(": ")
    if speaker.lower() == "usage":
        return message.partition(" ")[0] in programs and words.isdisjoint(("--help", "-h"))
    speaker = speaker.partition(":")[0].rpartition("/")[2]
    if speaker.endswith("sh"):
        is_own = not words.isdisjoint(line.split(": ")[1:]) or "unexpected" in line
        return is_own and bool(says.DIAGNOSTIC.match(line))
    is_own = ("git" if speaker == "fatal" else speaker) in programs
    return is_own and not _NO_COMPLAINT.match(message)
