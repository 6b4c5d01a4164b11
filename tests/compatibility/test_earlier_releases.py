"""Today's code opens what each earlier format's release wrote, and runs its programs."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from toy_task import labelled, save

from fairturn.benchmarks.gold.reader import question_id
from fairturn.calibration.model.provenance import trained_questions
from fairturn.cli import main
from fairturn.judge import load
from fairturn.parsers import read_rollout, read_rollouts
from fairturn.training import measure_difficulty, reward_function

HERE = Path(__file__).parent
writer = SimpleNamespace(**runpy.run_path(str(HERE / "write_files.py")))
WITH_A_MODEL = [name for name, run in writer.RUNS.items() if "model" in run["judge"]]
# Version 1 sent the first row's `<answer>` as `< answer>`, and ranked it with the second row.
CHANGED_REQUESTS = {"reference": 1, "rubric": 1, "ranking": 2}


@pytest.fixture(params=sorted(HERE.glob("v[0-9]*")), ids=lambda folder: folder.name)
def old(request, tmp_path, monkeypatch):
    """A copy of one release's files, in a working directory that has the rows."""
    writer.copy_rows(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(writer.INPUTS)
    folder = shutil.copytree(request.param, tmp_path / "old")
    monkeypatch.setenv("FAIRTURN_CACHE_DIR", str(folder / "cache"))
    return folder


def lines(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def expected(old, what):
    return json.loads((old / "expected.json").read_text())[what]


@pytest.mark.parametrize("name", writer.RUNS)
def test_a_score_file_resumes_whole(old, name, capsys):
    file = old / "scores" / f"{name}.jsonl"
    before, count = file.read_bytes(), len(lines(file))
    main([*writer.score_command(writer.RUNS[name], file), "--resume"])
    assert f"{count} rows ({count} from an earlier run)" in capsys.readouterr().err
    assert file.read_bytes() == before


def with_first_wording(run):
    return run | {"judge": run["judge"] | {"question": "v1"}}


@pytest.mark.parametrize("is_reworded", [True, False])
def test_resuming_warns_if_the_default_prompt_has_changed(old, is_reworded, capsys):
    run = writer.RUNS["turns"] if is_reworded else with_first_wording(writer.RUNS["turns"])
    main([*writer.score_command(run, old / "scores" / "turns.jsonl"), "--resume"])
    said = capsys.readouterr().err
    assert "(5 from an earlier run)" in said
    assert ("question: v1" in said) == is_reworded


def test_other_settings_keep_their_hashes(old):
    assert expected(old, "hashes").items() <= writer.spec_hashes().items()


@pytest.mark.parametrize("name", WITH_A_MODEL)
def test_the_cache_gives_the_same_verdicts_with_no_call(old, name):
    changed, rows = CHANGED_REQUESTS.get(name, 0), Path("rows.jsonl")
    rows.write_bytes(b"".join(rows.read_bytes().splitlines(keepends=True)[changed:]))
    run = with_first_wording(writer.RUNS[name]) if name == "turns" else writer.RUNS[name]
    assert main(writer.score_command(run, "new.jsonl")) in (0, 1)
    before, after = lines(old / "scores" / f"{name}.jsonl")[changed:], lines("new.jsonl")

    def values(scores):
        return [(score["status"], score["value"], values(score["turns"])) for score in scores]

    def used(scores, what):
        return sum(score["usage"][what] for score in scores)

    assert values(after) == values(before)
    assert used(after, "calls") == 0 < used(before, "calls") <= used(after, "cache_hits")


@pytest.mark.parametrize("written", sorted([*HERE.glob("v*/log.jsonl"), *HERE.glob("logs/*")]))
def test_a_log_is_read_and_continued(written, tmp_path):
    log = shutil.copy(written, tmp_path / "log.jsonl")
    logged = [row["reward"] for row in lines(log)]
    assert [score.value for score in load("answer").run(read_rollouts(log))] == logged
    reward_function(log=log)(prompts=["2 + 2?"] * 2, completions=["4", "5"], answer=["4"] * 2)
    questions = measure_difficulty(log, logged=True).questions
    assert [(question.passed, question.rollouts) for question in questions] == [(1, 2), (3, 4)]


@pytest.mark.parametrize("spec", ["model", "calibrated.yaml", "calibrated-model.yaml"])
def test_what_was_learnt_gives_the_same_scores(old, spec):
    found = [score.details["probability"] for score in load(old / spec).run(writer.PROBES)]
    assert found == pytest.approx(expected(old, "probabilities")[spec], abs=1e-4)


def test_a_model_still_knows_the_questions_that_it_learnt(old):
    asked = {question_id(rollout) for rollout in read_rollouts(save("gold.jsonl", labelled))}
    assert set() < trained_questions(old / "model") < asked


def test_a_rollout_that_remote_sent_is_read_with_nothing_lost(old):
    for row in lines(old / "read_rollouts.jsonl"):
        sent = row["completion"]
        rollout = read_rollout("", sent)
        assert_holds(rollout, {name: sent[name] for name in sent if name != "fairturn_rollout"})


def assert_holds(value, sent):
    if isinstance(sent, dict):
        for name, inner in sent.items():
            assert_holds(value[name] if hasattr(value, "keys") else getattr(value, name), inner)
    elif isinstance(sent, list):
        for item, inner in zip(value, sent, strict=True):
            assert_holds(item, inner)
    else:
        assert value == sent


def test_a_program_prints_the_same(old):
    assert writer.program_output() == (old / "program.txt").read_text()


def test_no_name_argument_flag_or_route_is_gone(old):
    assert set((old / "interface.txt").read_text().splitlines()) - set(writer.interface()) == set()
