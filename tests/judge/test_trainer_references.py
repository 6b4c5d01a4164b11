"""A function for TRL or verl gets the reference as the row has it, by every way in."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from endpoint import Endpoint

from fairturn.judge import load
from fairturn.parsers import read_rollout, read_rollouts
from fairturn.training import reward_function

SOLUTION = "6 * 12 = <<6*12=72>>72\n#### 72"
CELLS = [72, 0, 1.5, False, "72", SOLUTION, [3, 4], ["a", "b"], {"target": 0.5, "nums": [1, 2]}]
FUNCTIONS = """
def trl(completions, answer, **kwargs):
    return [text == repr(cell) for text, cell in zip(completions, answer)]

def verl(data_source, solution_str, ground_truth, extra_info=None):
    return solution_str == repr(ground_truth)
"""
ROWS = [{"prompt": "Q", "completion": repr(c), "answer": c, "data_source": "a"} for c in CELLS]
ALL_RIGHT = [1] * len(ROWS)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    (file := tmp_path_factory.mktemp("functions") / "cell_rewards.py").write_text(FUNCTIONS)
    parts = {name: {"type": "function", "call": f"{file}:{name}"} for name in ("trl", "verl")}
    return {"type": "weighted", "parts": parts}


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return file


def values(spec, rollouts):
    return [score.value for score in load(spec).run(rollouts)]


def test_from_files(spec, file, tmp_path):
    assert values(spec, read_rollouts(file)) == ALL_RIGHT
    (folder := tmp_path / "parquet").mkdir()
    for number, row in enumerate(ROWS):
        pq.write_table(pa.Table.from_pylist([row]), folder / f"{number}.parquet")
    assert values(spec, read_rollouts(folder)) == ALL_RIGHT


def test_a_csv_cell_is_text_unless_it_spells_a_list_of_texts(spec, tmp_path):
    lines = ["'007',007", "'So #### 72',So #### 72", "['a'],['a']"]
    rows = "".join(f"{line},a\n" for line in lines)
    (file := tmp_path / "rows.csv").write_text(f"completion,answer,data_source\n{rows}")
    assert values(spec, read_rollouts(file)) == [1, 1, 1]


def test_from_python(spec):
    pairs = [*zip(CELLS, CELLS, strict=True), (72, np.int64(72)), ([3, 4], np.array([3, 4]))]
    meta = {"data_source": "a"}
    rollouts = [read_rollout("Q", repr(cell), reference=given, meta=meta) for cell, given in pairs]
    assert values(spec, rollouts) == [1] * len(pairs)


def test_from_a_trainer_and_its_log(spec, tmp_path):
    reward = reward_function(spec, reference_column="truth", log=(log := tmp_path / "log.jsonl"))
    size = len(CELLS)
    found = reward(["Q"] * size, list(map(repr, CELLS)), truth=CELLS, data_source=["a"] * size)
    assert found == values(spec, read_rollouts(log)) == ALL_RIGHT


def test_through_a_server(spec, file):
    with Endpoint("--judge", f"cells={json.dumps(spec)}") as served:
        assert [score["value"] for score in served.score(ROWS).json()["scores"]] == ALL_RIGHT
        assert values(served.spec, read_rollouts(file)) == ALL_RIGHT


def test_other_judges_still_see_the_answer(file):
    rollouts = list(read_rollouts(file))
    assert [rollouts[at].given_reference for at in (0, 5, 6)] == ["72", "72", ("3", "4")]
    assert "cell" not in repr(rollouts[5])
