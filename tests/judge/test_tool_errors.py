"""What `tool_calls` takes for an error, and what only looks like one."""

import json
import time

import pytest

from fairturn.judge import SpecError, load
from fairturn.parsers import read_rollout, read_rollouts

TRACE = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nKeyError: 0'
PROMPT = "\n(Open file: n/a)\n(Current directory: /repo)\nbash-$"


def turn(result, name="act", arguments=None, spec=None, **message):
    call = {"function": {"name": name, "arguments": arguments or {}}}
    messages = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": result, **message},
    ]
    rollout = read_rollout("q", messages, tools=[{"name": name}])
    return load({"type": "tool_calls", **(spec or {})}).run([rollout])[0].turns[0]


def shell(result, command="./go"):
    return turn(result, "bash", {"command": command}).value


ERRORS = r"""
sh: 1: gerp: not found
/bin/bash: line 1: pyton: command not found
zsh: command not found: gerp
gerp: command not found
Could not connect to the server
ValueError: 0.5
-bash: cd: src: No such file or directory
ls: cannot access 'src': No such file or directory
mkdir: /x: Permission denied
python3: can't open file 'x.py': [Errno 2] No such file or directory
/usr/bin/python: No module named pytest
git: 'comit' is not a git command. See 'git --help'.
fatal: not a git repository
curl: (6) Could not resolve host: x
make: *** No rule to make target 'all'.  Stop.
'gerp' is not recognized as an internal or external command,
gerp : The term 'gerp' is not recognized as the name of a cmdlet
npm ERR! missing script: x
Segmentation fault (core dumped)
Error: None of the flights has a seat
Error: 0 is not a valid id
Error(s): 2 found
KeyError: None
RuntimeError('boom')
requests.exceptions.HTTPError: 404
java.lang.NullPointerException
[ERROR] no such table
❌ Error: no such user
<tool_use_error>No such file</tool_use_error>
An error occurred while running the tool.
Failed to connect to the database
Command failed with exit code 2
Exit code: 127
HTTP 503 Service Unavailable
404 Not Found
File src/a.py not found
Your proposed edit has introduced new syntax error(s). Please retry.
{"status": "error"}
{"status": "FAILED", "reason": "card declined", "request_id": "7"}
{"ok": false, "error": "no such user"}
{"success": false}
{'success': False, 'message': 'no'}
{"data": null, "errors": [{"message": "bad field"}]}
{"jsonrpc": "2.0", "id": 1, "error": {"code": -32601}}
{"isError": true, "content": []}
{"statusCode": 500, "body": ""}
{"code": 404, "message": "no such user"}
{"detail": "Not Found"}
{"stdout": "", "stderr": "", "exit_code": 2}
{"result": {"error": "busy"}}
{"output": "sh: 1: x: not found"}
[{"error": "no such user"}]
{"error": "it was cut o
""".strip().splitlines()
OUTPUTS = r"""
Error: None
Error(s): 0 found
errors: 0, warnings: 2
Error: no errors found.
Error: 0.003
MeanSquaredError: 0.25
Error handling in Rust uses Result.
Error rate: 2%
Errors: 0 found in 3 files
Failed to qualify in 1998, the team disbanded.
Failed states are studied by political scientists.
No matches found for "x" in /repo
Script completed successfully, no errors.
1 failed, 3 passed
warning: config: not found
Exit code: 0
src/a.py:12:    raise ValueError("Error: no such file")
notes.txt:3:ls: cannot access 'src': No such file or directory
{"error": "None", "total": 3}
{"error": null, "errors": [], "ok": true}
{"error": {"code": 0, "message": ""}, "rows": 3}
{'error': False}
{"error": 0.02}
{"passed": 3, "failed": 1, "errors": 2}
{"job_id": 7, "status": "failed"}
{"flight_number": "HAT1", "status": "cancelled"}
{"code": 404, "city": "Atlanta"}
{"hits": [{"status": "error", "text": "Error: x"}]}
{"path": "a.log", "content": "Error: disk full"}
{"stdout": "done", "stderr": "error: retried", "returncode": 0}
[{"id": 1, "error": "logged earlier"}, {"id": 2}]
""".strip().splitlines()


@pytest.mark.parametrize(("results", "value"), [(ERRORS, 0), (OUTPUTS, 1)])
def test_errors_are_told_from_their_look_alikes(results, value):
    assert [text for text in results if turn(text).value != value] == []
    assert [text for text in results if shell(text + PROMPT * (text[0] not in "{[")) != value] == []


@pytest.mark.parametrize(
    "result",
    [
        f"loading\n{TRACE}{PROMPT}",
        "\x1b[31mError:\x1b[0m\n  no such user",
        "a.txt\nls: cannot access 'b': No such file or directory\nc.txt",
        '  File "a.py", line 1\n    def f(\n         ^\nSyntaxError: never closed',
        "a.js:1\nx()\n^\n\nReferenceError: x is not defined\n    at a.js:1:1\n\nNode.js v20.1.0",
        "a.c: In function 'main':\na.c:3:5: error: expected ';'\n    3 | x",
        "start\npanic: index out of range\n\ngoroutine 1 [running]:",
        "working\n[The command completed with exit code 1.]",
        "<returncode>1</returncode>\n<output>\nno\n</output>",
    ],
)
def test_a_command_may_print_before_it_fails(result):
    assert shell(result) == 0


def test_failing_tests_are_a_finding():
    assert shell(f"F\n====\nFAIL: test_a\n{TRACE}\n----\nRan 1 test in 0.1s\n\nFAILED (failures=1)")
    assert shell("E   KeyError: 0\nFAILED test_a.py::test_a\n==== 1 failed in 0.1s ====")


@pytest.mark.parametrize("content", [TRACE, "ERROR: disk full\nINFO: retry", "Error: disk full"])
def test_what_a_file_holds_is_no_error(content):
    assert shell(content, "cd logs && cat app.log | tail -5") == 1
    assert turn(content, "read_file", {"path": "app.log"}).value == 1
    assert turn(f"[File: a.md (3 lines total)]\n1:{content}", "open", {"path": "a.md"}).value == 1
    assert shell(content, "cat app.log; python a.py") == 0


def test_a_file_may_hold_a_shell_error_or_an_envelope():
    assert shell("sh: 1: gerp: not found\ndone", "cat run.log") == 1
    assert shell('{"status": "error"}', "cat a.json") == 1
    assert turn('{"status": "error"}', "read_file", {"path": "a.json"}).value == 1
    assert turn('{"error": "no such file"}', "read_file", {"path": "a.json"}).value == 0


def test_failing_to_read_is_an_error():
    assert shell("bash: cd: logs: No such file or directory", "cd logs && cat a") == 0
    assert shell("cat: app.log: No such file or directory", "cat app.log") == 0
    assert shell("sh: 1: gerp: not found\n", "cat app.log | gerp x") == 0
    assert (
        turn("Error: app.log does not exist\nTry ls.", "read_file", {"path": "app.log"}).value == 0
    )
    assert turn("Error: boom\nTry later.", "get_user", {"id": "a.b"}).value == 0


@pytest.mark.parametrize(
    ("command", "result", "value"),
    [
        ("ls", "Error: container is not running", 0),
        ("ls logs/", "Error: busy\nTry later.", 0),
        ("cat app.log", "Error: command blocked by the sandbox", 0),
        ("grep x a.py", "Error: container is not running\nStart it.", 0),
        ("ls src", "Exit code 2\nls: cannot access 'src': No such file\n[exit code: 2]", 0),
        ("ls src", "Exit code 2", 0),
        ("ls;cat x", "a.py\ncat: x: No such file or directory", 0),
        ("ls|grep -Z9 x", "grep: invalid option -- '9'", 0),
        ("echo x >/etc/y", "bash: /etc/y: Permission denied", 0),
        ("echo a; ls src; echo b", "a\nls: cannot access 'src': No such file\nb", 0),
        (r"grep -E \( x", "grep: Unmatched (", 0),
        ("grep", "Usage: grep [OPTION]... PATTERNS", 0),
        ("find . -nam x", "find: unknown predicate `-nam'", 0),
        ("head -n x a", "head: invalid number of lines: 'x'", 0),
        ("grep x a.py", "Exit code 1", 1),
        ("grep -i error a.txt", "Error: container is not running", 1),
        ("grep type a.yml", "type: a long text", 1),
        ("grep x a.bin", "grep: a.bin: binary file matches", 1),
        ("head a.yml", "head: main", 1),
        ("cat faq.md", "Error: disk full\ncat: x: No such file or directory\nmeans this.", 1),
        ("cat run.log", "started\nExit code 2", 1),
        ("echo 'Error: no'", "Error: no", 1),
    ],
)
def test_a_command_that_shows_files_can_fail(command, result, value):
    assert shell(result, command) == value


def test_a_search_hit_may_be_about_an_error():
    hit = "TypeError: x is not a function - Stack Overflow\nYou called a number."
    assert turn(hit, "web_search", {"query": "fix TypeError"}).value == 1
    assert turn(hit, "web_search", {"query": "Lima"}).value == 0
    assert turn(f"Doc 1: If you see\n{TRACE}", "web_search", {"query": "dicts"}).value == 1


def test_the_environment_and_the_user_have_the_last_word():
    assert turn("All is well.", is_error=True).value == 0
    assert turn("Error: just a quotation", is_error=False).value == 1
    spec = {"error_patterns": r"(?i)^fehler\b", "ok_patterns": ["^Error: sold out"]}
    results = ["FEHLER 7", "Error: sold out", "Error: other", "Kein Fehler"]
    assert [turn(text, spec=spec).value for text in results] == [0, 1, 0, 1]
    assert turn("Error: other", spec={"ok_patterns": ""}).value == 1
    with pytest.raises(SpecError, match="not a regular expression"):
        load({"type": "tool_calls", "error_patterns": ["("]})


@pytest.mark.parametrize("field", ["error_patterns", "ok_patterns"])
def test_a_pattern_that_backtracks_earns_nothing(field):
    score = turn("a" * 60 + "?", spec={field: [r"(?i)^(a+)+\1$"]})
    assert score.value == 0 and "cannot be checked" in score.reason


@pytest.mark.parametrize(
    "piece", ["a", "a.", "a: ", " ", "\n", '{"a":', "{'a':", "[", "Error ", "\x1b["]
)
def test_long_results_are_read_quickly(piece):
    started = time.process_time()
    for text in (piece * 50_000, (piece * 150 + "\n") * 300):
        assert shell(text) in (0, 1) and shell("ok", text) == 1
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("name", "starts", "count"),
    [("swe_agent", ("Your proposed edit", "Traceback"), 6), ("taubench_airline", ("Error",), 19)],
)
def test_real_rollouts(gold, name, starts, count):
    rollouts = list(read_rollouts(gold(f"data/rollouts/{name}.jsonl")))
    results = [(t.calls[r.call], r.text) for x in rollouts for t in x.turns for r in t.results]
    unpaid = [
        text for c, text in results if not turn(text, c.name, json.dumps(dict(c.arguments))).value
    ]
    assert len(unpaid) == count and all(text.startswith(starts) for text in unpaid)
