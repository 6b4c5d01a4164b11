"""The layouts in which data sets keep their tests."""

import base64
import csv
import json
import os
import pickle
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairturn.cli import main
from fairturn.judge import Code
from fairturn.parsers import DataError, read_rollout

FUNCTION = "def add(a, b):\n    return a {} b"
METHOD = "class Solution:\n    def add(self, a: int, b: int) -> int:\n        return a {} b"
SCRIPT = "a, b = map(int, sys.stdin.read().split())\nprint(a {} b)"
ASSERTS = ["assert add(1, 2) == 3", "assert add(5, 0) == 5"]
PAIRS = [{"input": "1 2\n", "output": "3\n"}, {"input": "5\n0", "output": "5"}]
APPS = {"inputs": ["1 2\n", "5 0\n"], "outputs": ["3\n", "5\n"]}
CALLS = {"fn_name": "add", "inputs": [[1, 2], [5, 0]]}
HUGE = "9" * 5000


def packed(value):
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def live(kind, **row):
    first, second = (
        {**pair, "input": pair["input"].replace(" ", "\n"), "testtype": kind} for pair in PAIRS
    )
    private = packed(json.dumps([second]))
    return {"public_test_cases": json.dumps([first]), "private_test_cases": private, **row}


CHECK = "def check(candidate):\n    assert candidate(1, 2) == 3\n    assert candidate(5, 0) == 5\n"
ROWS = {
    "HumanEval": (FUNCTION, {"test": CHECK, "entry_point": "add"}),
    "check is called": (FUNCTION, {"test": CHECK + "check(add)", "entry_point": "add"}),
    "LeetCode": (METHOD, {"test": CHECK, "entry_point": "Solution().add"}),
    "MBPP": (
        FUNCTION,
        {
            "test_list": ["assert add(one, 2) == floor(3.5)"],
            "challenge_test_list": ASSERTS[1:],
            "test_setup_code": "one = 1",
            "test_imports": ["from math import floor"],
        },
    ),
    "array": (FUNCTION, {"test_list": np.array(ASSERTS), "challenge_test_list": np.array([])}),
    "printed array": (FUNCTION, {"test_list": str(np.array(ASSERTS))}),
    "APPS": (SCRIPT, {"input_output": json.dumps(APPS)}),
    "lines": (SCRIPT, {"input_output": {"inputs": [["1", "2"], ["5 0"]], "outputs": [["3"], 5]}}),
    "calls": (FUNCTION, {"input_output": json.dumps({**CALLS, "outputs": [3, 5]})}),
    "wrapped": (METHOD, {"input_output": json.dumps({**CALLS, "outputs": [[3], [5]]})}),
    "huge": (
        FUNCTION,
        {"input_output": f'{{"fn_name":"add","inputs":[[1,2],[{HUGE},0]],"outputs":[3,{HUGE}]}}'},
    ),
    "LiveCodeBench": (SCRIPT, live("stdin", metadata="{}")),
    "LiveCodeBench calls": (METHOD, live("functional", metadata='{"func_name": "add"}')),
    "open-r1": (SCRIPT, {"verification_info": {"language": "python", "test_cases": PAIRS}}),
    "open-instruct": (FUNCTION, {"ground_truth": ASSERTS}),
    "open-instruct JSON": (FUNCTION, {"ground_truth": json.dumps(ASSERTS)}),
    "open-instruct nested": (FUNCTION, {"ground_truth": [json.dumps(ASSERTS)]}),
    "open-instruct pickle": (SCRIPT, {"ground_truth": packed(json.dumps(PAIRS))}),
    "open-instruct stdio": (SCRIPT, {"ground_truth": PAIRS}),
    "verl": (SCRIPT, {"reward_model": {"ground_truth": json.dumps(APPS)}}),
    "verl asserts": (FUNCTION, {"reward_model": {"ground_truth": {"assert_case": ASSERTS}}}),
    "KodCode": (
        FUNCTION,
        {"test": "from solution import add\ndef test_a(): {}\ndef test_b(): {}".format(*ASSERTS)},
    ),
}


@pytest.mark.parametrize("name", ROWS)
def test_a_layout_is_read_with_no_spec(name):
    program, row = ROWS[name]
    reference = row.get("ground_truth") or row.get("reward_model", {}).get("ground_truth")
    meta = {} if reference else row
    rollouts = [
        read_rollout("Add.", program.format(s), reference=reference, meta=meta) for s in "+-"
    ]
    assert [score.value for score in Code(partial=True).run(rollouts)] == [1, 0.5]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_file_that_mixes_layouts(tmp_path, capsys, suffix):
    names = ["HumanEval", "MBPP", "APPS", "LiveCodeBench calls", "open-r1", "KodCode", "verl"]
    if suffix != "parquet":
        names += ["open-instruct", "open-instruct stdio", "open-instruct JSON"]
    rows = [
        {"prompt": "Add.", "completion": ROWS[name][0].format(sign), **ROWS[name][1]}
        for name in names
        for sign in "+-"
    ]
    for row in rows:
        row["ground_truth"] = row.pop("reward_model", row).get("ground_truth")
    columns = list(dict.fromkeys(key for row in rows for key in row))
    rows = [{key: row.get(key) for key in columns} for row in rows]
    file = tmp_path / f"rows.{suffix}"
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), file)
    elif suffix == "csv":
        with file.open("w", newline="") as out:
            csv.writer(out).writerows([columns, *(row.values() for row in rows)])
    else:
        file.write_text("\n".join(map(json.dumps, rows)))
    assert main(["score", str(file), "--judge", "code"]) == 0
    values = [json.loads(line)["value"] for line in capsys.readouterr().out.splitlines()]
    assert values == [1, 0] * len(names)


PROMPT = 'import math\n\ndef encode(n):\n    return n + 1\n\ndef decode(n):\n    """Undo it."""\n'


@pytest.mark.parametrize("prompt", [PROMPT, f"Complete this:\n```python\n{PROMPT}```"])
@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("    m = math.floor(n)\n    return m - 1\n", 1),
        ("    if n:\n        n -= 1\n    return n\n```\nThat is all.", 1),
        ("```python\n    m = n\n    return m - 1\n```", 1),
        ("```python\ndef decode(n):\n    return math.floor(encode(n)) - 2\n```", 1),
        ("```python\ndef encode(n): return n\ndef decode(n): return n\n```", 0),
        ("    pass", 0),
    ],
)
def test_a_prompts_helpers_and_imports_come_from_the_prompt(prompt, reply, value):
    row = {"entry_point": "decode", "test": "def check(f):\n    assert f(encode(4)) == 4"}
    assert Code().run([read_rollout(prompt, reply, meta=row)])[0].value == value


PYTEST_FILE = """
import io, unittest, pytest
import solution
from unittest.mock import patch
from solution import Box, half, greet

@pytest.fixture(params=[2, 4])
def box(request):
    yield Box(request.param)

def test_fixture(box):
    assert half(box.size) in (1, 2)

@pytest.mark.parametrize("n, expected", [(1, 0.5), pytest.param(0.2, 0.1, id="small")])
def test_half(n, expected):
    assert solution.half(n) == pytest.approx(expected)

@pytest.mark.skip(reason="not yet")
def test_left_out():
    assert False

def test_prints(capsys, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: "Ann")
    greet()
    assert capsys.readouterr().out == "Hi Ann\\n"

@patch("builtins.print")
def test_mock(printed):
    with patch("sys.stdin", io.StringIO("Bo\\n")):
        greet()
    printed.assert_called_once_with("Hi", "Bo")

class TestErrors:
    def setup_method(self):
        self.bad = -1
    def test_raises(self):
        with pytest.raises(ValueError, match="negative") as caught:
            half(self.bad)
        assert str(caught.value) == "negative"

class Old(unittest.TestCase):
    def setUp(self):
        self.box = Box(3)
    def test_it(self):
        self.assertAlmostEqual(half(self.box.size), 1.5)
        self.assertRaises(ValueError, half, -1)

if __name__ == "__main__":
    unittest.main()
"""
SOLUTION = """
class Box:
    def __init__(self, size): self.size = size
def half(n):
    if n < 0: raise ValueError("negative")
    return n / 2
def greet(): print("Hi", input())
"""


@pytest.mark.parametrize(
    ("change", "passed"),
    [(("", ""), 8), (("/ 2", "/ 3"), 3), (("Hi", "Ho"), 6), (("ValueError", "KeyError"), 6)],
)
def test_a_pytest_file(change, passed):
    [score] = Code(partial=True).run(
        [read_rollout("", SOLUTION.replace(*change), meta={"test": PYTEST_FILE})]
    )
    assert score.details == {"passed": passed, "tests": 8}, score.reason


def test_tests_column_names_any_other():
    rollout = read_rollout("", FUNCTION.format("+"), meta={"mine": ASSERTS, "test": "assert f()"})
    assert Code(tests_column="mine").run([rollout])[0].value == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({}, "no tests"),
        ({"test_list": []}, "no tests"),
        ({"input_output": {"inputs": [], "outputs": []}}, "empty"),
        ({"test_list": ["assert f(1 == 2"]}, "not valid Python"),
        ({"test_list": ["f(1) == 2", "assert True"]}, "check nothing"),
        ({"test_list": ["assert 1 == 1"]}, "never use the program"),
        ({"test": CHECK}, "check nothing"),
        ({"test": "def test_it():\n    f()"}, "check nothing"),
        ({"test": "def test_it(mocker):\n    assert f(mocker)"}, "fixture 'mocker'"),
        ({"test": "import nowhere\nassert f()"}, "import 'nowhere'"),
        ({"input_output": {"inputs": ["1"], "outputs": ["1", "2"]}}, "1 inputs but 2 outputs"),
        ({"input_output": {"inputs": ["1"], "outputs": ["\n"]}}, "check nothing"),
        ({"input_output": '{"inputs": ["1"], "outp'}, "not valid Python"),
        ({"private_test_cases": packed(os.getcwd)}, "only plain data"),
        ({"verification_info": {"language": "cpp", "test_cases": PAIRS}}, "sandbox_url"),
    ],
)
def test_broken_tests_are_a_data_error(row, cause):
    with pytest.raises(DataError, match=cause):
        Code().check(read_rollout("Add.", "", meta=row))
