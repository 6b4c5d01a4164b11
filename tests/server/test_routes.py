"""What each route gives."""

import json
import subprocess
import sys

import pytest
import served_judges
from endpoint import Endpoint

from fairturn.judge import JudgeError, Score, load
from fairturn.parsers import read_rollouts
from fairturn.training import reward_function, turn_advantages


def searched(result, answer):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
        {"role": "assistant", "content": f"<answer>{answer}</answer>"},
    ]


def values(response):
    return [score["value"] for score in response.json()["scores"]]


def test_rows_score_as_they_do_in_a_file(served, root):
    file = root / "examples/rollouts.jsonl"
    reply = served.score([json.loads(line) for line in file.read_text().splitlines()]).json()
    assert list(map(Score.model_validate, reply["scores"])) == load().run(read_rollouts(file))


def test_columns_can_be_named_and_numbers_keep_their_digits(served):
    body = '{"rollouts": [{"q": "?", "said": "1.10", "truth": 1.10}], "columns": %s}'
    columns = json.dumps({"prompt": "q", "completion": "said", "reference": "truth"})
    [score] = served.http.post("/v1/score", content=body % columns).json()["scores"]
    assert score["details"] == {"answer": "1.10", "step": "exact"}


@pytest.mark.parametrize("odd", ["\\ud800", "\n", "\\u00e9"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_body_that_is_not_strict_json_scores_the_same(served, start, odd):
    body = '%s{"rollouts": [{"prompt": "%s", "completion": "1.10", "answer": 1.10, "loss": NaN}]}'
    [score] = served.http.post("/v1/score", content=body % (start, odd)).json()["scores"]
    assert score["details"] == {"answer": "1.10", "step": "exact"}


def test_a_bad_row_fails_alone(served, row):
    rows = [row("0.5"), 7, {"prompt": "?"}, row("1", answer=None), row(True, tools=3), row("2")]
    reply = served.score(rows, advantages={"scale": False}).json()
    assert [score["value"] for score in reply["scores"]] == [1, None, None, None, None, 0]
    assert all(score["details"] == {"error": "bad_row"} for score in reply["scores"][1:5])
    assert "reference is missing" in reply["scores"][3]["reason"]
    assert reply["advantages"] == [[0.5], None, None, None, None, [-0.5]]


def test_a_row_that_breaks_the_judge_fails_alone(served, row):
    response = served.score([row("a"), row(""), row("ab")], judge="held")
    assert values(response) == [1, None, 0.5]
    assert "ZeroDivisionError" in response.text and "served_judges" not in response.text
    rows = list(map(row, [*served_judges.ERRORS, *served_judges.ODD]))
    assert values(served.score(rows, judge="quits")) == [None] * 3 + [1] * 3


@pytest.mark.parametrize(
    "options",
    [{}, {"discount": 0.5}, {"method": "merged", "scale": False}, {"gdpo": True}]
    + [{"method": method} for method in ("progress", "gigpo")],
)
def test_advantages_are_worked_out_within_each_group(served, row, options):
    first = [row(searched(*case), answer="Lima") for case in [("Lima", "Lima"), ("no", "Oslo")]]
    other = row(searched("no", "Lima"), answer="Lima", prompt="Another?")
    reply = served.score([first[0], other, first[1]], judge="agent", advantages=options or True)
    good, _, bad = map(Score.model_validate, reply.json()["scores"])
    seen = [["prompt", "Lima"], ["prompt", "nothing"]]
    better, worse = turn_advantages([good, bad], observations=seen, **options)
    assert reply.json()["advantages"] == [better, [0, 0], worse] and better[0] > 0


def test_openrlhf_gets_its_own_format(served):
    prompt = "<|im_start|>user\nHalf of 1? Not 3.<|im_end|>\n<|im_start|>assistant\n"
    body = {"query": [f"{prompt}0.5<|im_end|>"], "prompts": [prompt], "labels": ["1/2"]}
    assert served.http.post("/v1/openrlhf", json=body).json() == {
        "rewards": [1],
        "scores": [1],
        "extra_logs": {"answer/undecided": [0], "answer/failed": [0]},
    }
    for change in ({"labels": [""]}, {"labels": ["1", "2"]}, {"prompts": ["Something else"]}):
        assert served.http.post("/v1/openrlhf", json=body | change).status_code == 422


@pytest.mark.parametrize(
    ("label", "judge", "reward"),
    [
        ("{1, 2}", "answer", 1),
        (["3", "{2, 1}"], "answer", 1),
        ({"source": "a", "ground_truth": "{1, 2}"}, "mixed", 1),
        ('{"source": "a", "label": "{1, 2}"}', "mixed", 1),
        ({"source": "a", "answer": "3", "completion": "3"}, "mixed", 0),
    ],
)
def test_a_label_is_the_reference_or_columns(served, label, judge, reward):
    body = {"prompt": "Roots?", "response": r"\boxed{\{1, 2\}}", "label": label}
    assert served.http.post("/v1/slime", params={"judge": judge}, json=body).json() == reward


def test_slime_is_refused_what_one_number_would_drop(served, row):
    def post(query):
        body = {"prompt": "?", "response": "<answer>2</answer>", "label": "2"}
        return served.http.post(f"/v1/slime?{query}", json=body)

    assert "turns=merged" in post("judge=agent").text
    assert "whole groups" in post("judge=mates").text
    assert post("judge=agent&turn=merged").status_code == 422
    details = post("judge=agent&turns=merged&details=true&trust_inline=true").json()
    assert details == {"reward": 1, "undecided": 0, "failed": 0}


def test_the_url_can_name_the_family_and_an_open_thought(served):
    def post(response, query):
        body = {"prompt": "?", "response": response, "label": "2"}
        return served.http.post(f"/v1/slime?judge=answer&{query}", json=body)

    assert post("So \\boxed{2}.", "starts_in_thinking=false").json() == 1
    assert post("So \\boxed{2}.", "starts_in_thinking=true").json() == 0
    assert post("[THINK]So \\boxed{2}.", "family=qwen").json() == 1
    assert post("[THINK]So \\boxed{2}.", "family=mistral").json() == 0
    assert "no model family" in post("2", "family=family.yaml").text


def rewards_given_on_failure(served, steps):
    """From each trainer's route, and through the `remote` judge."""
    remote, found = reward_function(served.spec, on_failure=0.5), set()
    for step in range(steps):
        prompts, texts, labels = ["?"] * 8, [f"{step} and {n}" for n in range(8)], ["1/2"] * 8
        found.update(remote(prompts=prompts, completions=texts, answer=labels))
        body = {"query": [f"? or {text}" for text in texts], "prompts": prompts, "labels": labels}
        found.update(served.http.post("/v1/openrlhf?on_failure=0.5", json=body).json()["rewards"])
        body = {"prompt": "?", "response": f"step {step}", "label": "1/2"}
        found.add(served.http.post("/v1/slime?on_failure=0.5", json=body).json())
    return found


def test_an_outage_is_never_a_reward_of_0_and_a_dead_provider_is_an_error(scripted, row):
    key = "sk-a-provider-secret"
    spec = json.dumps(scripted.spec | {"retries": 0, "api_key_env": "PROVIDER_KEY"})
    with Endpoint("--judge", spec, env={"PROVIDER_KEY": key}) as served:
        assert values(served.score([row("half")] * 2)) == [1, 1]
        assert (served.metric("model_calls_total"), served.metric("cache_hits_total")) == (1, 1)
        scripted.script = lambda prompt: (503, {"error": f"down for {key}"})
        body = {"prompt": "?", "response": "half", "label": "1/2"}
        down = served.http.post("/v1/slime", json=body)
        assert (down.status_code, down.headers["Retry-After"]) == (503, "1")
        assert served.http.post("/v1/slime?on_failure=0.25", json=body).json() == 0.25
        served.score([row(f"{n} halves") for n in range(20)])
        dead = served.score([row("a half")])
        assert (dead.status_code, dead.json()["error"]["code"]) == (502, "judge_error")
        assert key not in down.text + dead.text + served.log.read_text()
        assert rewards_given_on_failure(served, steps=4) == {0.5}
        with pytest.raises(JudgeError, match="502"):
            reward_function(served.spec)(prompts=["?"], completions=["half"], answer=["1/2"])
        scripted.script = lambda prompt: scripted.verdict("incorrect")
        assert values(served.score([row("a half")])) == [0]
        assert rewards_given_on_failure(served, steps=1) == {0}


def test_metrics_count_and_the_log_scores_the_same_again(tmp_path, root, row):
    log, rollouts = tmp_path / "log.jsonl", list(read_rollouts(root / "examples/rollouts.jsonl"))
    with Endpoint("--log", log) as served:
        scores = load(served.spec).run(rollouts)
        served.score(
            [{"said": "2", "truth": "2"}, 7], columns={"completion": "said", "reference": "truth"}
        )
        served.score([], judge="other")
        assert served.metric("scores_total") == len(scores) + 2
        assert served.metric("reward_sum") == sum(score.credit for score in scores) + 1
        assert served.metric('requests_total{code="404"') == 1
        assert served.metric("request_seconds_count") == 2
    logged = [Score.model_validate(json.loads(line)["score"]) for line in log.open()]
    assert logged[:-1] == scores and load().run(read_rollouts(log)) == logged


def test_every_example_in_the_openapi_document_works(served):
    document = served.http.get("/openapi.json").json()
    posts = {path: ways["post"] for path, ways in document["paths"].items() if "post" in ways}
    assert len(posts) == 5
    for path, operation in posts.items():
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        [example] = document["components"]["schemas"][name.rpartition("/")[2]]["examples"]
        response = served.http.post(path, json=example)
        assert response.status_code == 200 and ("1.0" in response.text or not example)


def test_schemathesis_finds_nothing(tmp_path):
    # A well-formed trainer's request is rightly refused if it has no reference, or its query does
    # not begin with its prompt. No schema can say so.
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-path-regex = "slime|openrlhf|verify"\n'
        "checks.positive_data_acceptance.enabled = false\n"
    )
    with Endpoint(keys="a-key-for-this-test-only") as served:
        command = [sys.executable, "-m", "schemathesis.cli", "run"]
        command += [f"{served.url}/openapi.json", "-H", f"Authorization: Bearer {served.key}"]
        command += "--max-examples 25 --seed 0 --no-color".split()
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:]
