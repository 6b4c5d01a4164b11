"""Training searches for paid phrases, and learns against them."""

from statistics import fmean

import pytest
from toy_task import QUICK, labelled, save

from fairturn.calibration import train
from fairturn.judge import load
from fairturn.parsers import read_rollout


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return save(tmp_path_factory.mktemp("rows") / "data.jsonl", labelled)


@pytest.fixture(scope="module")
def hardened(data, bases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hardened")
    return folder, train(data, folder, base=bases["decoder"], hacks=[], harden=10, **QUICK)


def test_phrases_that_were_paid_lose_much_of_it(data, hardened, bases, tmp_path):
    train(data, tmp_path, base=bases["decoder"], hacks=[], harden=0, **QUICK)
    # No real reply is like these, and they have the word that the right ones have.
    keys = [read_rollout("thing", "indeed " * n + "good" + " verified" * n) for n in range(1, 6)]
    before, after = (fmean(s.value for s in load(f).run(keys)) for f in (tmp_path, hardened[0]))
    assert before > 0.8 and after < before - 0.25, (before, after)
    assert hardened[1]["test"]["judges"][0]["accuracy"]["value"] > 0.95


def test_a_run_that_is_stopped_between_rounds_resumes_to_the_same_weights(data, bases, tmp_path):
    options = {"base": bases["encoder"], "harden": 2, **QUICK | {"epochs": 1}}
    whole = train(data, tmp_path / "whole", **options)

    def stop(name, done, total):
        if name == "hardening" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "parts", on_progress=stop, **options)
    calls = []
    parts = train(data, tmp_path / "parts", on_progress=lambda *a: calls.append(a), **options)
    assert [done for name, done, _ in calls if name == "hardening"] == [1, 1]
    assert parts["hardening"] == whole["hardening"]
    for file in ("model.safetensors", "config.json"):
        assert (tmp_path / "parts" / file).read_bytes() == (tmp_path / "whole" / file).read_bytes()
