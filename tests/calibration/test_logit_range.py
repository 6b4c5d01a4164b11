"""Large logits keep their order and their gaps through rewards, advantages and calibration."""

import json
import math
import random
import re
from statistics import mean, stdev

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from fairturn.calibration import calibrate
from fairturn.judge import SpecError, load
from fairturn.parsers import read_rollout
from fairturn.training import reward_function, turn_advantages

LOGITS = [10, 12, 14, 23]
ADVANTAGES = [(logit - mean(LOGITS)) / stdev(LOGITS) for logit in LOGITS]
RANGE = {"logit_range": [-40, 40]}


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    """A one-layer Llama whose logit is the last word that it reads, a number from -60 to 60."""
    numbers = range(-60, 61)
    words = {word: n for n, word in enumerate(["[PAD]", "[UNK]", *map(str, numbers)])}
    core = Tokenizer(models.WordLevel(words, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]")
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    config = transformers.LlamaConfig(
        vocab_size=len(words), num_hidden_layers=1, num_labels=1, rms_norm_eps=0.0, **sizes
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    angles = torch.acos(torch.tensor([0, 0, *numbers]) / 64)
    with torch.no_grad():
        for weights in [*model.model.layers.parameters(), model.score.weight]:
            weights.zero_()
        model.model.embed_tokens.weight[:] = 0
        model.model.embed_tokens.weight[:, :2] = torch.stack([angles.cos(), angles.sin()], 1)
        model.score.weight[0, 0] = 32
    model.save_pretrained(folder := tmp_path_factory.mktemp("numbers"))
    tokenizer.save_pretrained(folder)
    return {"type": "reward_model", "model": str(folder)}


def scores(judge, logits):
    return load(judge).run([read_rollout("Well?", f"it is {logit}") for logit in logits])


def values(judge, logits):
    return [score.value for score in scores(judge, logits)]


def rewards(judge, logits, **options):
    reward = reward_function(judge, **options)
    return reward(prompts=["Well?"] * len(logits), completions=[f"it is {n}" for n in logits])


def as_in_trl(rewards):
    rewards = torch.tensor(rewards, dtype=torch.float32)
    return ((rewards - rewards.mean()) / (rewards.std() + 1e-4)).tolist()


def test_rewards_give_the_advantages_of_the_raw_logits(spec, warnings):
    weighted = {"type": "weighted", "parts": {"model": spec | RANGE, "tidy": "format"}}
    for judge in (spec | RANGE, weighted):
        assert as_in_trl(rewards(judge, LOGITS)) == pytest.approx(ADVANTAGES, abs=0.005)
    by_turn = turn_advantages(scores(spec | RANGE, LOGITS))
    assert [own[0] for own in by_turn] == pytest.approx(ADVANTAGES, abs=0.005)
    assert as_in_trl(rewards(spec | {"scale": 8}, LOGITS)) != pytest.approx(ADVANTAGES, abs=0.05)
    assert not warnings()


def test_a_tolerance_is_the_same_number_of_logits_everywhere(spec):
    for start in (-30, 0, 30):
        close, apart = (
            rewards(spec | RANGE, [start, start + n], tolerance=1.5 / 80) for n in (1, 2)
        )
        assert close[0] == close[1] and apart[0] < apart[1]


def test_steps_keep_their_gaps(spec):
    judge = load(spec | RANGE | {"target": "turns"})
    found = judge.run([read_rollout("Well?", f"so 5\n\nso {n}", steps=True) for n in LOGITS])
    assert [own[1] for own in turn_advantages(found)] == pytest.approx(ADVANTAGES, abs=0.005)


def test_the_sigmoid_is_unchanged_and_warns_once_with_a_range_that_works(spec, warnings):
    assert values(spec, [-13, 2, 13]) == pytest.approx(
        [1 / (1 + math.exp(-n)) for n in (-13, 2, 13)], rel=1e-4
    )
    assert not warnings()
    values(spec, LOGITS), values(spec, [25])
    [warning] = warnings()
    remedy = {"logit_range": json.loads(re.search(r"set logit_range: (\[.*?\])", warning)[1])}
    assert as_in_trl(rewards(spec | remedy, LOGITS)) == pytest.approx(ADVANTAGES, abs=0.005)
    assert warnings() == [warning]


def test_a_logit_outside_the_range_counts_as_its_end_and_warns_once(spec, warnings):
    assert values(spec | RANGE, [-41, 0, 45, 59]) == pytest.approx([0, 0.5, 1, 1], abs=1e-6)
    values(spec | RANGE, [50])
    [warning] = warnings()
    assert "59.0" in warning and "logit_range: [-90, 90]" in warning


@pytest.mark.parametrize("ends", [[5, 5], [9, -9], [0, math.inf], [math.nan, 1], [1], 40])
def test_a_bad_range_is_refused(spec, ends):
    with pytest.raises(SpecError, match="logit_range"):
        load(spec | {"logit_range": ends})


def test_a_range_does_not_go_with_a_scale(spec):
    with pytest.raises(SpecError, match="remove it"):
        load(spec | RANGE | {"scale": 8})


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    """An answer is right with the chance sigmoid((logit - 20) / 4), which turns past 13.8."""
    draw, file = random.Random(0), tmp_path_factory.mktemp("gold") / "gold.jsonl"
    with file.open("w") as lines:
        for number in range(1000):
            logit = draw.randint(5, 35)
            label = int(draw.random() < 1 / (1 + math.exp((20 - logit) / 4)))
            row = {"prompt": f"Question {number}?", "completion": f"it is {logit}", "label": label}
            print(json.dumps(row), file=lines)
    return file


def test_a_curve_is_a_logistic_function_of_the_raw_logit(spec, gold, tmp_path, warnings):
    calibrate(gold, spec | RANGE).save(file := tmp_path / "sure.yaml")
    curve, logits = load(file).curve, [-10, 14, 20, 23, 35]
    assert curve.method == "platt"
    assert (curve.slope, -curve.intercept / curve.slope) == pytest.approx((0.25, 20), rel=0.15)
    odds = [math.log(p / (1 - p)) for p in values(file, logits)]
    assert odds == pytest.approx([curve.slope * n + curve.intercept for n in logits], abs=1e-4)
    assert not warnings()


def test_a_temperature_is_fitted_to_the_raw_logit_inside_a_gate(spec, gold):
    gate = {"type": "gate", "if": lambda rollout: 1.0, "then": spec | {"logit_range": [-10, 50]}}
    judge = calibrate(gold, gate, method="temperature").judge
    odds = [math.log(p / (1 - p)) for p in values(judge, [0, 20, 23])]
    assert judge.curve.slope > 0
    assert odds == pytest.approx([judge.curve.slope * n for n in (0, 20, 23)], abs=1e-4)


def test_calibrate_warns_of_a_saturated_sigmoid(spec, gold, warnings):
    calibrate(gold, spec)
    [warning] = warnings()
    assert "set logit_range: [-" in warning


@pytest.mark.parametrize(
    "curve", [{"method": "platt"}, {"method": "isotonic", "points": [[0, 0], [0.7, 0.9]]}]
)
def test_a_curve_warns_where_it_ties_logits(spec, warnings, curve):
    judge = {"type": "calibrated", "judge": spec | RANGE, "curve": curve | RANGE}
    values(judge, [-5, 12]), values(judge | {"probabilities": False}, [20, 23])
    assert not warnings()
    assert as_in_trl(rewards(judge, [20, 23])) == [0, 0]
    [warning] = warnings()
    assert "flat at a logit of 20.0" in warning


def test_a_range_that_is_added_under_an_old_curve_is_refused(spec):
    with pytest.raises(SpecError, match="calibrate again"):
        load({"type": "calibrated", "judge": spec | RANGE, "curve": {"method": "platt"}})


def test_a_bound_can_be_met_among_large_logits(spec, gold, warnings):
    judge = calibrate(gold, spec | RANGE, max_error=0.15).judge
    assert values(judge, [5, 20, 35]) == [0, None, 1]
    assert not warnings()
