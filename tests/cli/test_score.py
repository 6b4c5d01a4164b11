import gzip
import io
import json
import os
import pty
import select
import termios
from contextlib import suppress
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

RIGHT = {"question": "2+2?", "response": "4", "answer": "4"}
WRONG = RIGHT | {"response": "5"}


def test_a_line_for_each_row_and_a_summary(score, save):
    status, lines, said = score(save([RIGHT | {"id": "a"}, WRONG, RIGHT | {"response": "?"}]))
    assert status == 0
    assert [(line["id"], line["status"], line["value"], line["version"]) for line in lines] == [
        ("a", "scored", 1.0, 1),
        (2, "scored", 0.0, 1),
        (3, "undecided", None, 1),
    ]
    assert said.splitlines() == [
        "rows.jsonl: columns: prompt=question, completion=response, reference=answer, id=id",
        "3 rows: 2 scored, 1 undecided, 0 failed, 0 skipped",
        "mean 0.3333, model calls 0, cache hits 0, cost $0.0000",
    ]


def test_bad_rows_fail_in_their_place_and_stay_out_of_the_mean(score, save):
    rows = [{"id": "x", "response": "4"}, RIGHT, "{oops", RIGHT | {"answer": None}, RIGHT]
    status, lines, said = score(save(rows))
    assert status == 1
    assert [(line["id"], line["value"]) for line in lines] == [
        ("x", None),
        (2, 1.0),
        (3, None),
        (4, None),
        (5, 1.0),
    ]
    assert "line 1: no reference column" in said
    assert "line 3: not valid JSON" in said
    assert "line 4: the reference is missing" in said
    assert "2 scored, 0 undecided, 3 failed, 0 skipped\nmean 1.0000" in said


def test_many_rows_without_a_reference_lose_no_other(score, save):
    status, lines, said = score(save([{"response": "4"}] * 500 + [RIGHT]))
    assert (status, len(lines), lines[-1]["value"]) == (1, 501, 1.0)
    assert said.count("no reference column") == 100
    assert "more rows failed" in said


@pytest.mark.parametrize(
    ("row", "arguments", "advice"),
    [
        ({"response": "4"}, [], ["--reference-column", "--judge format"]),
        ({"question": "q", "answer": "4"}, [], ["--completion-column", "only questions"]),
        (RIGHT | {"output": "4"}, [], ["'response' or 'output'", "--completion-column"]),
        (RIGHT, ["--reference-column", "anser"], ["did you mean 'answer'"]),
        (RIGHT, ["--out", "rows.jsonl", "--overwrite"], ["is the input"]),
        (RIGHT, ["--out", "scores.csv"], ["name the file .jsonl"]),
        (RIGHT, ["--out", "-", "--resume"], ["--resume needs the --out file"]),
    ],
)
def test_a_fault_of_set_up_says_what_to_do_and_writes_nothing(score, save, row, arguments, advice):
    status, lines, said = score(save([row]), "--out", "scores.jsonl", *arguments)
    assert (status, lines) == (2, [])
    assert [words for words in advice if words not in said] == []
    assert "Traceback" not in said
    assert not Path("scores.jsonl").exists()
    assert json.loads(Path("rows.jsonl").read_text()) == row


def test_a_missing_file_or_judge(score, save):
    assert score("none.jsonl") == (2, [], "fairturn: none.jsonl: No such file or directory\n")
    status, _, said = score(save([RIGHT]), judge="formt")
    assert status == 2
    assert "did you mean 'format'" in said


def test_columns_can_be_named(score, save):
    path = save([{"key": "k", "said": "4", "truth": "4", "answer": "5"}])
    names = ["--id-column", "key", "--completion-column", "said", "--reference-column", "truth"]
    _, [line], _ = score(path, *names)
    assert (line["id"], line["value"]) == ("k", 1.0)


def parquet_bytes():
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([RIGHT, WRONG]), content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [gzip.compress(json.dumps([RIGHT, WRONG]).encode()), b"output;gt\n4;4\n5;4", parquet_bytes()],
    ids=["json.gz", "csv", "parquet"],
)
def test_standard_input(score, content):
    status, lines, _ = score("-", input=content)
    assert (status, [line["value"] for line in lines]) == (0, [1.0, 0.0])


def test_a_pipe_is_answered_row_by_row(score):
    process = score.start("-", bufsize=0)
    for row, value in [(RIGHT, 1.0), (WRONG, 0.0)]:
        process.stdin.write(json.dumps(row).encode() + b"\n")
        assert select.select([process.stdout], [], [], 30)[0]
        assert json.loads(process.stdout.readline())["value"] == value


def test_a_reader_that_leaves_ends_the_run_quietly(score, save):
    process = score.start(save([RIGHT] * 2000))
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(30) == 141
    assert b"Error" not in process.stderr.read()


def test_a_terminal_gets_a_progress_bar(score, save):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    process = score.start(save([RIGHT] * 3), "--out", "scores.jsonl", stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # How Linux ends a pty.
        while piece := terminal.read(4096):
            shown += piece
    assert process.wait(30) == 0
    assert b" rows/s" in shown
    assert b"3 rows: 3 scored" in shown


def test_data_cannot_drive_the_terminal(score, save):
    _, [line], said = score(save([RIGHT | {"id": "\x1b[2J\ud800", "\x1b[2J": "4"}]))
    assert line["id"] == "\x1b[2J\ud800"
    _, _, said = score("rows.jsonl", "--completion-column", "\x1b[2J")
    assert "completion=\\x1b[2J" in said


def test_groups_arrive_whole_or_are_refused(score, save):
    rows = [RIGHT | {"group": n // 7} for n in range(140)]
    _, lines, _ = score(save(rows), judge="judges.py:GroupSize")
    assert [line["value"] for line in lines] == [0.7] * 140
    status, lines, said = score(save([*rows, rows[0]]), judge="judges.py:GroupSize")
    assert (status, lines) == (2, [])
    assert "line 141" in said
    assert "sort the file by group" in said


def test_every_real_rollout_is_scored(score, gold):
    content = b"".join(path.read_bytes() for path in sorted(gold("data/rollouts").glob("*.jsonl")))
    status, lines, _ = score("-", input=content, judge="format")
    assert status == 0
    assert [line["id"] for line in lines] == [json.loads(row)["id"] for row in content.splitlines()]


@pytest.mark.parametrize("command", ["score", "bench", "difficulty"])
def test_the_family_and_an_opened_thought_can_be_named(tmp_path, capfd, command):
    from fairturn.cli import main

    texts = {"\\boxed{4}": 0, "\\boxed{4}[/THINK]5": 0, "Hm.[/THINK]4</s>": 1}
    rows = [
        {"prompt": "2+2?", "completion": t, "answer": "4", "label": n} for t, n in texts.items()
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    seen = tmp_path / "seen.py"
    seen.write_text(
        "def show(rollout):\n    print(repr(rollout.final_text), rollout.family)\n    return 1"
    )
    judge = json.dumps({"type": "function", "call": f"{seen}:show"})
    named = ["--family", "Magistral", "--starts-in-thinking"]
    assert main([command, str(tmp_path / "rows.jsonl"), "--judge", judge, *named]) == 0
    said = "".join(capfd.readouterr())
    assert all(f"{text!r} mistral" in said for text in ("", "5", "4"))
