"""One real Ray: `serve --ray` starts it, the other commands join it, and the last test stops it."""

import ipaddress
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest
from endpoint import Endpoint, wait_for

from fairturn.cli import main
from fairturn.judge import load
from fairturn.parsers import read_rollout

KEY = "a-key-that-no-log-may-hold"
COMMAND = [sys.executable, "-m", "fairturn.cli"]
JUDGES = '''
import os, signal, sys, time
from pathlib import Path

from fairturn.judge import Judge, Score

if "NOT_ON_WORKERS" in os.environ:
    def only_here(rollout):
        return 1

with Path(__file__).with_name("loads").open("a") as loads:
    print(os.getpid(), file=loads)


class Mates(Judge):
    """Names each rollout's group-mates. A row's columns can hold it up, or kill it once."""

    @property
    def needs_groups(self):
        return True

    async def score_many(self, rollouts):
        for meta in (one.meta for one in rollouts):
            if "until" in meta:
                Path(meta["until"] + ".reached").touch()
                while not Path(meta["until"]).exists():
                    time.sleep(0.01)
            if "kill" in meta and Path(meta["kill"]).exists():
                Path(meta["kill"]).unlink()
                os.kill(os.getpid(), signal.SIGKILL)
        print("a judge's chatter", file=sys.stderr)
        return [
            Score(value=1, reason=" ".join(m.final_text for m in rollouts if m.group == one.group))
            for one in rollouts
        ]
'''


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    file = tmp_path_factory.mktemp("ray") / "own.py"
    file.write_text(JUDGES)
    return file


@pytest.fixture(scope="module")
def cluster(own):
    # pytest's folders have names too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as logs:
        env = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": os.urandom(16).hex(), "RAY_TMPDIR": logs}
        env |= {"RAY_ADDRESS": "", "FAIRTURN_REDIS_URL": "", "OMP_NUM_THREADS": "1"}
        room = {"RAY_OVERRIDE_RESOURCES": '{"CPU": 6}', "FAIRTURN_CACHE_DIR": f"{logs}/cache"}
        arguments = ["--ray", "--replicas", 2, "--judge", "answer", f"mates={own}:Mates"]
        arguments += ["--max-pending-rows", 100, "--max-body-bytes", 100_000, "--stuck-seconds", 2]
        with Endpoint(*arguments, keys=KEY, env=env | room | {"JUDGE_KEY": KEY}) as served:
            served.family = lambda: psutil.Process(served.process.pid).children(recursive=True)
            [gcs] = [child for child in served.family() if child.name() == "gcs_server"]
            [port] = {c.laddr.port for c in gcs.net_connections() if c.status == "LISTEN"}
            served.join = ["--ray", "--ray-address", f"127.0.0.1:{port}"]
            served.joining, served.logs = env, Path(logs)
            yield served


def start(cluster, *arguments, **env):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments), *cluster.join],
        env=os.environ | cluster.joining | env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def grouped(count, **columns):
    return [
        {"prompt": "Q", "completion": f"r{n}", "group": f"g{n // 7}", **columns}
        for n in range(count)
    ]


def test_serving_keeps_the_keys_limits_and_metrics_of_one_server(cluster, row):
    rows = [row("\\boxed{0.5}"), row("\\boxed{2}"), {"prompt": "no completion"}]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(cluster.score, [rows] * 8))
    assert {tuple(s["value"] for s in r.json()["scores"]) for r in replies} == {(1, 0, None)}
    assert cluster.metric("scores_total") == 24
    keyless = httpx.post(f"{cluster.url}/v1/score?key={KEY}", json={}, trust_env=False)
    assert keyless.status_code == 422
    assert httpx.post(f"{cluster.url}/v1/score", json={}, trust_env=False).status_code == 401
    assert cluster.score([row("x" * 100_000)]).status_code == 413
    slime = {"prompt": "Half of 1?", "response": "\\boxed{0.5}", "label": "1/2"}
    assert cluster.http.post("/v1/slime", json=slime).json() == 1


def test_overload_is_refused_at_once_and_a_stuck_replica_shows(cluster, row, tmp_path):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(cluster.score, grouped(100, until=str(tmp_path / "go")), judge="mates")
        wait_for((tmp_path / "go.reached").exists)
        refused, health = cluster.score([row("1")]), cluster.http.get("/health")
        try:
            wait_for(lambda: cluster.http.get("/health").status_code == 503)
        finally:
            (tmp_path / "go").touch()
    wait_for(lambda: cluster.http.get("/health").status_code == 200)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert health.status_code == held.result().status_code == 200


def test_killing_a_replica_changes_no_score(cluster, own, tmp_path, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", KEY)
    fuse = tmp_path / "fuse"
    rollouts = [
        read_rollout("Q", f"r{n}", group=f"g{n // 7}", meta={"kill": str(fuse)} if n == 99 else {})
        for n in range(210)
    ]
    expected = load(f"{own}:Mates").run(rollouts)
    fuse.touch()
    remote = {"judge": "mates", "api_key_env": "SERVER_KEY", "batch_size": 20, "patience": 0}
    assert load(cluster.spec | remote).run(rollouts) == expected
    assert not fuse.exists() and "A replica was lost" in cluster.log.read_text()


def test_a_resumed_run_whose_worker_is_killed_writes_what_a_plain_one_does(cluster, tmp_path):
    (tmp_path / "own.py").write_text(JUDGES)
    fuse, data, plain, out = (tmp_path / name for name in ("fuse", "d.jsonl", "p.jsonl", "o.jsonl"))
    rows = grouped(3000)
    rows[1500]["kill"], rows[2000] = str(fuse), {"prompt": "no completion"}
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    score = ["score", str(data), "--judge", f"{tmp_path}/own.py:Mates", "--out"]
    assert main([*score, str(plain)]) == 1
    out.write_bytes(plain.read_bytes()[:10_000])
    fuse.touch()
    (tmp_path / "loads").unlink()
    run = start(cluster, *score, out, "--resume", "--report", tmp_path / "r.html", "--workers", 2)
    stdout, stderr = run.communicate(timeout=300)
    assert (run.returncode, stdout) == (1, ""), stderr
    assert out.read_bytes() == plain.read_bytes() and not fuse.exists()
    assert "line 2001" in stderr
    assert (tmp_path / "r.html").stat().st_size
    # The command, two workers, and the one that took the dead one's place.
    assert 3 <= len((tmp_path / "loads").read_text().split()) <= 4


def test_a_mix_of_domains_runs_its_programs_and_queries_on_the_workers(cluster):
    mix = Path(__file__).parents[2] / "examples" / "mix"
    run = start(cluster, "score", f"{mix}.jsonl", "--judge", f"{mix}.yaml", "--workers", 1)
    stdout, stderr = run.communicate(timeout=300)
    assert [json.loads(line)["value"] for line in stdout.splitlines()] == [1, 0] * 7, stderr


def test_a_pipe_is_scored_as_it_comes_through_a_break_until_a_fault_of_set_up(
    cluster, scripted, row
):
    judge = scripted.spec | {"api_key_env": "JUDGE_KEY", "requests_per_minute": 6000}
    filling_the_cluster = ["--workers", 2, "--cpus-per-worker", 2]
    run = start(cluster, "score", "-", "--judge", json.dumps(judge), *filling_the_cluster)
    with run:
        print(json.dumps(row("A half")), file=run.stdin, flush=True)
        assert json.loads(run.stdout.readline())["value"] == 1
        assert scripted.headers[0]["Authorization"] == f"Bearer {KEY}"
        [queue] = [p for p in cluster.family() if p.name().startswith("ray::_Queue")]
        queue.kill()
        scripted.script = lambda prompt: (401, {"error": {"message": f"wrong key {KEY}"}})
        stdout, stderr = run.communicate(json.dumps(row("Two")) + "\n", timeout=300)
    assert (run.returncode, stdout, len(scripted.bodies)) == (2, "", 2)
    assert "wrong key [key]" in stderr.splitlines()[-1] and "Traceback" not in stderr
    assert "starts again" in stderr
    assert "Each of the 2 workers has its own requests_per_minute" in stderr


def test_a_replica_that_cannot_start_stops_its_own_server_alone(cluster, own, row):
    judge = json.dumps({"type": "function", "call": f"{own}:only_here"})
    arguments = ["serve", "--port", 0, "--judge", judge, "--replicas", 1]
    run = start(cluster, *arguments, NOT_ON_WORKERS="1")
    stdout, stderr = run.communicate(timeout=300)
    assert (run.returncode, stdout) == (2, "") and "Traceback" not in stderr
    assert stderr.splitlines()[-1].startswith("fairturn: a Ray worker cannot load the judge")
    assert "has no 'only_here'" in stderr
    assert cluster.score([row("\\boxed{0.5}")]).json()["scores"][0]["value"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score FILE --workers 2", "need --ray"),
        ("score FILE --ray --workers 0", "workers: Input should be greater than or equal to 1"),
        ("serve --ray --host 0.0.0.0", "set FAIRTURN_API_KEYS"),
    ],
)
def test_bad_options_start_no_ray(arguments, message, root, capsys, monkeypatch):
    monkeypatch.delenv("FAIRTURN_API_KEYS", raising=False)
    file = str(root / "examples/rollouts.jsonl")
    assert main([file if word == "FILE" else word for word in arguments.split()]) == 2
    assert message in capsys.readouterr().err


def test_our_ray_is_on_loopback_with_no_dashboard_and_logs_no_key(cluster, own):
    addresses, commands = [], []
    for process in cluster.family():
        try:
            commands += process.cmdline()
            addresses += [end.ip for c in process.net_connections() for end in c[3:5] if end]
        except psutil.NoSuchProcess:
            continue
    replicas = set(map(int, own.with_name("loads").read_text().split()))
    assert len(addresses) > 10 and replicas & {process.pid for process in cluster.family()}
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)
    assert not any(word.endswith("dashboard.py") for word in commands)
    files = [file for file in cluster.logs.rglob("*") if file.is_file()]
    assert any(b"a judge's chatter" in file.read_bytes() for file in files)
    assert [file for file in [*files, cluster.log] if KEY.encode() in file.read_bytes()] == []


def test_sigterm_finishes_the_requests_in_flight_and_ends_ray(cluster, tmp_path):
    family = cluster.family()
    with ThreadPoolExecutor() as pool:
        held = pool.submit(cluster.score, grouped(2, until=str(tmp_path / "go")), judge="mates")
        wait_for((tmp_path / "go.reached").exists)
        cluster.process.terminate()
        server = psutil.Process(cluster.process.pid)
        wait_for(lambda: not any(listens(c, cluster.port) for c in server.net_connections()))
        (tmp_path / "go").touch()
    assert held.result().json()["scores"][0]["reason"] == "r0 r1"
    assert cluster.process.wait(120) == 0
    wait_for(lambda: not any(map(is_alive, family)))


def listens(connection, port):
    return connection.status == "LISTEN" and connection.laddr.port == port


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
