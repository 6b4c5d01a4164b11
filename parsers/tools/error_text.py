"""Whether a tool's text reports its own failure, or only holds words about one.

An error stands at the start or the end of the output. What lies between may be anything.
"""

import re

from . import error_wordings as says
from .purposes import Purpose
from .shell import failed_to_show

_LONGEST_LINE = 400
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[A-Za-z]")
_WRAPPING = re.compile(
    r"\((?:Open file|Current directory): .*|bash-\$|\[(?:Current working directory|Python "
    r"interpreter): .*|</?(?:output|stdout|stderr)>|```\w*|(?i:observation|output|std(?:out|err)):"
)
_LEAD_IN = re.compile(
    r"(?i)(?:(?:observation|output|stderr): |<(?:output|stderr)>|\"(?=Error: )"
    r"|[^\w\s\"'#/<\[.-]+ ?)"
)


def reports_error(text: str, purpose: Purpose | None, asked: str, showing: str = "") -> bool:
    """`asked` is the call's arguments as text. `showing` is its command, if that only shows files.

    >>> log = "ERROR: disk full\\nINFO: retrying"
    >>> reports_error(log, "run", "make"), reports_error(log, "read", "build.log")
    (True, False)
    """
    lines = _lines(text)
    if not lines:
        return False
    first, last = lines[0].lstrip(), lines[-1]
    if lead_in := _LEAD_IN.match(first):
        first = first[lead_in.end() :]
    if showing:
        return failed_to_show(showing, [first, *lines[1:]], _opens(first, lines))
    if purpose == "read":
        return _opens(first, lines) and not _is_content(first, lines, asked)
    if purpose == "search":
        return _opens(first, lines) and not _is_hit(first, lines, asked)
    if _opens(first, lines) or says.EXIT.match(first) or says.EXIT.match(last):
        return True
    if first.lower().startswith("usage: ") and not re.search(r"help|-h\b|\bman\b", asked):
        return purpose == "run" or len(lines) == 1
    if any(map(says.TEST_SUMMARY.match, lines[-5:])):
        return False
    if purpose == "run" and any(says.DIAGNOSTIC.match(x) or says.COMPILER.match(x) for x in lines):
        return True
    return _ends_in_a_crash(lines, purpose == "run")


def _lines(text: str) -> list[str]:
    """Without colours, blank lines and what a harness puts around every output."""
    lines = (line[:_LONGEST_LINE].rstrip() for line in _COLOUR.sub("", text).splitlines())
    return [line for line in lines if line and not _WRAPPING.fullmatch(line)]


def _opens(first: str, lines: list[str]) -> bool:
    if first.endswith(":") and len(lines) > 1 and not says.NEXT_FIELD.match(lines[1]):
        first = f"{first} {lines[1].strip()}"
    if says.NOTHING_WRONG.match(first):
        return False
    return bool(says.OPENINGS.match(first) or says.DIAGNOSTIC.match(first))


def _is_content(first: str, lines: list[str], asked: str) -> bool:
    """A file may well start with an error. The tool's own is short, or is about access."""
    is_trace = first.startswith("Traceback")
    if says.NO_ACCESS.search(lines[-1] if is_trace else first) or not re.search(r"[./]\w", asked):
        return False
    return bool(says.LOG.search(asked)) or (len(lines) > 1 and not is_trace)


def _is_hit(first: str, lines: list[str], query: str) -> bool:
    """Prose may open like an error, and a search for one finds pages with it as their title."""
    is_a_sentence = says.INABILITY.match(first) and len(first.split()) > 5
    if is_a_sentence and not (says.MACHINERY.search(first) or says.NO_ACCESS.search(first)):
        return True
    name = re.match(rf"{says.EXCEPTION}\b", first)
    if name and name[0].lower() in query.lower():
        return True
    words = set(re.findall(r"\w+", first.lower()))
    shared = words.intersection(re.findall(r"\w+", query.lower()))
    return len(lines) > 1 and "error" in shared and 2 * len(shared) > len(words)


def _ends_in_a_crash(lines: list[str], ran_code: bool) -> bool:
    """A program may print much before it dies."""
    end = len(lines)
    while end > 1 and says.AFTER_A_CRASH.match(lines[end - 1]):
        end -= 1
    last = lines[end - 1]
    if not ran_code:
        has_trace = end < len(lines) or any(map(says.TRACE.match, lines))
        return has_trace and bool(re.match(rf"{says.EXCEPTION}(?::|$)", last))
    if any(map(says.FRAME.match, lines[-4:])) and re.match(rf"{says.EXCEPTION}\b", last):
        return True
    return _opens(last, []) or any(map(says.TRACE.match, lines))
