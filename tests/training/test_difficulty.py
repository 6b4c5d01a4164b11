from types import SimpleNamespace

import pytest

from fairturn.judge import Judge, Score, SpecError
from fairturn.parsers import DataError
from fairturn.training import measure_difficulty, reward_function


class Told(Judge):
    """The completion is the score."""

    async def score(self, rollout):
        text = rollout.final_text
        return Score(value=float(text)) if text[0].isdigit() else Score(status=text)


def rows(**questions):
    return [{"prompt": q, "completion": c} for q, all_ in questions.items() for c in all_.split()]


def verdicts(data, judge=None, **options):
    return [q.verdict for q in measure_difficulty(data, judge or Told(), **options).questions]


def test_rates_intervals_and_verdicts():
    report = measure_difficulty(rows(a="1 " * 10, b="0 " * 10, c="1 " * 8 + "0 undecided"), Told())
    easy, hard, useful = report.questions
    assert [(q.verdict, q.pass_rate, q.tied_groups) for q in report.questions] == [
        ("easy", 1, 1),
        ("hard", 0, 1),
        ("useful", 0.8, 0),
    ]
    assert useful.interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert easy.interval + hard.interval == pytest.approx((0.7225, 1, 0, 0.2775), abs=1e-4)
    assert report.rows == [{"prompt": "c"}]


def test_a_failed_score_is_never_wrong():
    report = measure_difficulty(rows(a="1 1 failed skipped", b="failed failed"), Told())
    assert [(q.pass_rate, q.verdict) for q in report.questions] == [(1, "easy"), (None, "unknown")]
    assert (report.failed, report.rows) == (3, [{"prompt": "b"}])


def test_tolerance_and_the_band_of_rates():
    data = rows(a="0.8 0.81", b="1 0 0 0", c="1 1 1 0")
    assert verdicts(data) == ["useful"] * 3
    assert verdicts(data, tolerance=0.01, min_rate=0.3) == ["easy", "hard", "useful"]
    assert verdicts(data, threshold=0.9, max_rate=0.5) == ["useful", "useful", "easy"]


def test_questions_answered_without_tools():
    call = "<search>q</search><information>r</information><answer>{}</answer>".format
    texts = {"known": [call(4), "4", "5"], "looked up": [call(4), "5"]}
    data = [{"prompt": q, "completion": c, "answer": 4} for q in texts for c in texts[q]]
    assert "answered without tools: 1, kept: 1" in str(measure_difficulty(data))
    assert verdicts(data, "answer", require_tools=True) == ["needs_no_tools", "useful"]


def test_scattered_chats_give_their_questions_own_columns():
    def row(number, question, said):
        messages = [{"role": "user", "content": question}, {"role": "assistant", "content": said}]
        own = {"answer": "4", "info": {"level": question}}
        return {"id": number, "messages": messages, "finish_reason": "stop", **own}

    report = measure_difficulty(row(n, "ab"[n % 2], "45"[n // 2]) for n in range(4))
    assert report.dropped_columns == ["id"]
    assert report.rows == [
        {"prompt": [{"role": "user", "content": q}], "answer": "4", "info": {"level": q}}
        for q in "ab"
    ]


def test_a_reference_or_a_group_tells_equal_prompts_apart():
    data = [{"prompt": "See?", "completion": "1", "answer": a} for a in "1122"]
    assert verdicts(data, "answer") == ["easy", "hard"]
    assert len(verdicts([row | {"group": n} for n, row in enumerate(data)])) == 4


def test_a_log_pools_a_question_over_its_steps(tmp_path):
    log = tmp_path / "log.jsonl"
    reward = reward_function("answer", log=log, group_column="uid")
    for step, said in enumerate(["55", "44"]):
        state = SimpleNamespace(global_step=step)
        columns = {"answer": ["4"] * 2, "uid": [step] * 2, "completion_ids": [[0]] * 2}
        reward(["2+2?"] * 2, list(said), trainer_state=state, **columns)
    report = measure_difficulty(log, logged=True)
    [question] = report.questions
    assert (question.pass_rate, question.groups, question.tied_groups) == (0.5, 2, 2)
    assert report.rows == [{"prompt": "2+2?", "answer": "4", "reference": "4"}]
    assert measure_difficulty(log).questions == [question]


def test_bytes_need_parquet_and_a_fault_keeps_the_old_file(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    report = measure_difficulty([row | {"image": b"\xff"} for row in rows(a="1 0")], Told())
    (old := tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(DataError, match="parquet"):
        report.write(old, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    report.write(tmp_path / "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == report.rows


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no rows"),
        (["text"], {}, "row 1 is a str"),
        (rows(a="1"), {}, "no reference column"),
        (rows(a="1"), {"logged": True}, "row 1: it has no score"),
        (rows(a="1"), {"judge": "tool_calls"}, "only turns"),
        (rows(a="1"), {"confidence": 95}, "confidence"),
        ([{"completion": "1", "answer": "1"}], {}, "no prompt and no group"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises((DataError, SpecError), match=message):
        measure_difficulty(data, **options)
