"""Keys, limits, overload and shutting down."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from endpoint import Endpoint, wait_for

from fairturn.cli import main

KEY, SLOW_KEY = "first-key-0123456789", "second-key-0123456789"


@pytest.fixture(scope="module")
def keyed():
    with Endpoint(keys=f"{KEY},{SLOW_KEY}:3") as endpoint:
        yield endpoint


@pytest.mark.parametrize(
    ("arguments", "keys", "message"),
    [
        ("--host 0.0.0.0", "", "--no-auth"),
        ("--no-auth", KEY, "choose one"),
        ("", f"{KEY},{SLOW_KEY}:x", "entry 2"),
        ("--judge answer answer", "", "NAME=SPEC"),
        ("--max-rows 0", "", "max_rows"),
        ("--port 70000", "", "65535"),
    ],
)
def test_it_refuses_to_start(arguments, keys, message, monkeypatch, capsys):
    monkeypatch.setenv("FAIRTURN_API_KEYS", keys)
    assert main(["serve", "--port", "0", *arguments.split()]) == 2
    said = capsys.readouterr().err
    assert message in said and "0123456789" not in said


def test_a_key_comes_as_bearer_or_basic(keyed, row):
    def status(user="", path="/v1/judges", **headers):
        url = keyed.url.replace("//", f"//{user}") + path
        return httpx.get(url, headers=headers, trust_env=False).status_code

    assert status(Authorization=f"bearer {KEY}") == status(f"me:{KEY}@") == status(f"{KEY}@") == 200
    for wrong in (
        "Bearer",
        f"Bearer {KEY}x",
        f"Token {KEY}",
        "Basic !",
        "Basic Og==",
        b"Basic \xff",
    ):
        assert status(Authorization=wrong) == 401
    assert status() == status(path="/metrics") == status(f"{KEY}:wrong@") == 401
    assert status(path="/health") == status(path="/ready") == 200
    for route in ("v1/score", "v1/slime", "v1/openrlhf", "verify", "seed_session"):
        assert httpx.post(f"{keyed.url}/{route}", json={}, trust_env=False).status_code == 401
    assert KEY not in keyed.http.post(f"/v1/slime?key={KEY}").text + keyed.log.read_text()


def test_each_key_has_its_own_rate(keyed, row):
    def post():
        return keyed.http.post("/v1/score", json={"rollouts": [row("1")] * 9}, auth=("", SLOW_KEY))

    assert post().status_code == 200
    refused = post()
    assert refused.status_code == 429 and 60 < int(refused.headers["Retry-After"]) <= 140
    assert keyed.score([row("1")] * 9).status_code == 200


@pytest.mark.parametrize("headers", [{"Origin": "http://page.example"}, {"Host": "page.example"}])
def test_without_keys_a_web_page_is_refused(served, headers):
    assert served.http.post("/v1/score", json={"rollouts": []}, headers=headers).status_code == 403
    own = {"Origin": served.url}
    assert served.http.post("/v1/score", json={"rollouts": []}, headers=own).status_code == 200


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('{"rollouts": [], "judge": "format"}', 404, "no judge"),
        ('{"rollouts": [], "judge": "examples/math.yaml"}', 404, "no judge"),
        ('{"rollouts": [], "judge": {"type": "format"}}', 422, "judge"),
        ('{"rollouts": [], "spec": "format"}', 422, "unknown field"),
        ('{"rollouts": [], "advantages": {"turn_weight": NaN}}', 422, "turn_weight"),
        ('{"rollouts": [], "\\ud800": 1}', 422, ""),
        (json.dumps({"rollouts": [{}] * 65}), 413, "at most 64 rollouts"),
        (" " * 2_000_001, 413, "2,000,000 bytes"),
        (iter([b" " * 1_500_000] * 2), 413, "2,000,000 bytes"),
        ("[" * 1_000_000, 413, "500,000 lists and objects"),
        ("[" * 100_000, 422, "nest at most 100"),
        ("[" * 101 + "]" * 101, 422, "a request may nest at most 100"),
        ("[" + "[]," * 500_000 + "1]", 413, "a request may have at most 500,000"),
        ("[]", 422, "JSON object"),
        ('{"rollouts": [', 422, "not valid JSON"),
        (b"\xff", 422, "UTF-8"),
    ],
    ids=range(16),
)
def test_a_request_past_a_limit_is_refused(served, body, status, message):
    response = served.http.post("/v1/score", content=body)
    assert response.status_code == status and message in response.json()["error"]["message"]
    assert served.metric("pending_rows") == 0


def test_groups_of_different_requests_never_mix(served, row):
    def mates(number):
        rows = [row(f"{number}{letter}", group="same") for letter in "ab"]
        return {s["reason"] for s in served.score(rows, judge="mates").json()["scores"]}

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(mates, range(64))) == [{f"{n}a {n}b"} for n in range(64)]


def test_a_busy_server_stays_healthy_refuses_more_and_finishes_on_sigterm(judges, row, tmp_path):
    with Endpoint(*judges, "--max-pending-rows", 2) as served, ThreadPoolExecutor() as pool:
        gate = tmp_path / "go"
        waiting = pool.submit(served.score, [row("ab", until=str(gate))] * 2, judge="held")
        try:
            wait_for(lambda: served.metric("pending_rows") == 2)
            assert served.http.get("/health").status_code == 200
            refused = served.score([row("1")])
            assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
            served.process.terminate()

            def is_closed():
                try:
                    served.http.get("/health")
                except httpx.TransportError:
                    return True

            wait_for(is_closed)
            assert not waiting.done()
        finally:
            gate.touch()
        assert [score["value"] for score in waiting.result().json()["scores"]] == [0.5, 0.5]
        assert served.process.wait(60) == 0
