"""`hf/` with real weights. These check the plumbing: so small a model is no judge."""

import pytest

from fairturn.judge import JudgeError, load

transformers = pytest.importorskip("transformers")

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def save_tiny_model(folder):
    config = transformers.AutoConfig.from_pretrained(
        NAME, num_hidden_layers=1, hidden_size=36, head_dim=4, max_position_embeddings=512
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(NAME).save_pretrained(folder)


def test_a_small_model_gives_the_same_readable_verdict_alone_or_in_a_batch(answers):
    judge = load({"type": "reference", "model": f"hf/{NAME}", "max_tokens": 8, "cache": False})
    batch = answers("Lyon", "It is Paris, which lies on the Seine \ud800 <|im_end|>")
    together, [alone] = judge.run(batch), judge.run(batch[:1])
    assert [s.status for s in together] == ["scored", "scored"]
    assert not together[0].reason.startswith("judged")
    assert (together[0].value, together[0].reason) == (alone.value, alone.reason)
    assert (alone.usage.calls, alone.usage.cost) == (1, 0)


def test_a_folder_is_cached_until_its_weights_change(answers, tmp_path):
    (tmp_path / "judge.yaml").write_text("{type: reference, model: hf/./tiny, explain: false}")
    save_tiny_model(tmp_path / "tiny")
    judge = load(tmp_path / "judge.yaml")
    fits, overflows = judge.run(answers("Paris", "Paris " * 600))
    assert (fits.status, overflows.status) == ("scored", "undecided")
    assert judge.run(answers("Paris"))[0].usage.calls == 0
    save_tiny_model(tmp_path / "tiny")
    assert judge.run(answers("Paris"))[0].usage.calls == 1


def test_a_folder_with_no_model_raises(answers, tmp_path):
    judge = load({"type": "reference", "model": f"hf/{tmp_path}"})
    with pytest.raises(JudgeError, match="no model in that folder"):
        judge.run(answers("Paris"))
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(JudgeError, match="cannot be loaded"):
        judge.run(answers("Paris"))
