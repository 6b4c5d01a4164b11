import asyncio
import subprocess
import sys
import threading
import time
from contextlib import suppress
from fractions import Fraction
from functools import partial

import pytest

from fairturn.judge import JudgeError, Score, load
from fairturn.parsers import read_rollout
from fairturn.training import reward_function

ROLLOUT = read_rollout("Q", "A", id="r7")


def run(call, count=1, **fields):
    return load({"type": "function", "call": call, **fields}).run([ROLLOUT] * count)


@pytest.mark.parametrize(
    ("result", "value"), [(True, 1), (0, 0), (Fraction(1, 4), 0.25), (Score(value=0.5), 0.5)]
)
def test_sync_and_async_functions_give_numbers_or_scores(result, value):
    async def later(rollout):
        return result

    assert run(lambda rollout: result)[0].value == run(later)[0].value == value


@pytest.mark.parametrize(
    "result", [None, "1", -0.1, 2, float("nan"), 10**400, [1]], ids=lambda r: repr(r)[:9]
)
def test_anything_else_raises_even_where_errors_are_undecided(result):
    with pytest.raises(JudgeError, match=r"rollout r7: .* expected a number from 0 to 1"):
        run(lambda rollout: result, on_error="undecided")


def test_an_exception_raises_or_earns_nothing_on_every_turn():
    def broken(rollout):
        return 1 / 0

    with pytest.raises(JudgeError, match=r"rollout r7: .*broken raised ZeroDivisionError"):
        run(broken)
    [score] = run(broken, on_error="undecided", turns=True)
    assert [s.status for s in (score, *score.turns)] == ["undecided"] * 2


def test_a_fault_of_set_up_is_never_undecided():
    def dead(rollout):
        raise JudgeError("no key")

    with pytest.raises(JudgeError, match="no key"):
        run(dead, on_error="undecided")


def test_turn_scores_must_fit_and_are_never_dropped_in_silence():
    with pytest.raises(JudgeError, match="2 turn scores for 1 turns"):
        run(lambda rollout: Score(value=1, turns=[Score(value=1)] * 2))
    reward = reward_function(lambda rollout: Score(value=1, turns=[Score(value=1)]))
    with pytest.raises(JudgeError, match="turns: true"):
        reward(prompts=["Q"], completions=["A"])


def test_threads_run_a_blocking_function_side_by_side():
    everyone = threading.Barrier(3, timeout=30)
    scores = run(lambda rollout: everyone.wait() / 2, count=3, threads=3)
    assert sorted(score.value for score in scores) == [0, 0.5, 1]


def blocks(rollout):
    return rollout.final_text == "A" or threading.Event().wait()


async def waits(rollout):
    return rollout.final_text == "A" or await asyncio.Event().wait()


async def ignores_cancellation(rollout):
    with suppress(asyncio.CancelledError):
        await waits(rollout)
    return 1


@pytest.mark.parametrize("threads", [0, 2])
@pytest.mark.parametrize("call", [blocks, waits, ignores_cancellation, lambda r: waits(r)])
def test_a_rollout_that_times_out_earns_nothing_and_spares_the_others(call, threads):
    judge = {"type": "function", "call": call, "threads": threads, "timeout": 0.2}
    call = {"prompts": ["Q"] * 4, "completions": ["hang", "hang", "A", "A"]}
    assert reward_function(judge)(**call) == [0, 0, 1, 1]


def test_timed_calls_take_turns_and_the_wait_is_not_timed():
    running = threading.Lock()

    def alone(rollout):
        assert running.acquire(blocking=False)
        time.sleep(0.03)
        running.release()
        return 1

    assert {score.value for score in run(alone, count=25, timeout=0.5)} == {1}


@pytest.mark.parametrize("fields", [{"timeout": 30}, {"threads": 1}])
@pytest.mark.parametrize("error", [TimeoutError, StopIteration, SystemExit])
def test_an_error_in_a_thread_is_the_functions_own(error, fields):
    def broken(rollout):
        raise error

    with pytest.raises(JudgeError, match=error.__name__):
        run(broken, **fields)


def test_the_process_exits_while_a_timed_out_call_still_runs():
    code = """
import threading
from fairturn.judge import load
from fairturn.parsers import read_rollout

judge = load({"type": "function", "call": lambda _: threading.Event().wait(), "timeout": 0.05})
print(judge.run([read_rollout("Q", "A")])[0].status)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "undecided\n") and "timed out" in done.stderr


def test_files_of_one_name_are_found_beside_their_own_specs(tmp_path):
    for value in (0, 1):
        (folder := tmp_path / str(value)).mkdir()
        (folder / "rewards.py").write_text(f"def mine(rollout): return {value}")
        (folder / "judge.yaml").write_text("type: function\ncall: rewards:mine")
        assert load(folder / "judge.yaml").run([ROLLOUT])[0].value == value


@pytest.mark.parametrize("call", [lambda rollout: 1, partial(max, 0)])
def test_a_function_with_no_path_is_not_dumped_as_another(call):
    with pytest.raises(ValueError, match="a spec cannot name"):
        load(call).model_dump()
