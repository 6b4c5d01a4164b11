"""`Judge.run` from wherever a trainer may call it."""

import asyncio
import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fairturn.judge import Judge, JudgeError, Score, load


@pytest.fixture
def ask(scripted, answers):
    """One real request, so that the client and the loops are all in play."""
    scripted.script = lambda p: scripted.verdict("incorrect" if "Rome" in p else "correct")
    judge = load(scripted.spec | {"cache": False, "retries": 0, "timeout": 30})
    return lambda *_: [score.value for score in judge.run(answers("Paris", "Rome"))]


def test_from_many_threads(ask):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(12))) == [[1, 0]] * 12


def test_inside_running_loops_and_inside_another_judge(ask, answers):
    async def inside():
        return load(lambda rollout: ask()[0]).run(answers("x"))[0].value

    assert [asyncio.run(inside()), asyncio.run(inside()), ask()] == [1, 1, [1, 0]]


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_after_a_fork_in_both_processes(ask):
    assert ask() == [1, 0]
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(ask()), daemon=True)
    child.start()
    assert results.get(timeout=60) == [1, 0]
    child.join(60)
    assert (child.exitcode, ask()) == (0, [1, 0])


@pytest.mark.parametrize("in_a_loop", [False, True])
def test_ctrl_c_cancels_the_work(answers, in_a_loop):
    cancelled = threading.Event()

    async def slow(rollout):
        try:
            await asyncio.sleep(0.2)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(20)
        except (asyncio.CancelledError, KeyboardInterrupt):
            cancelled.set()
            raise

    async def cell():
        load(slow).run(answers("x"))

    loop = asyncio.new_event_loop()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            loop.run_until_complete(cell()) if in_a_loop else load(slow).run(answers("x"))
    finally:
        signal.signal(signal.SIGINT, before)
        loop.close()
    assert cancelled.wait(10)


@pytest.mark.parametrize(
    ("scores", "message"), [([Score(value=1)], "1 scores for 2"), ([1.0, 0.0], "1.0, not a Score")]
)
def test_a_judge_is_held_to_its_contract(answers, scores, message):
    class Sloppy(Judge):
        async def score_many(self, rollouts):
            return scores

    for judge in (Sloppy(), load({"type": "cascade", "judges": [Sloppy()]})):
        with pytest.raises(JudgeError, match=f"Sloppy gave {message}"):
            judge.run(answers("a", "b"))


def test_text_is_not_a_rollout():
    with pytest.raises(TypeError, match="read_rollout"):
        load("format").run(["Paris"])
