"""Real processes that share a real Redis, each with a disk of its own as if on its own machine."""

import json
import logging
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from itertools import count

import pytest
from redis_server import RedisServer

from fairturn.cli import main
from fairturn.judge import JudgeError, load
from fairturn.judge.redis import check_redis, scripts
from fairturn.parsers import read_rollout

PASSWORD = "hunter2"
# The scripted server writes 10 tokens, so a call holds and costs $1.
PAID = {"price": {"input": 0, "output": 100_000}, "max_tokens": 10}


def texts(name, number):
    return [f"{name} {n}" for n in range(number)]


def score(spec, answers):
    """The values, or the message of the error that stopped the run."""
    rollouts = [read_rollout("Capital of France?", text, reference="Paris") for text in answers]
    try:
        return [one.value for one in load(spec).run(rollouts)]
    except JudgeError as error:
        return str(error)


def score_in_a_fork(spec, answers):
    child = Replica(os.environ["FAIRTURN_CACHE_DIR"] + "-child")
    try:
        return child(score, spec, answers)
    finally:
        child.kill()


def timeouts_met():
    """Count them from now on, apart from the check that runs each second."""
    import redis

    def execute(self, *arguments, real=redis.client.Pipeline.execute, **options):
        try:
            return real(self, *arguments, **options)
        except redis.TimeoutError:
            logging.getLogger("fairturn").info("timed out")
            raise

    redis.client.Pipeline.execute = execute


class Replica:
    """A process that runs this module's functions on request. The tests' own never uses Redis."""

    def __init__(self, folder):
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=self._serve, args=[theirs, str(folder)])
        self._process.start()
        theirs.close()
        self.log = []

    @staticmethod
    def _serve(pipe, folder):
        os.environ["FAIRTURN_CACHE_DIR"] = folder
        log, handler, logger = [], logging.Handler(), logging.getLogger("fairturn")
        handler.emit = lambda record: log.append(f"{record.levelname} {record.getMessage()}")
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        while True:
            name, arguments = pipe.recv()
            pipe.send((globals()[name](*arguments), log))

    def begin(self, function, *arguments):
        self._pipe.send((function.__name__, arguments))
        return self

    def result(self):
        assert self._pipe.poll(60)
        result, self.log = self._pipe.recv()
        return result

    def __call__(self, function, *arguments):
        return self.begin(function, *arguments).result()

    def warnings(self):
        return [line for line in self.log if line.startswith("WARNING")]

    def kill(self):
        self._process.kill()
        self._process.join()


@pytest.fixture
def redis(monkeypatch):
    with RedisServer(PASSWORD) as server:
        monkeypatch.setenv("FAIRTURN_REDIS_URL", server.url)
        yield server


@pytest.fixture
def replica(redis, scripted, tmp_path):
    import openai.resources.chat  # noqa: F401  Once, and not in each process.

    started = []

    def start(machine=None):
        started.append(Replica(tmp_path / (machine or f"machine{len(started)}")))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def fickle(scripted):
    """A judge whose verdict on a rollout changes each time that it is asked."""
    asked = Counter()

    def script(prompt):
        asked[prompt] += 1
        return scripted.verdict("correct" if asked[prompt] % 2 else "incorrect")

    scripted.script = script
    return scripted


@pytest.fixture
def cache(capsys):
    def run(*arguments):
        status = main(["cache", *map(str, arguments)])
        out, err = capsys.readouterr()
        return out + err if status == 0 else f"status {status}: {err}"

    return run


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def spent(cache):
    return sum(json.loads(line)["spent"] for line in cache("spent").splitlines())


def verdict_keys(redis):
    return redis.client.keys("fairturn:v1:*:verdict:*")


def test_commands_share_verdicts(redis, scripted, tmp_path):
    row = {"prompt": "Capital of France?", "completion": "Paris", "reference": "Paris"}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    command = [sys.executable, "-m", "fairturn.cli", "score", tmp_path / "rows.jsonl"]
    command += ["--judge", json.dumps(scripted.spec | PAID | {"max_cost": 5})]
    for machine in "ab":
        env = os.environ | {"FAIRTURN_CACHE_DIR": str(tmp_path / machine)}
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
        assert json.loads(done.stdout)["value"] == 1
        assert PASSWORD not in done.stdout + done.stderr
        assert "Traceback" not in done.stderr and "Task" not in done.stderr
    assert len(scripted.bodies) == 1
    assert all(key.startswith("fairturn:v1:") for key in redis.client.scan_iter())
    assert not any(PASSWORD.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_a_folder_separates_entries_and_false_keeps_none(redis, replica, fickle, tmp_path, cache):
    one, rows = replica(), ["Paris"]
    assert one(score, fickle.spec | {"cache": False}, ["Lyon"]) == [1]
    assert verdict_keys(redis) == []
    specs = [fickle.spec | {"cache": c} for c in (True, tmp_path / "a/x", tmp_path / "b/x")]
    assert [one(score, spec, rows) for spec in specs] == [[1], [0], [1]]
    (tmp_path / "a").rename(tmp_path / "elsewhere")
    assert json.loads(cache("--dir", tmp_path / "a/x"))["entries"] == 1
    assert replica()(score, specs[1], rows) == [0]
    assert len(fickle.bodies) == 4


def test_damaged_entries_are_asked_again_and_replaced(redis, replica, scripted):
    spec = scripted.spec | PAID | {"max_cost": 99, "requests_per_minute": 60_000}
    rows = texts("a", 5)
    replica()(score, spec, rows)
    keys = verdict_keys(redis)
    for key in set(redis.client.keys()) - set(keys):
        redis.client.set(key, "not a hash")
    damage = [b"\xff{", "[1]", '{"model": "m", "stored": "x"}', '{"model": "m", "text": 1}']
    redis.client.mset(dict(zip(keys, damage, strict=False)))
    redis.client.pipeline().delete(keys[4]).rpush(keys[4], "a list").execute()
    for reader in (replica(), replica()):
        assert reader(score, spec, rows) == [1] * 5
        assert (len(scripted.bodies), reader.log) == (10, [])


def test_the_command_counts_lists_and_clears_for_every_machine(replica, fickle, cache):
    one, specs = replica(), [fickle.spec | {"model": f"openai/{name}"} for name in "ab"]
    assert [one(score, spec, [spec["model"]]) for spec in specs] == [[1], [1]]
    assert json.loads(cache())["models"] == {"openai/a": 1, "openai/b": 1}
    assert "Removed 1 entry from Redis" in cache("clear", "--model", "openai/a")
    listed = json.loads(cache("list"))
    assert (listed["model"], listed["text"]) == ("openai/b", fickle.verdict("correct"))
    assert [one(score, spec, [spec["model"]]) for spec in specs] == [[0], [1]]
    assert "Removed 2 entries from Redis" in cache("clear")
    assert [one(score, spec, [spec["model"]]) for spec in specs] == [[1], [0]]


def test_stopping_redis_in_mid_run_loses_no_row_and_changes_no_score(redis, replica, fickle, cache):
    spec = fickle.spec | PAID | {"max_cost": 500, "tokens_per_minute": 1e8, "concurrency": 4}
    one, two, seen = replica(), replica(), texts("seen", 10)
    assert one(score, spec, seen) == two(score, spec, seen) == [1] * 10
    calls, script = count(), fickle.script
    fickle.script = lambda prompt: (next(calls) == 10 and redis.stop()) or script(prompt)
    for name, process in (("one", one), ("two", two)):
        process.begin(score, spec, texts(name, 30))
    for process in (one, two):
        assert process.result() == [1] * 30
        assert process(score, spec, seen) == [1] * 10
        [warning] = process.warnings()
        assert "Redis cannot be used (no connection)" in warning
    assert len(fickle.bodies) == 70

    redis.start()  # Empty.
    until(lambda: spent(cache) == 70 and one(check_redis) and two(check_redis))
    assert "INFO Redis works again." in one.log
    until(lambda: len(verdict_keys(redis)) >= 40)  # What was judged meanwhile.
    for name, process in (("one", one), ("two", two)):
        assert process(score, spec, seen + texts(name, 30)) == [1] * 40
    until(lambda: len(verdict_keys(redis)) == 70)
    assert replica()(score, spec, seen + texts("one", 30) + texts("two", 30)) == [1] * 70


def test_a_redis_that_hangs_is_waited_for_once(redis, replica, fickle, cache):
    spec, one = fickle.spec | PAID | {"max_cost": 99, "requests_per_minute": 60_000}, replica()
    one(timeouts_met)
    one(score, spec, ["before"])
    redis.freeze()
    for text in ["before", *texts("a", 10)]:
        assert one(score, spec, [text]) == [1]
    assert one.log.count("INFO timed out") <= 1
    assert ["does not answer" in line for line in one.warnings()] == [True]
    redis.thaw()
    until(lambda: spent(cache) == 11 and len(verdict_keys(redis)) == 11)


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_redis_that_takes_no_writes_is_still_read(redis, replica, fickle, fault):
    spec = fickle.spec | PAID | {"max_cost": 99, "requests_per_minute": 60_000}
    replica()(score, spec, ["before"])
    with RedisServer() as primary:
        if fault == "full":
            redis.client.config_set("maxmemory", 1)
        else:
            primary.freeze()  # So that the replica keeps its own data.
            redis.client.replicaof("127.0.0.1", primary.port)
        one = replica()
        for _ in range(2):
            assert one(score, spec, ["before", *texts("a", 5)]) == [1] * 6
        assert [f"it is {fault}" in line for line in one.warnings()] == [True]


@pytest.mark.parametrize("limit", [{"requests_per_minute": 1200}, {"tokens_per_minute": 132_000}])
def test_a_rate_limit_is_shared_and_does_not_multiply_in_an_outage(redis, replica, scripted, limit):
    """Both allow 20 calls a second. Three processes on their own would send 60."""
    spec, three = scripted.spec | limit | {"cache": False, "concurrency": 1}, []
    for _ in range(3):
        three.append(replica())
        three[-1](score, spec, ["warm"])
    for outage in (False, True):
        if outage:
            redis.stop()
        start = time.monotonic()
        for process in three:
            process.begin(score, spec, texts("a", 18))
        assert [process.result() for process in three] == [[1] * 18] * 3
        burst = 20 + 3 * 3  # One second's worth, and each process's first call on credit.
        assert len(three) * 18 <= burst + 20 * (time.monotonic() - start)


def test_the_cap_is_shared_outlives_processes_and_can_be_reset(redis, replica, scripted, cache):
    spec = scripted.spec | PAID | {"max_cost": 20}
    three = [replica().begin(score, spec, texts(name, 30)) for name in "abc"]
    for process in three:
        assert "max_cost is $20, and $20 is spent" in process.result()
    assert len(scripted.bodies) == 20
    assert json.loads(cache("spent")) == {
        "model": "openai/scripted",
        "base_url": scripted.url,
        "spent": 20,
    }
    assert "$22 is spent" in replica()(score, spec | {"max_cost": 22}, texts("d", 5))
    assert "Nothing to reset" in cache("reset-spent", "--model", "openai/other")
    assert "from $22 to $0" in cache("reset-spent")
    assert three[0](score, spec, texts("e", 3)) == [1] * 3
    assert replica("machine1")(score, spec, ["f"]) == [1]  # Its disk remembers the old sum.
    assert spent(cache) == 4


def test_in_an_outage_each_process_spends_only_its_share(redis, replica, scripted):
    spec, pair = scripted.spec | PAID | {"max_cost": 12}, [replica(), replica()]
    for name, process in zip("ab", pair, strict=True):
        process(score, spec, [name])
    time.sleep(1.5)  # For each to hear of the other.
    redis.stop()
    for name, process in zip("ab", pair, strict=True):
        assert "has spent its share, $5," in process(score, spec, texts(name, 20))
    assert len(scripted.bodies) == 12


def test_the_cap_survives_the_loss_of_redis_and_of_every_process(redis, replica, scripted, cache):
    spec = scripted.spec | PAID | {"max_cost": 10}
    for name in ("before", "during"):
        process = replica("machine")
        assert process(score, spec, texts(name, 4)) == [1] * 4
        process.kill()
        redis.stop()
    redis.start()
    assert "$10 is spent" in replica("machine")(score, spec, texts("after", 4))
    assert len(scripted.bodies) == spent(cache) == 10


def test_an_old_snapshot_or_eviction_neither_forgets_nor_doubles(redis, replica, scripted, cache):
    spec, gone, one = scripted.spec | PAID | {"max_cost": 99}, replica(), replica()
    gone(score, spec, texts("a", 2))
    redis.client.save()
    gone(score, spec, texts("b", 3))
    gone.kill()
    one(score, spec, ["c"])
    redis.stop()
    redis.start()
    until(lambda: spent(cache) == 6 and one(check_redis))
    redis.client.flushall()
    assert one(score, spec, ["c", "d"]) == [1, 1]
    assert spent(cache) == 7


def test_a_process_killed_while_it_holds_money_blocks_nobody_for_good(
    replica, scripted, monkeypatch
):
    monkeypatch.setattr(scripts, "SPEND", scripts.SPEND.replace("LEASE = 5", "LEASE = 3"))
    spec, holding = scripted.spec | PAID | {"max_cost": 1}, threading.Event()
    scripted.script = lambda prompt: (
        holding.set() or scripted.stall() if "slow" in prompt else scripted.verdict("correct")
    )
    doomed = replica().begin(score, spec, ["slow"])
    assert holding.wait(30)
    other = replica().begin(score, spec, ["quick"])
    time.sleep(1)
    assert len(scripted.bodies) == 1
    doomed.kill()
    assert other.result() == [1]


def test_a_forked_process_counts_as_another(replica, scripted, cache):
    spec, parent = scripted.spec | PAID | {"max_cost": 99}, replica()
    parent(score, spec, ["a"])
    assert parent(score_in_a_fork, spec, ["a", "b", "c"]) == [1] * 3
    assert parent(score, spec, ["b", "d"]) == [1] * 2
    assert (len(scripted.bodies), spent(cache), parent.log) == (4, 4, [])


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis://:wrong-hunter2@{place}", "refuses the user or password"),
        ("redis://{place}", "refuses the user or password"),
        ("redis://:hunter2@{place}/99", "no database of that number"),
        ("redis://limited:hunter2@{place}", "its user may not"),
        ("redis://:hunter2@{place}/one", "malformed"),
        ("redis://:hunter2@{place}?hunter2=1", "malformed"),
        ("redis://:hunter2/x@{place}", "malformed"),
        ("redis://:hunter2#@{place}", "malformed"),
        ("http://:hunter2@{place}", "malformed"),
        ("hunter2@{place}", "malformed"),
    ],
)
def test_a_fault_of_set_up_raises_at_once(redis, scripted, cache, monkeypatch, url, message):
    redis.client.execute_command("ACL", "SETUSER", "limited", "on", f">{PASSWORD}", "+get")
    monkeypatch.setenv("FAIRTURN_REDIS_URL", url.format(place=f"127.0.0.1:{redis.port}"))
    with pytest.raises(JudgeError, match=message) as raised:
        check_redis()
    assert raised.value.__cause__ is None
    for said in (str(raised.value), score(scripted.spec, ["Paris"]), cache()):
        assert message in said and PASSWORD not in said
    assert scripted.bodies == []


def test_the_check_only_warns_if_redis_is_down(redis, replica, cache, monkeypatch):
    assert replica()(check_redis) is True
    redis.stop()
    one = replica()
    assert (one(check_redis), len(one.warnings())) == (False, 1)
    assert cache().startswith("status 2: fairturn: the Redis of FAIRTURN_REDIS_URL cannot be used")
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(ImportError, match=r"fairturn\[redis\]"):
        check_redis()
    monkeypatch.delenv("FAIRTURN_REDIS_URL")
    assert check_redis() is False
    assert "is not set" in cache("spent")
