"""Steps over HTTP."""

from fairturn.judge import load
from fairturn.parsers import read_rollout

REPLY = "Halve it; so.\n\nThe answer is 0.5."


def test_a_request_says_how_its_rows_are_cut(served, row):
    def counts(**fields):
        rows = [row(REPLY), row(REPLY, steps=["Halve", "it", "so", "The"]), "no row"]
        reply = served.http.post("/v1/score", json={"rollouts": rows, "judge": "agent"} | fields)
        return [len(score["turns"]) for score in reply.json()["scores"]]

    assert (counts(), counts(steps=True), counts(steps=";")) == ([1, 1, 0], [2, 4, 0], [2, 2, 0])


def test_a_remote_judge_scores_steps_as_a_local_one_does(served, specs):
    rollouts = [read_rollout("Half of 1?", REPLY * 9, reference="1/2", steps=True)]
    for name in ("answer", "agent"):
        remote = load({"type": "remote", "url": served.url, "judge": name})
        assert remote.run(rollouts) == load(specs[name]).run(rollouts)


def test_a_trainers_url_can_ask_for_steps(served):
    def post(steps):
        body = {"prompt": "Half of 1?", "response": REPLY, "label": "1/2"}
        query = {"judge": "agent", "turns": "merged", "steps": steps}
        return served.http.post("/v1/slime", params=query, json=body)

    assert post("true").json() == post(";").json() == 1
    assert post("").status_code in (400, 422)
