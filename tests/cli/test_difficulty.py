import json
from pathlib import Path

import pytest

from fairturn.cli import main

ROWS = [
    {"problem": question, "response": said, "answer": "4", "topic": "é"}
    for question, answers in {"2+2?": "44", "8/2?": "45"}.items()
    for said in answers
]


@pytest.fixture
def difficulty(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["difficulty", *arguments])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


def test_it_reports_each_question_and_writes_the_useful_ones(difficulty, save):
    status, lines, err = difficulty(save(ROWS), "--out", "train.jsonl")
    assert status == 0
    assert [(line["pass_rate"], line["keep"]) for line in lines] == [(1, False), (0.5, True)]
    assert "groups with no gradient: 1 of 2" in err
    written = json.loads(Path("train.jsonl").read_bytes())
    assert written == {"problem": "8/2?", "answer": "4", "topic": "é"}


def test_a_bad_row_is_named_and_counts_for_nothing(difficulty, save):
    status, lines, err = difficulty(save([*ROWS, '{"problem": "2+', ROWS[0] | {"answer": ""}]))
    assert (status, [line["judged"] for line in lines]) == (1, [2, 2])
    assert "rows.jsonl: line 5" in err and "rows.jsonl: line 6" in err


def test_no_file_is_replaced_unasked_or_by_nothing(difficulty, save):
    (old := Path("old.jsonl")).write_text("old")
    assert difficulty(save(ROWS), "--out", "old.jsonl")[0] == 2
    assert difficulty(save(ROWS), "--out", "rows.jsonl", "--overwrite")[0] == 2
    assert difficulty(save(ROWS[:2]), "--out", "old.jsonl", "--overwrite")[0] == 1
    assert old.read_text() == "old"
    assert difficulty(save(ROWS), "--out", "old.jsonl", "--overwrite")[0] == 0
    assert "8/2?" in old.read_text(encoding="utf-8")
