import json
import shutil
from pathlib import Path

import pytest

from fairturn.calibration import train
from fairturn.cli import main
from fairturn.judge import load
from fairturn.parsers import read_rollout


def test_a_model_is_replaced_only_by_one_that_has_been_tested(trained, bases, tmp_path):
    folder = shutil.copytree(trained[0], tmp_path / "m")
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    rows = Path(trained[1]).read_text().splitlines(keepends=True)
    (data := tmp_path / "data").mkdir()
    (data / "a.jsonl").write_text("".join(rows[:50]))
    (data / "b.jsonl").write_text("".join(rows[50:200]).replace("completion", "response"))

    def stop_at_the_test(name, done, total):
        if name != "training":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        options = {"base": bases["encoder"], "epochs": 1}
        train(data, folder, overwrite=True, on_progress=stop_at_the_test, **options)
    assert {name: (folder / name).read_bytes() for name in before} == before

    command = ["train", *map(str, sorted(data.iterdir())), "--out", str(folder), "--epochs", "1"]
    assert main([*command, "--base", bases["encoder"]]) == 0
    assert {file.name for file in folder.iterdir()} == before.keys()
    assert (folder / "model.safetensors").read_bytes() != before["model.safetensors"]
    assert load(folder).run([read_rollout("thing", "good")])[0].status == "scored"
    metrics = json.loads((folder / "fairturn-metrics.json").read_text())
    assert metrics["test"]["gold"]["name"] == "a.jsonl and 1 more"
