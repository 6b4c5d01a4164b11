"""Whether a tool's text reports its own failure, or only holds words about one.

An error stands at the start or the end of the output. What lies between may be anything.
"""

import re

from .purposes import Purpose

_LONGEST_LINE = 400
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[A-Za-z]")
_WRAPPING = re.compile(
    r"\((?:Open file|Current directory): .*|bash-\$|\[(?:Current working directory|Python "
    r"interpreter): .*|</?(?:output|stdout|stderr)>|```\w*|(?i:observation|output|std(?:out|err)):"
)
_LEAD_IN = re.compile(
    r"(?i)(?:(?:observation|output|stderr): |<(?:output|stderr)>|[^\w\s\"'#/<\[.-]+ ?)"
)

_EXCEPTION = r"(?:[\w$]+(?:\.|::))*\w*[a-z\dA-Z](?:Error|Exception)"
_SYSTEM = (
    r"no such (?:file|process|device)|permission denied|(?:is|not) a directory|file exists"
    r"|operation not permitted|directory not empty|no space left|read-only file system"
    r"|connection (?:refused|reset|timed out)|(?:invalid|illegal|unrecognized|unknown) option"
    r"|missing (?:\w+ )?operand|syntax error|could not resolve|no module named"
)
# No match, no rows and failing tests are not here: the call ran, and that is what it found.
_OPENINGS = re.compile(
    "|".join(
        [
            rf"(?:Uncaught |Unhandled )?{_EXCEPTION}(?::|\(| \[\w+\]:|$)",
            r"Traceback \(most recent|Exception in thread |panic: |thread '.*' .*panicked at",
            r"\[Errno -?\d+\]|npm (?:ERR!|error) |E(?:NOENT|ACCES|CONNREFUSED|TIMEDOUT)\b|E: [A-Z]",
            r"Segmentation fault(?: \(core dumped\)|: 11)?$|Killed$|Aborted \(core dumped\)",
            r"(?:ERROR|FATAL|ERR)\b(?! (?:CODES?|HANDLING|RATE)\b)(?: [^A-Z]|$)",
            r"Error in \S+.* :(?: |$)",
            r"[\w.-]+ : (?:The term '|Cannot find path)|'.+' is not recognized as an internal",
            r"(?i:(?:(?:php|fatal|parse|syntax|runtime|internal|server|tool|api|http|sql|mcp|input"
            r"|validation|execution|unexpected|connection|network|database) ){0,2}"
            r"(?:error(?:s|\(s\))?|exception|fatal)(?: ?\[\w+\]| -?\d+| code)?(?:[:(!]|$| - ))",
            r"(?i:\[(?:error|fatal)\]|<(?:tool_use_)?error>"
            r"|(?:failed|failure)(?::(?! ?\d+$)|[.!]?$))",
            r"(?i:error (?:[45]\d\d\b|(?:when|while|during|occurred)\b|(?:executing|calling|running"
            r"|invoking|fetching|reading|opening|parsing|connecting|processing|retrieving)\b))",
            r"(?i:an? (?:\w+ )?(?:error|exception) (?:has )?occurred|something went wrong[.:!])",
            r"(?i:(?:the )?(?:tool|function|command|execution|request|search|query|operation|edit"
            r"|call|script|build|compilation|validation|authentication|connection)"
            r"(?: call| execution| [`'\"].*[`'\"])? "
            r"(?:failed|timed out)(?:[:.!,]|$| (?:with|after|due|to)\b))",
            r"(?:Failed|Unable) to [a-z]+ (?!any\b)|\d+ validation errors? for ",
            r"(?i:(?:unknown|invalid|no such|missing required) (?:tool|function|command|action|json"
            r"|arguments?|parameters?|input|api key)(?:[:.!]|$| ['\"`]| in arguments| for ))",
            r"(?i:(?:permission denied|access (?:is )?denied|unauthorized|rate limit exceeded"
            r"|too many requests|internal server error|service unavailable|command not found"
            r"|no such file or directory|connection refused)(?:[:.!,]|$| \())",
            r"(?i:(?:the )?(?:file|directory|path|tool)(?: \S+)? "
            r"(?:not found|does not exist)(?:[:.]|$))",
            r"(?i:HTTP(?:/[\d.]+| error)? [45]\d\d\b"
            r"|[45]\d\d:? (?:bad (?:request|gateway)|unauthorized"
            r"|forbidden|not found|too many requests|internal server error|service unavailable"
            r"|gateway time-?out)(?:[:.]|$)|[45]\d\d (?:client|server) error:)",
            # The editors of SWE-agent and OpenHands.
            r"Your proposed edit has introduced new syntax error|Your (?:edit|changes?) (?:was|were"
            r"|has|have) (?i:not)|No replacement was performed|No file open\b",
        ]
    )
)
_DIAGNOSTIC = re.compile(
    r"(?!(?:warn\w*|note|info|hint|debug|status|result|message|title|answer|text):)"
    r"(?:(?:\S*/)?-?(?:ba|z|da|k|fi|c)?sh(?::\d+)?: |\S+\.sh: (?:line )?\d+: "
    r"|[a-z/.][\w./+-]*: (?:cannot |can't |couldn't |unable to |failed to "
    r"|(?:fatal )?error: |\(\d+\) "
    rf"|'.*' is not a \w+ command|.*(?:: (?:command )?not found$|(?i:{_SYSTEM})))"
    r"|g?make(?:\[\d+\])?: \*\*\* |sed: -e expression|fatal: )"
)
_COMPILER = re.compile(
    r"\S+\.\w+(?::\d+){1,2}: (?:fatal |syntax )?error\b|\S+\(\d+,\d+\): error \w+:|error\[E\d+\]"
    r"|\S+\.go:\d+:\d+: |\S+\.rb:\d+:in .*\(\S+Error\)$"
)
_EXIT = re.compile(
    r"(?i)[\[(<]?(?:(?:the )?(?:command|process|script|program) (?:\w+ ){1,2})?"
    r"(?:exited )?(?:with )?"
    r"(?:non-zero )?(?:exit(?:ed with)?|return|(?<=exited with ))"
    r"[ _]?(?:code|status)[:=> ]+-?[1-9]\d*"
    r"(?:\W*|</\w+>)$"
)
_TRACE = re.compile(r"Traceback \(most recent|Exception in thread |panic: |thread '.*' .*panicked")
_AFTER_A_CRASH = re.compile(r"\s+at \S|\s+\.\.\. \d+ more|Node\.js v\d|Execution halted")
_TEST_SUMMARY = re.compile(
    r"=*\s*\d+ (?:passed|failed)\b|Ran \d+ tests? in |Tests(?: run)?: +\d|test result: |--- FAIL: "
)
_NOTHING_WRONG = re.compile(
    r"(?i)\W?(?:error(?:s|\(s\))?|exceptions?|failed|failures?)(?: code)?\W*?[:=] *(?:$"
    r"|[\"']?(?:0(?: errors?)?|none|null|nil|false|no(?: errors?)?"
    r"|n/a|ok|success|\[\]|\{\}|-|)[\"']?"
    r"(?: (?:found|detected|reported|occurred))?(?: *[,;|(]|\.?$|\. |\s+\w+(?:\(s\))?[:=]))"
    r"|\w*(?:error)\s*[:=] *[-+±]?\d*\.\d+(?:e[-+]?\d+)? ?%?(?:$|[,; ] ?[(\w]+[:=])"
)
NO_ACCESS = re.compile(
    rf"(?i){_SYSTEM}|not ?found|not exist|no file|timed? ?out|denied|invalid|too (?:large|long|big)"
    r"|ENOENT|EACCES|EISDIR|decode|binary|\b(?:path|argument|parameter|range|tool)\b"
)
_LOG = re.compile(r"(?i)(?<![a-z])(?:logs?|err|errors|out|crash|trace\w*)(?![a-z])")
_FRAME = re.compile(r'\s+(?:File "|at \S)')


def reports_error(text: str, purpose: Purpose | None, asked: str, is_shell: bool = False) -> bool:
    """`asked` is the call's arguments as text. With `is_shell`, a command only showed files.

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
    if is_shell:
        from_harness = len(lines) == 1 and _OPENINGS.match(first) and NO_ACCESS.search(first)
        return bool(from_harness) or any(_is_own_complaint(line, asked) for line in (first, last))
    if purpose == "read":
        return _opens(first, lines) and not _is_content(first, lines, asked)
    if purpose == "search":
        return _opens(first, lines) and not _is_hit(first, lines, asked)
    if _opens(first, lines) or _EXIT.match(first) or _EXIT.match(last):
        return True
    if first.lower().startswith("usage: ") and not re.search(r"help|-h\b|\bman\b", asked):
        return purpose == "run" or len(lines) == 1
    if any(map(_TEST_SUMMARY.match, lines[-5:])):
        return False
    if purpose == "run" and any(_DIAGNOSTIC.match(x) or _COMPILER.match(x) for x in lines):
        return True
    return _ends_in_a_crash(lines, purpose == "run")


def _lines(text: str) -> list[str]:
    """Without colours, blank lines and what a harness puts around every output."""
    lines = (line[:_LONGEST_LINE].rstrip() for line in _COLOUR.sub("", text).splitlines())
    return [line for line in lines if line and not _WRAPPING.fullmatch(line)]


def _opens(first: str, lines: list[str]) -> bool:
    if first.endswith(":") and len(lines) > 1:
        first = f"{first} {lines[1].strip()}"
    if _NOTHING_WRONG.match(first):
        return False
    return bool(_OPENINGS.match(first) or _DIAGNOSTIC.match(first))


def _is_own_complaint(line: str, command: str) -> bool:
    """From the shell or from one of the command's programs, and so not from the file."""
    speaker = line.partition(":")[0].rpartition("/")[2]
    words = set(command.split())
    if speaker.endswith("sh"):
        is_own = bool(words & set(line.split(": ")[1:])) or "unexpected" in line
    else:
        is_own = ("git" if speaker == "fatal" else speaker) in words
    return is_own and bool(_DIAGNOSTIC.match(line))


def _is_content(first: str, lines: list[str], asked: str) -> bool:
    """A file may well start with an error. The tool's own is short, or is about access."""
    is_trace = first.startswith("Traceback")
    if NO_ACCESS.search(lines[-1] if is_trace else first) or not re.search(r"[./]\w", asked):
        return False
    return bool(_LOG.search(asked)) or (len(lines) > 1 and not is_trace)


def _is_hit(first: str, lines: list[str], query: str) -> bool:
    """A search for an error finds pages whose titles are that error."""
    name = re.match(rf"{_EXCEPTION}\b", first)
    if name and name[0].lower() in query.lower():
        return True
    words = set(re.findall(r"\w+", first.lower()))
    shared = words.intersection(re.findall(r"\w+", query.lower()))
    return len(lines) > 1 and "error" in shared and 2 * len(shared) > len(words)


def _ends_in_a_crash(lines: list[str], ran_code: bool) -> bool:
    """A program may print much before it dies."""
    end = len(lines)
    while end > 1 and _AFTER_A_CRASH.match(lines[end - 1]):
        end -= 1
    last = lines[end - 1]
    if not ran_code:
        has_trace = end < len(lines) or any(map(_TRACE.match, lines))
        return has_trace and bool(re.match(rf"{_EXCEPTION}(?::|$)", last))
    if any(map(_FRAME.match, lines[-4:])) and re.match(rf"{_EXCEPTION}\b", last):
        return True
    return _opens(last, []) or any(map(_TRACE.match, lines))
