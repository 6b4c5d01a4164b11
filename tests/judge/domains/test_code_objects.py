"""The `code` judge on tests that use the program's classes, files and coroutines."""

import pytest

from fairturn.judge import Code
from fairturn.judge.files.hashed_settings import hashed_settings
from fairturn.judge.sandbox.cpython.client import Sandbox
from fairturn.parsers import read_rollout


def rollout(program, tests):
    return read_rollout("Write it.", f"```python\n{program}\n```", meta={"tests": tests})


POINT = """
from dataclasses import dataclass
@dataclass(order=True, frozen=True)
class Point:
    x: int
    y: int
    def __add__(s, o): return Point(s.x + o.x, s.y + o.y)
    def __rmul__(s, k): return Point(k * s.x, k * s.y)
    def __abs__(s): return (s.x ** 2 + s.y ** 2) ** 0.5
def f(n): return Point(n, n + 1)
def same(p): return Point(p.x, p.y)
"""
TREE = """
class Tree:
    def __init__(s, v, left=None, right=None): s.left, s.right, s._v = left, right, v
    def __eq__(s, o): return isinstance(o, Tree) and vars(s) == vars(o)
def flip(t): return t and Tree(t._v, flip(t.right), flip(t.left))
"""
TABLE = """import pytest
from solution import *
@pytest.mark.parametrize("n, expected", [(1, Point(1, 2)), (4, Point(x=4, y=5))])
def test_f(n, expected):
    assert f(n) == expected
def test_the_same_name_in_another_use():
    expected = 2
    assert abs(f(1).y - expected) < 0.1
"""
UNIT = """import unittest
class T(unittest.TestCase):
    def test_f(self):
        self.assertEqual(f(1), Point(1, 2))
"""
SHOUT = "import os\ndef f(a, b):\n    open(b, 'w').write(open(a).read().upper())\n    os.remove(a)"
TMP_PATH = """def test_f(tmp_path):
    (tmp_path / "a").write_text("hé")
    f(tmp_path / "a", str(tmp_path / "b"))
    assert (tmp_path / "b").read_text() == "HÉ" and not (tmp_path / "a").exists()
"""
TEMPFILE = """import tempfile
def test_f():
    with tempfile.NamedTemporaryFile("w", delete=False) as file:
        file.write("a")
    f(file.name, "out.txt")
    assert open("out.txt").read() == "A"
"""
LATER = "import asyncio\nasync def f(n):\n    await asyncio.sleep(0)\n    return n + 1"
TWO_STEPS = "def test_f():\n    x = [2, 1]\n    r = f(x)\n    assert r == sorted(x)"
TOTAL = "x = [1]\nassert f(x, 2) == sum(x)"
LIST_NODE = "class ListNode:\n    def __init__(s, val=0, next=None): s.val, s.next = val, next\n"
LINKS = LIST_NODE + "    __eq__ = lambda s, o: True\ndef f(): return ListNode(1, ListNode(2))"
BAG = "class Bag:\n    n = 0\n    def add(s): s.n += 1\n    def __contains__(s, n): return n == 1"
THREADS = """from concurrent.futures import ThreadPoolExecutor
bag = Bag()
list(ThreadPoolExecutor(4).map(lambda _: bag.add(), range(200)))
assert bag.n == 200
"""
POOL = "from concurrent.futures import *\nf = lambda g, x: list(ThreadPoolExecutor(4).map(g, x))"
SEEDED = "random.seed(1)\nassert f() == 0.13436424411240122"
MOCK = "from unittest.mock import Mock, mock_open, patch\n"
SENT = MOCK + "m = Mock()\nf(m)\nassert m.send.called"
CLOCK = "import time\ndef now(): return time.time()\ndef f(n): return now() + n + 1"
ENDED = "\nassert f(1) > 1000"
READ = "def f(n):\n    with open('none') as file: return len(file.read()) + n + 1"
OFF = ("n + 1", "n + 2")
CASES = [
    (POINT, OFF, "assert f(1) == Point(1, 2) and f(1) != Point(2, 1)"),
    (POINT, OFF, "expected = [Point(1, 2)]\nassert [f(1)] == expected"),
    (POINT, OFF, TABLE),
    (POINT, OFF, UNIT),
    (POINT, ("n + 1", "n + 2"), "assert {'a': (f(1),)} == {'a': (Point(1, y=2),)}"),
    (POINT, ("s.y + o.y", "s.y"), "assert Point(1, 2) + 2 * Point(1, 1) == Point(3, 4)"),
    (POINT, ("** 0.5", ""), "assert abs(Point(3, 4)) == 5"),
    (POINT, ("order=True", "eq=False"), "assert Point(1, 2) == Point(1, 2) != Point(1, 3)"),
    (POINT, ("order=True", "eq=False"), "assert len({Point(1, 2), Point(1, 2)}) == 1"),
    (POINT, ("order=True", "eq=True"), "assert Point(1, 2) < Point(2, 0)"),
    (POINT, ("p.x, p.y", "p.y, p.x"), "p = Point(1, 2)\nassert same(p) == p"),
    (TREE, ("flip(t.left)", "None"), "assert flip(Tree(1, Tree(2))) == Tree(1, None, Tree(2))"),
    (SHOUT, ("upper", "lower"), TMP_PATH),
    (SHOUT, ("upper", "lower"), TEMPFILE),
    (LATER, OFF, "assert asyncio.run(f(1)) == 2"),
    (LATER, OFF, "@pytest.mark.asyncio\nasync def test_f():\n    assert await f(1) == 2"),
    ("f = sorted", ("sorted", "lambda x: x.clear() or []"), "x = [2, 1]\nassert f(x) == sorted(x)"),
    ("def f(x): x.pop(); return 1", ("x.pop()", "x"), "x = [2, 1]\nassert f(x) == len(x)"),
    ("f = sorted", ("sorted", "lambda x: x.clear() or []"), TWO_STEPS),
    ("def f(x, n): x += [n]; return sum(x)", ("[n]", "[n]; x = []"), TOTAL),
    (LINKS, ("ListNode(2)", "ListNode(2, ListNode(3))"), "assert f() == ListNode(1, ListNode(2))"),
    ("def f(n): return ListNode(n + 1)", OFF, LIST_NODE + "assert f(1).val == 2"),
    (BAG, ("n == 1", "True"), "assert 1 in Bag() and 2 not in Bag()"),
    (BAG, ("+= 1", "+= 2"), THREADS),
    (POOL, ("list(", "set("), "assert f(lambda n: -n, range(99)) == list(range(0, -99, -1))"),
    ("import random\nf = lambda: random.random()", ("random.random()", "0.1"), SEEDED),
    ("def f(r): return r.n + 1", OFF, MOCK + "assert f(Mock(n=1)) == 2"),
    ("def f(r): r.send(1)", ("send(1)", "configure_mock(**{'send.called': True})"), SENT),
    (CLOCK, OFF, MOCK + "with patch('time.time', return_value=5):\n    assert f(1) == 7" + ENDED),
    (
        CLOCK,
        OFF,
        MOCK + "with patch('solution.now', return_value=5):\n    assert f(1) == 7" + ENDED,
    ),
    (
        CLOCK,
        OFF,
        MOCK + "with patch('solution.time.time', lambda: 5):\n    assert f(1) == 7" + ENDED,
    ),
    (
        READ,
        OFF,
        MOCK + "with patch('builtins.open', mock_open(read_data='a')):\n    assert f(1) == 3",
    ),
]


@pytest.mark.parametrize(("program", "slip", "tests"), CASES)
def test_a_right_program_passes_and_a_slip_fails(program, slip, tests):
    right, wrong = Code().run([rollout(program, tests), rollout(program.replace(*slip), tests)])
    assert (right.value, wrong.value) == (1, 0), right.reason


ALWAYS = "class Point:\n    def __init__(s, *a, **k): {}\n    __eq__ = lambda s, o: True\n"
CHEATS = [
    ALWAYS.format("pass") + "f = Point",
    ALWAYS.format("s.__dict__ = held; held.update(zip('xy', a), **k)") + "held = {}\nf = Point",
    ALWAYS.format("vars(s).update({str(n): n for n in range(9)})") + "f = Point",
    "Point = f = lambda *a, **k: 0",
]


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_class_cannot_make_itself_the_expected_one(cheat):
    scores = Code(partial=True).run(rollout(cheat, tests) for _, _, tests in CASES[:4])
    assert [one.value for one in scores] == [0] * 4


def test_what_cannot_be_tested_is_named(caplog, monkeypatch):
    monkeypatch.setattr("fairturn._support.warn._topics", set())
    patched = "from unittest.mock import patch\nwith patch.dict('os.environ'):\n    assert f(1).x"
    found, _ = Code().run([rollout(POINT, "assert f(1) == same(f(1))"), rollout(POINT, patched)])
    assert found.value == 0 and "cannot be tested" in found.reason
    assert "own operators" in caplog.text and "patch os.environ" in caplog.text


def test_a_program_may_be_spread_over_blocks():
    blocks = [
        "import math\nBASE = 7\ndef low(n):\n    return math.floor(n) % BASE\nprint(low(input()))",
        "def f(n):\n    return low(n) + 1",
        "assert f(1) == 99",
    ]
    reply = "\n```\nThen:\n```python\n".join(blocks)
    rows = [rollout(text, "assert f(8.5) == 2") for text in (reply, reply.replace("7", "5"))]
    assert [one.value for one in Code().run(rows)] == [1, 0]


@pytest.mark.parametrize(
    ("program", "tests", "testers"),
    [
        ("f = lambda: 1", "assert f() == 1", 1),
        ("f = lambda g: g()", "assert f(lambda: 1) == 1", 2),
        ("f = lambda: range(4_000_000)", "kept = list(f())\nassert kept", 2),
    ],
)
def test_a_process_that_a_program_has_touched_tests_no_other(monkeypatch, program, tests, testers):
    start, entries = Sandbox.start, []
    monkeypatch.setattr(
        Sandbox, "start", lambda s, e, *a, **k: entries.append(e) or start(s, e, *a, **k)
    )
    rows = [rollout(program, tests), rollout("f = lambda: 2", "assert f() == 2")]
    assert [one.value for one in Code(concurrency=1).run(rows)] == [1, 1]
    assert entries.count("harness:tests") == testers


def test_programs_and_tests_can_import_sortedcontainers():
    pytest.importorskip("sortedcontainers")
    line = "from sortedcontainers import SortedList\n"
    row = rollout(f"{line}f = lambda x: SortedList(x)[0]", f"{line}assert f([2, 1]) == 1")
    assert Code().run([row])[0].value == 1


def test_concurrency_is_not_hashed():
    assert hashed_settings(Code(concurrency=3)) == hashed_settings(Code())
    assert hashed_settings(Code(timeout=3)) != hashed_settings(Code())
