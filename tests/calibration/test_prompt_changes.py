"""A curve holds only under the prompt that it was fitted on."""

import json

import pytest
import yaml

from fairturn.calibration import calibrate
from fairturn.judge import load

CURVE = {"method": "platt", "slope": 2}
TURNS = {"type": "turns", "model": "openai/judge"}
REFERENCE = {"type": "reference", "model": "openai/judge"}
BOTH = {"type": "weighted", "parts": {"right": "answer", "steps": TURNS}}


@pytest.mark.parametrize(
    ("judge", "target", "warns"),
    [
        (TURNS, "turns", True),
        (BOTH, "turns", True),
        (BOTH, "outcome", False),
        (TURNS | {"question": "v1"}, "turns", False),
        (TURNS | {"question": "Was it polite?"}, "turns", False),
        (TURNS | {"instructions": "Be strict."}, "turns", False),
        (REFERENCE, "outcome", False),
    ],
)
def test_a_spec_that_records_no_prompt_was_fitted_on_the_first(judge, target, warns, caplog):
    load({"type": "calibrated", "judge": judge, "curve": CURVE, "target": target})
    assert ("`question: v1`" in caplog.text) == bool(caplog.text) == warns


def test_a_fitted_judge_warns_once_its_prompt_is_edited(scripted, tmp_path, caplog):
    def row(number):
        good = number % 2
        said = {"role": "assistant", "content": "sound" if good else "astray"}
        return {"prompt": f"q{number}", "completion": [said], "turn_labels": [1 if good else -1]}

    gold, file = tmp_path / "gold.jsonl", tmp_path / "fitted.yaml"
    gold.write_text("\n".join(json.dumps(row(number)) for number in range(60)))
    scripted.script = lambda text: json.dumps({"verdict_1": "no" if "astray" in text else "yes"})
    judge = scripted.spec | {"type": "turns", "final_turn": True}
    calibrate(gold, judge, method="platt").save(file)
    spec = yaml.safe_load(file.read_text())

    def warns(**edits):
        caplog.clear()
        load(spec | {"judge": spec["judge"] | edits})
        return "not the one that the curve was fitted on" in caplog.text

    assert not warns() and not warns(question="progress", concurrency=3)
    assert warns(question="v1") and warns(question="Was it polite?") and warns(mode="each")
    assert warns(instructions="Be strict.")
    assert warns(template="{{question}} {{prompt}} {{completion}}")
