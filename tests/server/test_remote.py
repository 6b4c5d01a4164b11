"""The `remote` judge, against a real server."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from endpoint import Endpoint, wait_for
from hypothesis import given, settings
from hypothesis import strategies as st

from fairturn.cli import main
from fairturn.judge import JudgeError, SpecError, load
from fairturn.judge.remote.packing import encode
from fairturn.parsers import DataError, read_rollout, read_rollouts
from fairturn.training import reward_function

PIECES = """<think> </think> <search> </search> <information> </information> <answer> </answer>
<tool_call>{"name":"f","arguments":{"x":1e999}}</tool_call> <tool_call> Lima \ud800 \0 é""".split()


def asked(*texts, **more):
    return [read_rollout("Half of 1?", text, **{"reference": "1/2", **more}) for text in texts]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=6), st.booleans())
def test_any_rollout_gets_exactly_the_local_score(served, specs, texts, cut):
    tools = [{"name": "f", "parameters": {"properties": {"x": {"type": "number"}}}}]
    rollouts = asked(
        *texts, reference=["Lima", "#### 2"], truncated=cut, tools=tools, trust_inline=True
    )
    for name in ("agent", "calls"):
        assert load(served.spec | {"judge": name}).run(rollouts) == load(specs[name]).run(rollouts)


def test_real_rollouts_get_exactly_the_local_scores(served, specs, gold):
    rollouts = [r for file in gold("data/rollouts").glob("*.jsonl") for r in read_rollouts(file)]
    for name, needs in (("calls", "tools"), ("answer", "references")):
        remote = pickle.loads(pickle.dumps(load(served.spec | {"judge": name})))
        fitting = [rollout for rollout in rollouts if getattr(rollout, needs)]
        assert fitting and remote.run(fitting) == load(specs[name]).run(fitting)


def test_text_that_repeats_the_raw_turn_travels_as_offsets(served):
    thought, said = "Half of 1 is é \ud800. " * 50, "So, after all of that, " * 50 + "\\boxed{0.5}"
    rollouts = asked(f"<think>{thought}</think>{said}", f"{said[:99]}<think>{said}</think>{said}")
    assert len(encode(rollouts[0], offsets=True)) < 0.6 * len(encode(rollouts[0]))
    assert load(served.spec).run(rollouts) == load("answer").run(rollouts)
    odd = [[{"raw": "1/2", "text": span}] for span in ([0], ["a", 1], [0, 10**30])] + [7, [7]]
    rows = [{"completion": {"fairturn_rollout": 1, "reference": "1/2", "turns": t}} for t in odd]
    assert [s["value"] for s in served.score(rows).json()["scores"]] == [None, None, 1, None, None]


def test_columns_travel_so_that_route_works(served):
    reward = reward_function(served.spec | {"judge": "mixed"})
    call = {"prompts": ["?"] * 2, "completions": ["2"] * 2, "answer": ["2"] * 2}
    assert reward(**call, source=["a", "f"], image=[object()] * 2) == [1, 0]
    with pytest.raises(DataError, match="no route for source"):
        reward(**call, source=["a", "z"])


def test_it_is_refused_wherever_the_served_judge_would_be(served):
    for name, message in (("agent", "scores turns"), ("mates", "whole groups")):
        with pytest.raises(SpecError, match=message):
            reward_function(served.spec | {"judge": name})
    with pytest.raises(DataError, match="reference is missing"):
        load(served.spec).run(asked("1", reference=None))
    with pytest.raises(JudgeError, match="ZeroDivisionError"):
        load(served.spec | {"judge": "held"}).run(asked("1", ""))
    with pytest.raises(JudgeError, match="did you mean 'agent'"):
        load(served.spec | {"judge": "agnet"}).run(asked("1"))


def test_batches_fit_the_server_and_keep_groups_whole(served):
    rollouts = [read_rollout("?", str(n), group=n % 30) for n in range(90)]
    for size in (2, 1000):
        scores = load(served.spec | {"judge": "mates", "batch_size": size}).run(rollouts)
        assert [s.reason for s in scores] == [f"{n} {n + 30} {n + 60}" for n in range(30)] * 3
    with pytest.raises(JudgeError, match="--max-rows"):
        load(served.spec | {"judge": "mates"}).run(asked(*"1" * 65))


@pytest.mark.parametrize("judge", ["answer", "mates"])
def test_a_rollout_too_large_to_send_earns_nothing_and_spares_its_group(served, judge):
    scores = load(served.spec | {"judge": judge}).run(asked("0.5", "x" * 2_000_000, "1/2"))
    assert [score.credit for score in scores] == [1, 0, 1]


def test_a_huge_column_is_not_blamed_on_the_policy(served):
    with pytest.raises(DataError, match="prompt and columns"):
        load(served.spec).run(asked("0.5", meta={"tests": "x" * 2_000_000}))


def test_a_request_that_is_refused_as_too_large_is_split(served):
    nested = json.loads("[" * 50 + "]" * 50)
    rollouts = asked(*["0.5"] * 3, meta={"lists": [nested] * 3400})
    assert [score.value for score in load(served.spec).run(rollouts)] == [1] * 3


def test_a_files_bad_row_fails_alone(served, row, tmp_path, capsys):
    file = tmp_path / "rows.jsonl"
    file.write_text("\n".join(json.dumps(row("0.5", source=source)) for source in "aza"))
    assert main(["score", str(file), "--judge", json.dumps(served.spec | {"judge": "mixed"})]) == 1
    assert [json.loads(line)["value"] for line in capsys.readouterr().out.splitlines()] == [
        1,
        None,
        1,
    ]


def test_keys_and_waiting_out_a_rate_limit(monkeypatch):
    with Endpoint("--rate-limit", 600, keys="a-key-0123456789") as served:
        keyed = served.spec | {"api_key_env": "MY_KEY", "batch_size": 615}
        for spec, key, message in [
            (served.spec, "", "api_key_env"),
            (keyed, "", "set MY_KEY"),
            (keyed, "wrong", "check the key in MY_KEY"),
        ]:
            monkeypatch.setenv("MY_KEY", key)
            with pytest.raises(JudgeError, match=message):
                load(spec).run(asked("1"))
        monkeypatch.setenv("MY_KEY", served.key)
        rollouts = [read_rollout(f"{n}?", "1", reference="1") for n in range(620)]
        assert {score.value for score in load(keyed | {"concurrency": 1}).run(rollouts)} == {1}
        assert served.metric('requests_total{code="429"') > 0


def test_an_outage_is_failed_then_raises_then_mends(judges, caplog):
    with Endpoint(*judges) as served:
        judge, rollouts = load(served.spec | {"patience": 0.1}), asked(*["0.5"] * 5)
        assert {score.value for score in judge.run(rollouts)} == {1}
        served.kill()
        assert {score.status for score in judge.run(rollouts)} == {"failed"}
        with pytest.raises(JudgeError, match="two calls running"):
            judge.run(rollouts)
        patient = reward_function(judge, on_failure=0.5)
        call = {"prompts": ["?"] * 8, "completions": ["1"] * 8, "answer": ["1"] * 8}
        assert [patient(**call) for _ in range(5)] == [[0.5] * 8] * 5
        blind = reward_function(served.spec | {"patience": 0.1, "judge": "agent"})
        served.arguments[1] = "answer={type: answer, require: box}"
        served.start()
        assert {score.value for score in judge.run(rollouts)} == {0}
        assert patient(**call) == [0] * 8
        assert "has changed" in caplog.text
        with pytest.raises(JudgeError, match="start the server first"):
            blind(prompts=["?"], completions=["1"], answer=["1"])


def test_killing_and_restarting_the_server_loses_no_row(judges, specs, tmp_path):
    gate = tmp_path / "go"
    rollouts = [
        read_rollout(f"{n}?", "x" * n, meta={"until": str(gate)} if n == 100 else {})
        for n in range(1, 200)
    ]
    with Endpoint(*judges) as served, ThreadPoolExecutor() as pool:
        judge = load(served.spec | {"judge": "held", "batch_size": 10, "concurrency": 1})
        running = pool.submit(judge.run, rollouts)
        wait_for(lambda: (served.metric("scores_total"), served.metric("pending_rows")) == (90, 10))
        served.kill()
        gate.touch()
        served.start()
        assert running.result() == load(specs["held"]).run(rollouts)


def test_trl_trains_through_it(served, specs, root, tmp_path):
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
    from trl_runs import run_example

    name, tiny = "HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path / "tiny"
    config = AutoConfig.from_pretrained(name, num_hidden_layers=1, hidden_size=36, head_dim=4)
    AutoModelForCausalLM.from_config(config).save_pretrained(tiny)
    AutoTokenizer.from_pretrained(name).save_pretrained(tiny)
    command = [root / "examples/grpo_math.py", "--steps", 2, "--out", tmp_path]
    by_length = json.dumps(served.spec | {"judge": "held"})  # A random model is never right.
    run_example(*command, "--model", tiny, "--judge", by_length)
    log = tmp_path / "rollouts.jsonl"
    rewards = [json.loads(line)["reward"] for line in log.read_bytes().splitlines()]
    assert rewards == [score.credit for score in load(specs["held"]).run(read_rollouts(log))]
    assert len(rewards) == 16 and len(set(rewards)) > 1
    steps = json.loads((tmp_path / "trainer_state.json").read_text())["log_history"][:2]
    assert any(step["grad_norm"] > 0 for step in steps)
