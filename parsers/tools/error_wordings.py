"""How shells, languages, APIs and agent harnesses word their errors. Each is for one line."""

import re

EXCEPTION = r"(?:[\w$]+(?:\.|::))*\w*[a-z\dA-Z](?:Error|Exception)"
_SYSTEM = (
    r"no such (?:file|process|device)|permission denied|(?:is|not) a directory|file exists"
    r"|operation not permitted|directory not empty|no space left|read-only file system"
    r"|connection (?:refused|reset|timed out)|(?:invalid|illegal|unrecognized|unknown) option"
    r"|missing (?:\w+ )?operand|syntax error|could not resolve|no module named"
)
# No match, no rows and failing tests are not here: the call ran, and that is what it found.
OPENINGS = re.compile(
    "|".join(
        [
            rf"(?:Uncaught |Unhandled )?{EXCEPTION}(?::|\(| \[\w+\]:|$)",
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
            r"(?i:error (?:[45]\d\d\b(?! is | means )|(?:when|while|during|occurred)\b"
            r"|(?:executing|calling|running"
            r"|invoking|fetching|reading|opening|parsing|connecting|processing|retrieving)\b))",
            r"(?i:(?:sorry, )?(?:an? (?:\w+ )?(?:error|exception) (?:has )?occurred"
            r"|there was an error|something went wrong[.:!]))",
            r"(?i:(?:the )?(?:tool|function|command|execution|request|search|query|operation|edit"
            r"|call|script|build|compilation|validation|authentication|connection)"
            r"(?: call| execution| [`'\"].*[`'\"])? "
            r"(?:failed|timed out)(?:[:.!,]|$| (?:with|after|due|to)\b))",
            r"\d+ validation errors? for |Command '.*' (?:not found|returned non-zero)",
            r"(?:Failed to|Unable to|Could not|Cannot) (?:connect|open|read|write|parse|load|fetch"
            r"|create|execute|run|resolve|access|apply|import|retrieve|process|send|start|install"
            r"|delete|update|get|save|locate|find (?:module|file|package))\b",
            r"Timed out\b|The system cannot find the|(?i:status: (?:error|failed)$)",
            r"(?:<\w+>)*<status>(?:error|fail)|No such \w+(?:[:.]|$)|Invalid \w+ (?i:id)(?:[:.]|$)",
            r"(?i:(?:unknown|invalid|no such|missing required) (?:tool|function|command|action|json"
            r"|arguments?|parameters?|input|api key)(?:[:.!]|$| ['\"`]| in arguments| for ))",
            r"(?i:(?:permission denied|access (?:is )?denied|unauthorized|rate limit exceeded"
            r"|too many requests|internal server error|service unavailable|command not found"
            r"|no such file or directory|connection refused)(?:[:.!,]|$| \())",
            r"(?i:(?:the )?(?:file|directory|path|tool|user|resource|record)(?: \S+)? "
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
DIAGNOSTIC = re.compile(
    r"(?!(?:warn\w*|note|info|hint|debug|status|result|message|title|answer|text):)"
    r"(?:(?:\S*/)?-?(?:ba|z|da|k|fi|c)?sh(?::\d+)?: |\S+\.sh: (?:line )?\d+: "
    r"|(?!\S+\.(?:log|txt|md):)[a-z/.][\w./+-]*: (?:cannot |can't |couldn't |unable to |failed to "
    r"|(?:fatal )?error: |\(\d+\) "
    r"|'.*' is not a \w+ command|command not found|Error response|\*\*\*\* "
    rf"|.*(?:: (?:command )?not found$|(?i:{_SYSTEM})))"
    r"|g?make(?:\[\d+\])?: \*\*\* |sed: -e expression|fatal: )"
)
COMPILER = re.compile(
    r"\S+\.\w+(?::\d+){1,2}: (?:fatal |syntax )?error\b|\S+\(\d+,\d+\): error \w+:|error\[E\d+\]"
    r"|\S+\.go:\d+:\d+: |\S+\.rb:\d+:in .*\(\S+Error\)$"
)
EXIT = re.compile(
    r"(?i)[\[(<]?(?:(?:the )?(?:command|process|script|program) (?:\w+ ){1,2})?"
    r"(?:exited )?(?:with )?(?:non-zero )?(?:exit(?:ed with)?|return|(?<=exited with ))"
    r"[ _]?(?:code|status)[:=> ]+-?[1-9]\d*(?:\W*|</\w+>)$"
)
TRACE = re.compile(r"Traceback \(most recent|Exception in thread |panic: |thread '.*' .*panicked")
AFTER_A_CRASH = re.compile(r"\s+at \S|\s+\.\.\. \d+ more|Node\.js v\d|Execution halted")
TEST_SUMMARY = re.compile(
    r"=*\s*\d+ (?:passed|failed)\b|Ran \d+ tests? in |Tests(?: run)?: +\d|test result: |--- FAIL: "
)
NOTHING_WRONG = re.compile(
    r"(?i)\W?(?:error(?:s|\(s\))?|exceptions?|failed|failures?)(?: code)?\W*?[:=] *+(?:$"
    r"|[\"']?(?:0(?: errors?)?|none|null|nil|false|no(?: errors?)?"
    r"|n/a|ok|success|\[\]|\{\}|-|)[\"']?"
    r"(?: (?:found|detected|reported|occurred)\b| *[,;|(]|\.?$|\. "
    r"|\s+(?!error)\w+(?:\(s\))?[:=]))"
    r"|(?!value|key|assertion|runtime|type)\w*error\s*[:=] *"
    r"[-+±]?\d*\.\d+(?:e[-+]?\d+)? ?%?(?:$|[,; ] ?[(\w]+[:=])"
)
NO_ACCESS = re.compile(
    rf"(?i){_SYSTEM}|not ?found|not exist|no file|timed? ?out|denied|invalid|too (?:large|long|big)"
    r"|ENOENT|EACCES|EISDIR|decode|binary|\b(?:path|argument|parameter|range|tool)\b"
)
LOG = re.compile(r"(?i)(?<![a-z])(?:logs?|err|errors|out|crash|trace\w*)(?![a-z])")
NEXT_FIELD = re.compile(r"(?i)(?:output|result|stdout):")
FRAME = re.compile(r'\s+(?:File "|at \S)')
INABILITY = re.compile(r"(?:Failed to|Unable to|Could not|Cannot|Timed out) ")
MACHINERY = re.compile(
    r"(?i):|\b(?:server|service|search|result|quer(?:y|ie)|request|response|index|database|backend"
    r"|connect(?:ion)?|network|host|engine|api|url|json|data|content|information|(?:web)?page|file"
    r"|document|error|second|attempt|retry|try again)s?\b"
)
