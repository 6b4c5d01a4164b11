"""Each distinct request is paid for once: merging, the cache, and what is counted."""

import asyncio
import json
import multiprocessing
import os
import pickle
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import diskcache
import pytest

from fairturn.judge import Usage, load


def change_entries(mode, value):
    file = Path(os.environ["FAIRTURN_CACHE_DIR"], "v1", "cache.db")
    with closing(sqlite3.connect(file)) as database, database:
        assert database.execute("UPDATE Cache SET mode = ?, value = ?", (mode, value)).rowcount


def test_equal_answers_share_a_call_and_a_second_run_makes_none(scripted, answers):
    scripted.script = lambda p: scripted.verdict("incorrect" if "Lyon" in p else "correct")
    judge, batch = load(scripted.spec), answers("Paris", "<think>hm</think>Paris", "Lyon")
    first, second = judge.run(batch), judge.run(batch)
    assert len(scripted.bodies) == 2
    assert [s.usage.calls for s in first] == [1, 0, 1]
    assert [s.usage for s in second] == [Usage(cache_hits=1)] * 3
    assert [s.value for s in first] == [s.value for s in second] == [1, 1, 0]


def test_cost_is_unknown_without_a_price(scripted, answers):
    [unknown] = load(scripted.spec).run(answers("Paris"))
    [known] = load(scripted.spec | {"price": {"input": 2, "output": 10}}).run(answers("Lyon"))
    assert unknown.usage == Usage(calls=1, input_tokens=100, output_tokens=10, cost=None)
    assert known.usage.cost == pytest.approx(300e-6)


def test_batches_in_flight_share_a_call_that_outlives_a_cancelled_one(scripted, answers):
    release = threading.Event()
    scripted.script = lambda _: release.wait(30) and scripted.verdict("correct")
    judge = load(scripted.spec | {"cache": False})

    async def arrived(count):
        while len(scripted.bodies) < count:
            await asyncio.sleep(0.01)

    async def overlap():
        first = asyncio.create_task(judge.score_many(answers("Paris")))
        await arrived(1)
        second = asyncio.create_task(judge.score_many(answers("Paris", "Lyon")))
        await arrived(2)
        first.cancel()
        await asyncio.sleep(0.05)
        release.set()
        return await second

    assert [s.value for s in asyncio.run(overlap())] == [1, 1]
    assert len(scripted.bodies) == 2


def test_concurrency_is_bounded(scripted, answers):
    together, active, peaks = threading.Barrier(3, timeout=30), [], []

    def script(prompt):
        active.append(prompt)
        together.wait()
        time.sleep(0.05)
        peaks.append(len(active))
        active.remove(prompt)
        return scripted.verdict("correct")

    scripted.script = script
    load(scripted.spec | {"concurrency": 3}).run(answers(*"abcdefghi"))
    assert max(peaks) == 3


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ({"model": "openai/other"}, 2),
        ({"temperature": 0}, 2),
        ({"max_tokens": 50}, 2),
        ({"extra_body": {"seed": 1}}, 2),
        ({"explain": False}, 2),
        ({"cache": False}, 2),
        ({"timeout": 9, "concurrency": 2, "price": {"input": 1, "output": 1}}, 1),
    ],
)
def test_the_key_holds_what_can_change_a_verdict(scripted, answers, change, calls):
    load(scripted.spec).run(answers("Paris"))
    load(scripted.spec | change).run(answers("Paris"))
    assert len(scripted.bodies) == calls


@pytest.mark.parametrize(
    "response",
    [(500, {}), (400, {"error": "exceeds the context size"}), "", "no idea", "{}", '{"v'],
)
def test_failures_and_useless_replies_are_not_stored(scripted, answers, response):
    judge, working = load(scripted.spec | {"retries": 0}), scripted.script
    scripted.script = lambda _: response
    assert judge.run(answers("Paris"))[0].value is None
    scripted.script = working
    assert judge.run(answers("Paris"))[0].value == 1


def test_a_pickled_or_damaged_entry_is_asked_again(scripted, answers):
    judge = load(scripted.spec)
    judge.run(answers("Paris"))
    planted = pickle.dumps('{"text": "{\\"verdict\\": \\"incorrect\\"}"}')
    for calls, entry in enumerate([(4, planted), (1, "{"), (1, "{}"), (1, '{"text": 1}')], start=2):
        change_entries(*entry)
        assert judge.run(answers("Paris"))[0].value == 1
        assert len(scripted.bodies) == calls


@pytest.mark.parametrize("obstacle", ["kept", "kept/v1/cache.db"])
def test_an_unusable_cache_warns_once(scripted, answers, tmp_path, caplog, obstacle):
    (tmp_path / obstacle).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / obstacle).write_bytes(b"not a database" * 100)
    judge = load(scripted.spec | {"cache": str(tmp_path / "kept")})
    assert [s.value for s in judge.run(answers("a", "b")) + judge.run(answers("c"))] == [1, 1, 1]
    assert caplog.text.count("verdict cache") == 1


def test_a_cache_folder_lies_beside_its_spec(scripted, answers, tmp_path):
    spec = tmp_path / "judge.yaml"
    spec.write_text(f"{{type: reference, model: openai/m, base_url: '{scripted.url}', cache: c}}")
    load(spec).run(answers("Paris"))
    assert (tmp_path / "c/v1/cache.db").exists()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_calls_and_caches_for_its_parent(scripted, answers):
    judge = load(scripted.spec)
    judge.run(answers("Paris"))
    context = multiprocessing.get_context("fork")
    child = context.Process(target=judge.run, args=[answers("Lyon")], daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert [s.usage.calls for s in judge.run(answers("Lyon", "Nice"))] == [0, 1]


WRITER = """
import itertools, json, sys
from fairturn.judge import load
from fairturn.parsers import read_rollout

judge = load(json.loads(sys.argv[1]))
for step in itertools.count():
    texts = [f"{sys.argv[2]} {step} {k}" for k in range(8)]
    judge.run(read_rollout("Capital of France?", text, reference="Paris") for text in texts)
    print(json.dumps(texts), flush=True)
"""


def test_processes_that_share_the_cache_and_are_killed_lose_no_finished_batch(scripted, answers):
    command = [sys.executable, "-c", WRITER, json.dumps(scripted.spec)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    writers = [subprocess.Popen([*command, name], **pipes) for name in "ab"]
    try:
        lines = [writer.stdout.readline() for writer in writers for _ in range(3)]
    finally:
        for writer in writers:
            writer.kill()
    assert [writer.communicate()[1] for writer in writers] == [b"", b""]
    scores = load(scripted.spec).run(answers(*(t for line in lines for t in json.loads(line))))
    assert [(s.value, s.usage) for s in scores] == [(1, Usage(cache_hits=1))] * 48


def test_a_full_cache_warns_and_is_still_read(scripted, answers, caplog, monkeypatch):
    # SQLite gives the same error at its page limit as on a full disk.
    monkeypatch.setitem(diskcache.core.DEFAULT_SETTINGS, "sqlite_max_page_count", 12)
    judge = load(scripted.spec)
    judge.run(answers("Paris"))
    scripted.script = lambda _: scripted.verdict("correct", reason="long " * 20_000)
    assert [s.value for s in judge.run(answers("a", "b"))] == [1, 1]
    assert caplog.text.count("disk is full") == 1
    assert judge.run(answers("Paris"))[0].usage == Usage(cache_hits=1)


@pytest.mark.parametrize("cache", [True, False])
def test_a_request_that_comes_again_late_in_a_batch_is_paid_for_once(scripted, answers, cache):
    spec = {"type": "rubric", "criteria": ["Polite."], "concurrency": 2, "cache": cache}
    scripted.script = lambda _: '{"verdict_1": "yes"}'
    scores = load(scripted.spec | spec).run(answers("a", "b", "c", "a", "d", "b"))
    assert [(s.value, s.usage.calls) for s in scores] == [(1, n) for n in (1, 1, 1, 0, 1, 0)]
    assert len(scripted.bodies) == 4
