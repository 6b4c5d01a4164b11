"""Every command reads a run's files as it reads the same rows in one file."""

import json
from pathlib import Path

import pytest

from fairturn.benchmarks import audit, bench
from fairturn.cli import main
from fairturn.parsers import DataError
from fairturn.training import measure_difficulty

QUESTIONS = range(120)


def write(name, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """`run/` and `flat.jsonl` hold the same rollouts."""
    monkeypatch.chdir(tmp_path)
    flat = [
        {"question": f"{n} + 0?", "completion": str(said), "answer": str(n), "label": said == n}
        for n in QUESTIONS
        for said in (n, n + 1)
    ]
    write("flat.jsonl", flat)
    lists = {"labels": [True, False]}
    write(
        "run/a.jsonl",
        (
            {"question": f"{n} + 0?", "responses": [str(n), str(n + 1)], "answer": str(n)} | lists
            for n in QUESTIONS[:60]
        ),
    )
    table = (f"{r['label']},{r['answer']},{r['completion']},{r['question']}\n" for r in flat[120:])
    Path("run/b.csv").write_text("is_correct,gold,output,prompt\n" + "".join(table))
    Path("run/README.md").write_text("Notes")
    return lambda command: (main(command.split()), *capsys.readouterr())


@pytest.mark.parametrize("source", ["run", "run/*", "run/a.jsonl run/b.csv"])
def test_score(run, source):
    status, out, _ = run(f"score {source}")
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, [line["value"] for line in lines]) == (0, [1, 0] * len(QUESTIONS))
    assert [(line["id"], line["file"]) for line in lines[119:121]] == [
        ("60/2", "run/a.jsonl"),
        (61, "run/b.csv"),
    ]


def test_bench(run):
    whole, parts = (json.loads(run(f"bench {data} --json")[1]) for data in ("flat.jsonl", "run"))
    assert parts["gold"] == whole["gold"] | {"name": "run"}
    assert parts["judges"][0]["accuracy"]["value"] == 1


def test_calibrate(run):
    assert run("calibrate flat.jsonl --out whole.yaml")[0] == 0
    for _ in range(2):  # The second time, the spec lies among the inputs.
        assert run("calibrate run --out run/parts.json")[0] == 0
    assert run("calibrate run/a.jsonl run/b.csv --out parts.yaml")[0] == 0
    assert Path("parts.yaml").read_text() == Path("whole.yaml").read_text()
    assert run("calibrate run --teacher answer --out taught.yaml")[0] == 0
    assert "that is the input" in run("calibrate run --out run/b.csv")[2]


def test_audit_references_and_estimates(run):
    assert json.loads(run("audit run --only emptiness --sample 999 --json")[1])["rows"] == 240
    assert "0 of 180 references" in run("references run")[2]
    assert json.loads(run("score run --dry-run")[1])["rows"] == 240


def test_a_report(run):
    assert run("score run --out run/scores.jsonl --report run/page.html")[0] == 0
    assert '"60/2"' in Path("run/page.html").read_text()


def test_difficulty_writes_one_set_of_columns_and_does_not_read_it_back(run):
    for _ in range(2):
        assert run("difficulty run --out run/kept.jsonl --overwrite")[0] == 0
        kept = [{"question": f"{n} + 0?", "answer": str(n)} for n in QUESTIONS]
        assert read("run/kept.jsonl") == kept
    assert "is the input" in run("difficulty run --out run/a.jsonl --overwrite")[2]


def test_the_library_takes_a_list(run):
    files = [Path("run/a.jsonl"), "run/b.csv"]
    assert bench(files).as_json()["gold"]["rows"] == 240
    assert audit(files, only=["emptiness"]).as_json()["rows"] == 240
    assert [q.row for q in measure_difficulty(files).questions][59:62] == [60, 61, 63]


def test_resume_goes_on_within_a_row_and_into_new_files_with_the_scores_among_them(run):
    out = Path("run/all.jsonl")
    assert run(f"score run --out {out}")[0] == 0
    whole = out.read_bytes()
    out.write_bytes(b"".join(whole.splitlines(keepends=True)[:7]))
    assert "240 rows (7 from an earlier run)" in run(f"score run --out {out} --resume")[2]
    assert out.read_bytes() == whole

    write("run/c.jsonl", [{"completion": "1", "answer": "1"}])
    assert "241 rows (240 from an earlier run)" in run(f"score ./run/ --out {out} --resume")[2]
    write("run/aa.jsonl", [{"completion": "1", "answer": "1"}])
    assert "different input than run/aa.jsonl" in run(f"score run --out {out} --resume")[2]


def test_a_data_file_of_the_folder_is_never_overwritten(run):
    status, _, said = run("score run --out run/a.jsonl --overwrite")
    assert (status, "is the input" in said, len(read("run/a.jsonl"))) == (2, True, 60)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"label": True}, "line 1: column 'label' has one value for 2 responses"),
        ({"label": [True]}, "line 1: column 'label' has 1 values for 2 responses"),
    ],
)
def test_labels_must_tell_which_response_they_are_for(run, row, cause):
    write("odd.jsonl", [{"responses": ["1", "2"], "answer": "1"} | row])
    status, _, said = run("bench flat.jsonl odd.jsonl")
    assert (status, f"odd.jsonl: {cause}" in said) == (1, True)


def test_gold_files_must_agree_and_a_fault_names_its_file(run):
    write("pairs.jsonl", [{"prompt": "q", "chosen": "a", "rejected": "b"}])
    with pytest.raises(DataError, match=r"pairs\.jsonl has labels for pairs, and flat\.jsonl for"):
        bench(["flat.jsonl", "pairs.jsonl"])
    write("grades.jsonl", [{"completion": "1", "answer": "1", "rating": 4}])
    with pytest.raises(DataError, match=r"^grades\.jsonl: line 1 has the label 4"):
        bench(["flat.jsonl", "grades.jsonl"])
