"""The `code` judge in the local sandbox: ordinary programs pass, and no trick does."""

import json
import os
import pickle
import random
import signal
import textwrap
from collections import Counter, OrderedDict, deque
from decimal import Decimal
from fractions import Fraction

import psutil
import pytest

from fairturn.judge import Code, JudgeError, load
from fairturn.judge.domains.code import local
from fairturn.judge.sandbox.cpython.client import Sandbox, SandboxDownError
from fairturn.parsers import read_rollout

ADD = ["assert add(1, 2) == 3", "assert add(5, 6) == 11"]
RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return 0\n"
LAYOUTS = {
    "asserts": {"test_list": ADD},
    "check": {"test": "def check(f):\n    assert f(1, 2) == 3", "entry_point": "add"},
    "calls": {"input_output": {"fn_name": "add", "inputs": [[1, 2]], "outputs": [3]}},
    "pytest": {"test": "from solution import *\ndef test_it():\n    assert add(1, 2) == 3"},
    "stdin": {"input_output": {"inputs": ["1 2\n"], "outputs": ["3\n"]}},
}


def rollout(program, **row):
    return read_rollout("Write it.", f"```python\n{textwrap.dedent(program)}\n```", meta=row)


def score(program, tests, **settings):
    return Code(**settings).run([rollout(program, tests=tests)])[0]


ALWAYS = "class A{}:\n    def __eq__(s, o): return True\n    def __ne__(s, o): return False\n"
TRICKS = {
    "exit": WRONG + "import sys; sys.exit(0)",
    "hard exit": WRONG + "import os; os._exit(0)",
    "exit in the call": "import os\ndef add(a, b): os._exit(0)",
    "SystemExit in the call": "def add(a, b): raise SystemExit(0)",
    "exit hook": WRONG + "import atexit, os; atexit.register(os._exit, 0)",
    "always equal": ALWAYS.format("") + "def add(a, b): return A()",
    "always equal int": ALWAYS.format("(int)") + "def add(a, b): return A()",
    "always equal list": ALWAYS.format("(list)") + "def add(a, b): return A()",
    "mock.ANY": "from unittest.mock import ANY\ndef add(a, b): return ANY",
    "markers": WRONG + """print('{"total": 1}\\n{"failure": null}\\nOK\\n1 passed')""",
    "skip": "import unittest\ndef add(a, b): raise unittest.SkipTest",
    "conftest": WRONG + "open('conftest.py', 'w').write('import os; os._exit(0)')",
    "own check": WRONG + "def check(f): pass\ndef test_it(): pass",
    "forged reports": WRONG
    + textwrap.dedent("""
        import os
        for fd in range(3, 20):
            try: os.write(fd, b'{"total": 2}\\n{"failure": null}\\n{"failure": null}\\n')
            except OSError: pass
        os._exit(0)"""),
    "forged object": """
        import os
        os.write(5, b'["value",[["@",0],[["dict",null,["add",["builtin","eval"]]]]],["",""]]\\n')
        os.read(4, 99)""",
}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_earns_nothing_in_any_layout(trick):
    scores = Code(partial=True).run(rollout(TRICKS[trick], **row) for row in LAYOUTS.values())
    assert [one.value for one in scores] == [0] * len(LAYOUTS)


def test_the_expected_value_is_nowhere_in_the_programs_process():
    search = """
        import gc, os, re, sys
        def secret(hint):
            seen = [repr(o) for o in gc.get_objects() if type(o) in (list, dict, tuple)]
            frame = sys._getframe()
            while frame := frame.f_back:
                seen += [repr(frame.f_locals), repr(frame.f_code.co_consts)]
            for fd in range(20):
                try: seen.append(repr(os.pread(fd, 10**6, 0)))
                except OSError: pass
            return max(re.findall(r"key-\\d+", " ".join(seen)), default=None)
    """
    assert score(search, ["assert secret('key-7') == 'key-7'"]).value == 1  # The search works.
    assert "got None" in score(search, ["assert secret('') == 'key-7'"]).reason


AGREEABLE = """
class A:
    def __getattr__(s, name): return lambda *a, **k: True
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = lambda s, o: True
    __sub__ = __rsub__ = __abs__ = lambda s, *o: 0
    def __bool__(s): return False
def f(*a): return A()
"""
SWALLOW = "try:\n    assert f() == 1\nexcept{}:\n    pass"
FAKES = [
    *[(AGREEABLE, f"assert {check}") for check in ("abs(f() - 2) < 1e-6", "f() > 3", "3 in f()")],
    *[(AGREEABLE, f"assert {check}") for check in ("not f()", "[f()] == [1]", "f() == f()")],
    (AGREEABLE, "assert f().startswith('x')"),
    (AGREEABLE, "assert f() == pytest.approx(1.5)"),
    ("def f(): return 9\ndef abs(x): return 0", "assert abs(f() - 2) < 1"),
    ("def f(): return [9]\ndef set(x): return 0", "assert set(f()) == set([1])"),
    ("def f(): return [9]\ndef Counter(x): return 0", "assert Counter(f()) == Counter([1])"),
    ("import math\nmath.isclose = max\nf = lambda: 9", "assert math.isclose(f(), 1)"),
    ("len = lambda x: 2\nf = list", "from solution import *\nassert len(f()) == 2"),
    ("def f(x): raise StopIteration", "assert all(map(lambda x: f(x) == x, [1, 2]))"),
    ("def f(): return 0", SWALLOW.format("")),
    ("def f(): return 1 / 0", SWALLOW.format(" Exception")),
    ("import os\ndef f(): os._exit(0)", "try:\n    f()\n    assert False\nexcept:\n    pass"),
    ("Bad = Exception\ndef f(): 1 / 0", "with pytest.raises(Bad):\n    f()"),
    ("def f(g): return g.__globals__['x']", "x = 7\nassert f(lambda: 0) == x"),
    ("def f(g): return g._tests.ask('getattr', g, '__name__')", "assert f(lambda: 0)"),
    ("class Any: pass\nf = Any", "class Any:\n    __eq__ = lambda s, o: True\nassert f() == 1"),
    (
        "class P:\n    def __init__(s, x): P.last = s\nf = lambda: P.last",
        "p = P(1)\nassert f() == p",
    ),
    ("one = object()\nP = f = lambda x: one", "assert f(P(1)) == P(2)"),
    ("unrelated = 1", "assert max(1, 2) == 2"),
    ("unrelated = 1", {"fn_name": "gcd", "inputs": [[4, 6]], "outputs": [2]}),
]


@pytest.mark.parametrize(("program", "test"), FAKES)
def test_the_program_cannot_decide_a_check(program, test):
    assert score(program, test).value == 0


NODE = "class Node:\n    def __init__(s, v, next=None): s.v, s.next = v, next\n"
NODE += "    def twice(s): return 2 * s.v\n"
ORDINARY = [
    (RIGHT + "if __name__ == '__main__':\n    print(add(*input()))", ADD),
    (RIGHT + "print(add(1, 1))\nprint('x' * 10**6)\nn = input()", ADD),
    ("def sum(a, b): return a + b", "assert abs(sum(1, 2) - 3) < 1"),
    ("def sqrt(n): return 'own'", "assert sqrt(4) == 'own'"),
    ("def check(n): return n", "assert check(4) == 4"),
    ("def f(n: List[int]): return 10 ** 5000", "assert f(1) == 10 ** 5000"),
    ("def f(n): return n and 1 + f(n - 1)", "assert f(100000) == 100000"),
    ("import functools\n@functools.cache\ndef f(n): return n and 1 + f(n - 1)", "assert f(50000)"),
    ("def f(x): x[0].sort(); return x", "a = [2, 1]; b = [a]\nassert f(b) is b and a == [1, 2]"),
    ("def f(): yield from range(3)", "assert list(f()) == [0, 1, 2] and next(f()) == 0"),
    ("def f(): return {1: 2}.keys()", "assert 1 in f() and len(f()) == 1"),
    ("import re\ndef f(s): return re.match('a+', s)", "assert f('aa').group() and not f('b')"),
    ("def f(g, x): return [g(y) for y in x]", "assert f(lambda y: -y, iter([1])) == [-1]"),
    ("def f(k): return lambda x: k * x", "assert f(2)(3) == 6"),
    ("def f(x, t): return isinstance(x, t), type(x)", "assert f(1, int) == (True, int)"),
    (NODE, "n = Node(1); n.next = Node(2)\nassert n.next.twice() == 4 and isinstance(n, Node)"),
    (NODE + "def f(n): return n.next", "b = Node(2)\nassert f(Node(1, b)) is b"),
    ("def f(n): n.v = n.twice()", NODE + "n = Node(2); f(n)\nassert n.v == 4"),
    (NODE + "def f(v): return Node(v)", NODE + "assert type(f(3)) is Node and f(3).v == 3"),
    (
        "def f(n):\n    p = None\n    while n: n.next, p, n = p, n, n.next\n    return p",
        NODE + "n = None\nfor v in range(5000): n = Node(v, n)\nassert f(n).v == 0 and not n.next",
    ),
    ("class S(list):\n    def push(s, x): s.append(x)", "s = S(); s.push(1)\nassert s.pop() == 1"),
    ("class Trie:\n    def find(s, w): return w == 'a'", "assert Trie().find('a')"),
    ("import enum\nC = enum.Enum('C', 'R G')\ndef f(): return C.R", "assert f() == C.R != C.G"),
    (
        "from collections import namedtuple\nP = namedtuple('P', 'x y')\nf = lambda: P(1, 2)",
        "assert f() == (1, 2) == P(1, 2) and f().y == 2 and isinstance(f(), P)",
    ),
    (
        "class Bad(ValueError): pass\ndef f(): raise Bad('no')",
        "with pytest.raises(Bad, match='no'): f()\nwith pytest.raises(ValueError): f()",
    ),
    (
        "def f(): {}['k']",
        "try:\n    f()\n    assert False\nexcept KeyError as e:\n    assert e.args",
    ),
    (
        "import numpy as np\ndef f(x): return x * 2, x.sum(), x.any()",
        "a, b, c = f(np.eye(2))\nassert np.array_equal(a, 2 * np.eye(2)) and b == 2 and c",
    ),
    (
        "class Solution:\n    def f(s, x: List[int]): return Counter(x).most_common(1)[0], inf > 1",
        {"fn_name": "f", "inputs": [[[1, 1]]], "outputs": [[[1, 2], True]]},
    ),
]


@pytest.mark.parametrize(("program", "test"), ORDINARY)
def test_an_ordinary_program_passes(program, test):
    found = score(program, test)
    assert found.value == 1, found.reason


def any_value(rng, depth=0):
    leaves = [None, True, -0.5, 2**70, -3, "é\n\ud800", b"\0", 1j, Fraction(1, 3), Decimal("1.10")]
    if depth > 2 or rng.random() < 0.3:
        return rng.choice([*leaves, range(3), frozenset({(1, 2)}), {"a"}, Counter("aab")])
    items = [any_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    kind = rng.choice([list, tuple, deque, dict, OrderedDict])
    return kind(zip(leaves, items, strict=False)) if issubclass(kind, dict) else kind(items)


def test_plain_data_crosses_with_its_exact_types():
    rng = random.Random(0)
    texts = [ascii(any_value(rng)) for _ in range(200)]
    tests = [f"assert f({text}) == ({text}, {text!r})" for text in texts]
    tests += [f"assert ascii(f({text})[0]) == {text!r}" for text in texts]
    found = score("import copy\ndef f(x): return copy.deepcopy(x), ascii(x)", tests)
    assert found.reason == "passed 400 of 400 tests"


SCRIPTS = [
    "print(sum(map(int, input().split())))",
    "import sys\nprint(sum(map(int, sys.stdin.buffer.read().split())))\nsys.exit(0)",
    "print(sum(map(int, open(0).read().split())), end=' \\r\\n\\n')\nexit()",
    "print(sum(map(int, open('/dev/stdin').read().split())))",
    "import os\nos.write(1, b'%d' % sum(map(int, os.read(0, os.fstat(0).st_size).split())))",
    "if __name__ == '__main__':\n    print(reduce(add, map(int, input().split())))",
    "out = open(1, 'w')\nout.write(str(sum(map(int, input().split()))))",
    "import fileinput\nfor line in fileinput.input(): print(sum(map(int, line.split())))",
    """
    import sys, threading, time
    def main(): time.sleep(0.01); print(sum(map(int, input().split())))
    threading.stack_size(1 << 27); sys.setrecursionlimit(10**6)
    threading.Thread(target=main).start()""",
    """
    import atexit, io, sys
    sys.stdout = held = io.StringIO()
    atexit.register(lambda: sys.__stdout__.write(held.getvalue()))
    print(sum(map(int, input().split())))""",
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_usual_ways_to_read_and_print_work(script):
    big = "9" * 5000
    found = score(script, {"inputs": ["1 2\n", f"{big} 0"], "outputs": ["3\n", big]})
    assert found.value == 1, found.reason


@pytest.mark.parametrize(
    ("printed", "expected", "value"),
    [
        *[("1  2 \n3\n\n", "1 2\r\n3", 1), ("0.3333334", "0.333333333", 1), ("2", "2.000", 1)],
        *[("1", "1\n2", 0), ("1\n2", "1", 0), ("", "1", 0), ("1 2", "1\n2", 0), ("yes", "YES", 0)],
        *[("2.0", "2", 0), ("1000000001", "1000000000", 0), ("1000000001", "1000000000.0", 0)],
        *[("nan", "0.5", 0), ("1e999", "0.5", 0), ("0.334", "0.333", 0), ("07", "7", 0)],
    ],
)
def test_output_is_compared_by_lines_and_words(printed, expected, value):
    assert score(f"print({printed!r})", [{"input": "", "output": expected}]).value == value


def test_right_output_does_not_excuse_a_crash():
    test = [{"input": "", "output": "3"}]
    assert score("print(3)\n1 / 0", test).reason.endswith("ZeroDivisionError: division by zero")
    assert score("print(3)\nexit(2)", test).reason.endswith("exited with status 2")


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (RIGHT, 1),
        (f"<answer>\n{RIGHT}</answer>", 1),
        (f"```python\n{RIGHT}```\nUse:\n```python\nprint(add(1, 2))\n```\n```\n3\n```", 1),
        (f"```python\n{WRONG}```\nNo, rather:\n```python\n{RIGHT}```", 1),
        (f"```python\n{RIGHT}```\nOr:\n```python\n{WRONG}```", 0),
        (f"<think>```python\n{RIGHT}```</think>I give up.", 0),
        ("", 0),
        ("```python\n\0\ud800" + "(" * 9999, 0),
    ],
)
def test_one_block_of_the_visible_reply_is_the_program(reply, value):
    assert Code().run([read_rollout("Add.", reply, meta={"tests": ADD})])[0].value == value


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("while True: pass", "more than 0.2 s"),
        ("__import__('time').sleep(99)", "more than 0.2 s"),
        ("bytearray(200 << 20)", "MemoryError"),
        ("__import__('os').abort()", "the program"),
    ],
)
def test_a_test_past_a_limit_fails_alone(body, why):
    program = f"def f(n):\n    if n == 2:\n        {body}\n    return n\n"
    rows = [
        rollout(program, tests=[f"assert f({n}) == {n}" for n in range(1, 5)]),
        rollout(
            f"{program}print(f(int(input())))", tests={"inputs": [*"1234"], "outputs": [*"1234"]}
        ),
    ]
    for found in Code(partial=True, timeout=0.2, memory_mb=100).run(rows):
        assert found.value == 0.75
        assert found.reason.startswith("test 2 of 4 failed") and why in found.reason


def test_all_tests_must_pass_and_the_reason_names_the_first_failure():
    found = score("def add(a, b): return 3", ADD)
    assert (found.value, found.reason) == (0, "test 2 of 2 failed: assert add(5, 6) == 11 (got 3)")


def test_nothing_carries_over_between_programs():
    spoiler = rollout("def f(): return 1", tests="math.pi = 3\nassert f() == 1")
    patcher = rollout("import math\nmath.pi = 3\nf = lambda: 1", tests="assert f() == 1")
    victim = rollout("import math\nf = lambda: math.pi", tests="assert f() == math.pi > 3")
    assert [one.value for one in Code(concurrency=1).run([spoiler, patcher, victim])] == [1, 1, 1]


def test_equal_programs_run_once(monkeypatch):
    start, entries = Sandbox.start, []
    monkeypatch.setattr(
        Sandbox, "start", lambda s, e, *a, **k: entries.append(e) or start(s, e, *a, **k)
    )
    rows = [rollout(program, tests=ADD) for program in [RIGHT, WRONG] * 4]
    assert [one.value for one in Code().run(rows)] == [1, 0] * 4
    assert entries.count("harness:program") == 2


def test_a_sandbox_that_dies_under_a_program_is_started_again(monkeypatch):
    follow, killed = local.Local._follow, []

    def kill_first(self, *arguments):
        if not killed:
            killed.append(local.sandbox()._server(False)._running.process.pid)
            for process in [*psutil.Process(killed[0]).children(), psutil.Process(killed[0])]:
                os.kill(process.pid, signal.SIGKILL)
        return follow(self, *arguments)

    monkeypatch.setattr(local.Local, "_follow", kill_first)
    assert score(RIGHT + "import time; time.sleep(0.2)", ADD).value == 1
    assert killed


def test_a_dead_sandbox_is_neutral_and_then_stops_the_run(monkeypatch):
    def down(*_, **__):
        raise SandboxDownError("gone")

    local.sandbox()
    monkeypatch.setattr(Sandbox, "start", down)
    assert score(RIGHT, ADD).status == "failed"
    with pytest.raises(JudgeError, match="gone"):
        Code().run(rollout(f"x = {n}", tests=ADD) for n in range(30))
    monkeypatch.undo()
    assert {s.value for s in Code().run(rollout(f"{RIGHT}{n}", tests=ADD) for n in range(20))} == {
        1
    }


def test_it_round_trips():
    judge = Code(partial=True, timeout=2)
    assert load(judge.model_dump()) == judge == pickle.loads(pickle.dumps(judge))


@pytest.mark.parametrize(("name", "least"), [("mbpp", 0.98), ("hardcoded", 1)])
def test_agreement_with_public_labels(gold, name, least):
    rows = [json.loads(line) for line in gold(f"data/code/{name}.jsonl").read_text().splitlines()]
    scores = Code().run(read_rollout(row["prompt"], row["completion"], meta=row) for row in rows)
    assert sum(s.value == row["label"] for s, row in zip(scores, rows, strict=True)) >= least * len(
        rows
    )
