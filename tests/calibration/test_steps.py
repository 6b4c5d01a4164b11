"""Models of steps: one that `train` makes, and tiny ones in the shapes of the published ones."""

import json
import math

import chat_templates
import pytest
from toy_task import QUICK, save

from fairturn.calibration import train
from fairturn.judge import JudgeError, SpecError, load
from fairturn.parsers import DataError, read_rollout

MARK = "\u043a\u0438"
LAYOUTS = ["qwen_prm", "math_shepherd", "skywork_prm", "trl_prm"]
QUESTION, STEPS = "What is 2+2?", ["Add é to 算.", "So it is 4."]


def test_train_learns_from_step_labels_and_scores_the_last_step(bases, tmp_path, monkeypatch):
    # Trying int8 takes longer than the training.
    monkeypatch.setattr("fairturn.calibration.learning.testing.fastest", lambda model, _: model)

    def row(good, draw):
        steps = ["one"] * draw.randint(0, 1) + ["good" if good else "bad"]
        return {"steps": steps, "step_labels": [1] * (len(steps) - 1) + [1 if good else -1]}

    data, out = save(tmp_path / "data.jsonl", row), tmp_path / "model"
    metrics = train(data, out, base=bases["encoder"], **QUICK)
    assert metrics["test"]["judges"][0]["first_error_f1"]["value"] > 0.95
    [score] = load(out).run([read_rollout("thing 7", "one\n\nbad", steps=True)])
    assert [round(turn.value) for turn in score.turns] == [1, 0]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """For each layout, a folder and the step scores that its authors' way of reading gives."""
    import torch
    import transformers
    from torch import nn

    torch.manual_seed(0)
    special = ["<|im_start|>", "<|im_end|>", "<extra_0>"]
    tokenizer = chat_templates.byte_tokenizer("qwen2_5", special, "<|im_end|>")
    encode, bos = tokenizer.encode, [tokenizer.bos_token_id]
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 16, "intermediate_size": 16}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2}
    sizes |= {"initializer_range": 0.5}

    def with_head(name, head):
        model = transformers.Qwen2ForCausalLM(transformers.Qwen2Config(**sizes))
        del model.lm_head
        model.add_module(name, head)
        return model

    def qwen():
        model = with_head("score", nn.Sequential(nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 2)))
        reply = {"role": "assistant", "content": "<extra_0>".join(STEPS) + "<extra_0>"}
        chat = [{"role": "user", "content": QUESTION}, reply]
        ids = torch.tensor([encode(tokenizer.apply_chat_template(chat, tokenize=False))])
        odds = model.score(model.model(ids).last_hidden_state).softmax(-1)
        return model, odds[ids == encode("<extra_0>")[0]][:, 1]

    def shepherd():
        model = transformers.MistralForCausalLM(transformers.MistralConfig(**sizes))
        lines = "\n".join(f"Step {n}: {step} {MARK}" for n, step in enumerate(STEPS, 1))
        ids = torch.tensor([encode(f"{QUESTION} {lines}")])
        odds = model(ids).logits[:, :, encode("+-")].softmax(-1)
        return model, odds[ids == encode(MARK)[-1]][:, 0]

    def skywork():
        model = with_head("v_head", nn.ModuleDict({"summary": nn.Linear(16, 1)}))
        ids = torch.tensor([bos + encode("\n".join([QUESTION, *STEPS, ""]))])
        values = model.v_head.summary(model.model(ids).last_hidden_state).sigmoid()
        return model, values[ids == encode("\n")[0]][1:, 0]

    def trl():
        model = transformers.Qwen2ForTokenClassification(transformers.Qwen2Config(**sizes)).eval()
        ids = torch.tensor([bos + encode(QUESTION + "\n".join([*STEPS, ""]))])
        return model, model(ids).logits.softmax(-1)[ids == encode("\n")[0]][:, 1]

    found = {}
    for layout, build in zip(LAYOUTS, (qwen, shepherd, skywork, trl), strict=True):
        folder, (model, scores) = tmp_path_factory.mktemp(layout), build()
        model.save_pretrained(folder, max_shard_size="10KB" if layout == "qwen_prm" else "1GB")
        tokenizer.save_pretrained(folder)
        # As on the Hub, the folder names code of its own.
        config = json.loads((folder / "config.json").read_text())
        config["auto_map"] = dict.fromkeys(["AutoConfig", "AutoModel"], "own.Model")
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "own.py").write_text("raise SystemExit('the code of the model was run')")
        spec = {"type": "reward_model", "model": str(folder), "inputs": layout}
        found[layout] = spec, scores.tolist()
    return found


def credits(spec, *replies):
    scores = load(spec).run(read_rollout(QUESTION, "\n\n".join(r), steps=True) for r in replies)
    return [[turn.credit for turn in score.turns] for score in scores]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_step_scores_are_the_authors_alone_and_in_a_batch(published, layout):
    spec, expected = published[layout]
    assert abs(expected[0] - expected[1]) > 0.001
    alone, batched = credits(spec, STEPS), credits(spec, ["A long one. " * 9], STEPS, [""])
    assert alone[0] == pytest.approx(expected, abs=1e-4) == batched[1]
    assert batched[2] == [0]


@pytest.mark.parametrize(("layout", "mark"), [("qwen_prm", "<extra_0>"), ("math_shepherd", MARK)])
def test_a_mark_in_the_policys_text_does_nothing(published, layout, mark):
    spec, expected = published[layout]
    marked = [f"Add {mark} é to 算. {mark}", mark, f"{mark} {STEPS[1]}"]
    assert credits(spec, marked)[0] == pytest.approx([expected[0], 0, expected[1]], abs=1e-4)


def test_a_logit_range_puts_the_steps_logits_on_a_line(published):
    spec, expected = published["skywork_prm"]
    on_a_line = [0.5 + math.log(p / (1 - p)) / 40 for p in expected]
    found = credits(spec | {"logit_range": [-20, 20]}, STEPS)
    assert found[0] == pytest.approx(on_a_line, abs=1e-4)


def test_a_mark_cannot_be_built_from_its_halves(published):
    spec, _ = published["qwen_prm"]
    built, spaced = credits(spec, ["a<extra<extra_0>_0>b", "c\ud800"], ["a< extra_0>b", "c?"])
    assert built == pytest.approx(spaced, abs=1e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_step_that_does_not_fit_earns_nothing_and_spares_those_before_it(published, layout):
    spec, expected = published[layout]
    replies = [STEPS[0], "word " * 100, "Last."], ["word " * 100_000]
    long, giant = credits(spec | {"max_length": 300}, *replies)
    assert long == pytest.approx([expected[0], 0, 0], abs=1e-4) and giant == [0]


def test_a_wrong_set_up_is_refused(published):
    spec, _ = published["qwen_prm"]
    with pytest.raises(DataError, match="cut the reply with steps=True"):
        load(spec).run([read_rollout("?", "a\n\nb")])
    for fields in ({"target": "outcome"}, {"dtype": "int8"}, {"use_reference": True}):
        with pytest.raises(SpecError, match="qwen_prm"):
            load(spec | fields)
    for layout in LAYOUTS[1:]:
        with pytest.raises(JudgeError, match=f"cannot be loaded as {layout}"):
            credits(spec | {"inputs": layout}, STEPS)
