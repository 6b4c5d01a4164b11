"""In int8, a row that an early layer is sure of skips the others."""

import pytest
from toy_task import QUICK, WORDS, labelled, save

from fairturn.calibration import train
from fairturn.judge import JudgeError, load
from fairturn.parsers import read_rollout

ROLLOUTS = [read_rollout("thing", "filler " * n + ("good", "bad")[n % 2]) for n in range(6)]


def logits(folder, rollouts=ROLLOUTS, **fields):
    judge = load({"type": "reward_model", "model": str(folder), **fields})
    return [score.details["logit"] for score in judge.run(rollouts)]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_easy_rows_are_decided_before_the_last_layers(family, bases, tmp_path, monkeypatch):
    import torch
    import transformers
    from safetensors.torch import load_file, save_file

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    sizes |= {"vocab_size": len(WORDS) + 2, "num_hidden_layers": 4, "pad_token_id": 0}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "base")
    transformers.AutoTokenizer.from_pretrained(bases["encoder"]).save_pretrained(tmp_path / "base")
    options = QUICK | {"base": str(tmp_path / "base"), "max_length": 64, "harden": 0, "hacks": []}
    train(
        save(tmp_path / "d.jsonl", labelled),
        tmp_path / "m",
        **options | {"epochs": 8, "learning_rate": 0.005},
    )

    # With a last layer that says nothing, only an exit can still be right.
    weights = load_file(tmp_path / "m/model.safetensors")
    weights[f"{family}.encoder.layer.3.output.LayerNorm.weight"].zero_()
    save_file(weights, tmp_path / "m/model.safetensors", {"format": "pt"})
    [whole] = {round(logit, 4) for logit in logits(tmp_path / "m")}
    monkeypatch.setattr("fairturn.calibration.model.quantised.SURE", 0.8)  # It is a tiny model.
    early = logits(tmp_path / "m", dtype="int8", early_exit=True)
    assert all(logit >= 0.8 for logit in early[::2]) and whole < 0.6, (early, whole)
    assert early[1::2] == pytest.approx([whole] * 3, abs=0.2)  # A bad row never leaves early.
    assert logits(tmp_path / "m", ROLLOUTS[:1], dtype="int8", early_exit=True) == early[:1]


def test_a_model_without_exits_is_refused(trained):
    with pytest.raises(JudgeError, match="not trained with early exits"):
        logits(trained[0], dtype="int8", early_exit=True)
