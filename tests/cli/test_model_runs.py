"""The commands, with a judge that calls a model."""

import json
import os
from pathlib import Path

import pytest

from fairturn.cli import main


def rows(texts):
    return [{"prompt": "Capital?", "completion": text, "reference": "Paris"} for text in texts]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (
        main([word if isinstance(word, str) else json.dumps(word) for word in words]),
        *capsys.readouterr(),
    )


def written():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_an_outage_stops_the_run_and_resume_finishes_it_under_other_limits(run, save, scripted):
    working = scripted.script
    scripted.script = lambda p: (503, {"error": "on fire"}) if scripted.bodies[20:] else working(p)
    command = ("score", save(rows(f"c{n}" for n in range(600))), "--out", "out.jsonl", "--judge")
    judge = scripted.spec | {"retries": 0, "concurrency": 4}
    status, _, said = run(*command, {"type": "cascade", "judges": [judge]})
    assert (status, "on fire" in said, "--resume" in said) == (2, True, True)
    assert len(written()) < 64

    scripted.script = working
    judge |= {"concurrency": 8, "timeout": 9, "max_cost": 5, "price": {"input": 1, "output": 1}}
    other = {"type": "cascade", "judges": [judge | {"temperature": 1}]}
    assert "different judge" in run(*command, other, "--resume")[2]
    assert run(*command, {"type": "cascade", "judges": [judge]}, "--resume")[0] == 0
    assert [(line["id"], line["value"]) for line in written()] == [(n, 1) for n in range(1, 601)]


def test_resume_scores_again_only_what_failed_on_our_side(run, save, scripted):
    working = scripted.script
    scripted.script = lambda p: (429, {"error": "slow down"}) if "\nb\n" in p else working(p)
    judge = scripted.spec | {"retries": 0, "cache": False}
    command = ("score", save([*rows("abc"), "{oops"]), "--out", "out.jsonl", "--judge", judge)
    run(*command)
    assert [line["value"] for line in written()] == [1, None, 1, None]
    scripted.script = working
    save([*rows("abc"), "{oops", *rows("d")])
    assert "5 rows (3 from an earlier run): 4 scored" in run(*command, "--resume")[2]
    assert [line["value"] for line in written()] == [1, 1, 1, None, 1]
    assert len(scripted.bodies) == 5


def test_a_dry_run_counts_the_calls_that_the_run_then_makes(run, save, scripted):
    llm = scripted.spec | {"price": {"input": 2, "output": 10}}
    gate = {"type": "gate", "if": llm, "then": llm | {"model": "openai/second"}}
    judge = {"type": "cascade", "judges": ["answer", gate]}
    prose = [f"It is the city of light, number {n}, by the river" for n in (1, 2, 3, 3)]
    run("score", save(rows(prose[:1])), "--judge", judge)
    scripted.bodies.clear()
    command = ("score", save(rows(["Paris", *prose])), "--judge", judge, "--out", "out.jsonl")
    status, out, _ = run(*command, "--dry-run")
    found = json.loads(out)
    assert (status, scripted.bodies, Path("out.jsonl").exists()) == (0, [], False)
    assert [found[name] for name in ("rows", "decided", "calls", "cache_hits")] == [5, 2, 4, 2]
    assert found["cost"] * 1e6 == pytest.approx(
        2 * found["input_tokens"] + 10 * found["output_tokens"]
    )
    run(*command)
    assert len(scripted.bodies) == 4


def test_the_cache_is_inspected_and_cleared_even_if_damaged(run, save, scripted):
    assert json.loads(run("cache")[1])["entries"] == 0
    for model in ("openai/a", "openai/b"):
        run("score", save(rows("xy")), "--judge", scripted.spec | {"model": model})
    assert json.loads(run("cache")[1])["models"] == {"openai/a": 2, "openai/b": 2}
    assert "Removed 2 entries" in run("cache", "clear", "--model", "openai/a")[2]
    listed = [json.loads(line) for line in run("cache", "list")[1].splitlines()]
    assert [(e["model"], e["text"]) for e in listed] == [
        ("openai/b", scripted.verdict("correct"))
    ] * 2

    Path("bad/v1").mkdir(parents=True)
    Path("bad/v1/cache.db").write_bytes(b"not a database" * 100)
    assert run("cache", "--dir", "bad")[0] == 2
    assert run("cache", "clear", "--dir", "bad")[0] == 0
    assert os.listdir("bad/v1") == []
