"""Grades in a column, as the teacher of a reward model."""

from toy_task import QUICK, save, text

from fairturn.calibration import train
from fairturn.judge import load
from fairturn.parsers import read_rollout


def test_the_model_learns_the_recorded_grades(bases, tmp_path):
    def row(good, draw):
        return {"completion": text(good, draw), "stars": {"mine": 1 if good else 5}}

    teacher = {"type": "recorded", "column": "stars.mine", "scale": [1, 5]}
    data, out = save(tmp_path / "rows.jsonl", row), tmp_path / "model"
    train(data, out, base=bases["encoder"], teacher=teacher, **QUICK)
    good, bad = load(out).run([read_rollout("thing", word) for word in ("good", "bad")])
    assert bad.value > good.value
