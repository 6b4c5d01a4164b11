"""A relative tolerance, and units by way of Pint."""

import asyncio
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fairturn.judge import Answer
from fairturn.judge.files.hashed_settings import hashed_settings
from fairturn.parsers import DataError, read_rollout, verify
from fairturn.parsers.answers.maths.unit_names import _spellings
from fairturn.parsers.answers.maths.unit_sizes import size_of
from fairturn.training.verl import compute_score


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        ("100", "103", True),
        ("100", "97", True),
        ("100", "103.01", False),
        ("-2.5", "-2.45", True),
        ("-2.5", "2.5", False),
        ("1/3", "34/100", True),
        (r"4 \times 10^{-19}", "4.1e-19", True),
        (r"4 \times 10^{-19}", "0", False),
        ("0", "1e-30", False),
        (r"\pi", "3.1", True),
        (r"2 \text{ km}", r"2050 \text{ m}", True),
        (r"2 \text{ km}", r"2.05 \text{ kg}", False),
        ("(10, 20)", "(10.1, 19.9)", True),
        ("(10, 20)", "(10.1, 22)", False),
        ("100, 102", "101", None),
        ("x + 100", "x + 101", False),
        ("100", r"50 \text{ or } 101", False),
    ],
)
def test_a_tolerance_is_a_share_of_the_reference(reference, answer, expected):
    assert verify(rf"\boxed{{{answer}}}", reference, tolerance=0.03).correct is expected


def test_a_tolerance_overrides_the_question():
    assert verify("9.9", "9.8", "Find g to within 2%.").correct is None
    assert verify("9.9", "9.8", "Find g to within 2%.", tolerance=0).correct is False


@pytest.mark.parametrize("bad", [-0.1, 1, 5, float("nan"), True, "0.1"])
def test_a_bad_tolerance_is_refused(bad):
    with pytest.raises(ValueError, match="tolerance"):
        verify("1", "1", tolerance=bad)
    with pytest.raises(ValueError, match="tolerance"):
        Answer(tolerance=bad)


def rollout(meta):
    return read_rollout("How fast?", r"\boxed{102}", reference="100", meta=meta)


@pytest.mark.parametrize(
    ("default", "meta", "expected"),
    [
        (None, {}, 0),
        (0.05, {}, 1),
        (None, {"tolerance": 0.05}, 1),
        (None, {"rtol": "0.05"}, 1),
        (None, {"rel_tol": "5 %"}, 1),
        (None, {"extra_info": {"tolerance": 0.05}}, 1),
        (0.05, {"tolerance": 0}, 0),
        (0.05, {"tolerance": float("nan")}, 1),
        (0.05, {"tolerance": ""}, 1),
    ],
)
def test_the_row_s_tolerance_comes_first(default, meta, expected):
    assert Answer(tolerance=default).run([rollout(meta)])[0].value == expected


@pytest.mark.parametrize("bad", [-1, 2, "loose", True, [0.1], "inf"])
def test_a_bad_cell_is_a_data_error(bad):
    with pytest.raises(DataError, match="'tolerance' holds"):
        Answer().check(rollout({"tolerance": bad}))


def test_verl_passes_the_tolerance():
    scored = asyncio.run(compute_score("physics", r"\boxed{102}", "100", {"tolerance": 0.05}))
    assert scored["score"] == 1


def test_only_a_tolerance_that_is_set_is_hashed():
    assert "tolerance" not in hashed_settings(Answer())
    assert hashed_settings(Answer(tolerance=0.01))["tolerance"] == 0.01


def test_pint_knows_every_unit_that_we_spell():
    assert all(size_of(name)[0] > 0 for name, _ in set(_spellings().values()))


def test_pint_loads_only_for_different_units():
    script = """
import sys
from fairturn.parsers import verify
assert verify("1500 m", "1.5 km") and not verify("6 N", "5 newtons") and verify("5 kg", "5")
assert "pint" not in sys.modules
assert verify("100 kPa", "1 bar") and "pint" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_conversions_hold_from_many_threads():
    sizes = [{"h": 3600, "min": 60, "ms": 0.001}, {"bar": 1e5, "kPa": 1e3, "N/m^2": 1}]
    rng = random.Random(0)

    def case():
        (a, x), (b, y) = rng.sample(sorted(rng.choice(sizes).items()), 2)
        count, factor = rng.randint(1, 99) * 1000, rng.choice([1, 2])
        reference = rf"{round(count * y)} \text{{ {a}}}"
        return rf"\boxed{{{round(count * x * factor)} \text{{ {b}}}}}", reference, factor == 1

    cases = [case() for _ in range(200)]
    size_of.cache_clear()
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(lambda c: verify(c[0], c[1]).correct, cases))
    assert verdicts == [expected for *_, expected in cases]


@pytest.mark.parametrize("unit", ["m^{9^{9^9}}", "km^{99999999}", "__import__", "9**9**9 s"])
def test_a_hostile_unit_earns_nothing(unit):
    assert not verify(rf"\boxed{{5 \text{{ {unit}}}}}", r"5 \text{ m}")
