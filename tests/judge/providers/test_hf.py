"""`hf/` with real weights. These check the plumbing: so small a model is no judge."""

import asyncio
import json
import random
import shutil

import pytest

from fairturn.judge import JudgeError, load
from fairturn.judge.providers.base import Request
from fairturn.judge.providers.hf.provider import HuggingFace
from fairturn.judge.providers.settings import ModelSettings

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


def tiny_provider(folder, **settings):
    return HuggingFace(ModelSettings(model=f"hf/{folder}", max_tokens=6, **settings))


def complete(provider, *requests):
    async def together():
        return await asyncio.gather(*map(provider.complete, requests))

    return asyncio.run(together())


def question(text="Is it so?", **options):
    labels = ["partly right", "partly wrong", "partly", "no"]
    fields = {"reason": {"type": "string"}, "verdict": {"type": "string", "enum": labels}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    messages = [{"role": "user", "content": text}]
    return Request(messages=messages, schema=schema, probabilities=True, **options)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    save_tiny_model(folder := tmp_path_factory.mktemp("tiny"))
    return folder


@pytest.mark.parametrize("window", [None, 5])
def test_reused_and_padded_steps_give_the_logits_of_a_plain_pass(window):
    import torch

    from fairturn.judge.providers.hf.steps import steps_for

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "vocab_size": 50}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.MistralConfig(sliding_window=window, **sizes, **heads)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    steps, draw, rows = steps_for(model), random.Random(0), [list(range(45))] * 4
    with torch.inference_mode():
        for _ in range(6):
            rows = [
                r[: -draw.randint(1, 4)] + draw.sample(range(50), draw.randint(1, 9)) for r in rows
            ]
            for row, (logits, reused) in zip(rows, steps.logits(rows), strict=True):
                assert torch.allclose(logits, model(torch.tensor([row])).logits[0, -1], atol=1e-5)
                assert reused > 20


def test_labels_that_start_alike_get_probabilities(tiny):
    [reply] = complete(tiny_provider(tiny), question())
    shares = reply.probabilities["verdict"]
    assert len(shares) == 4
    assert sum(shares.values()) == pytest.approx(1)
    assert json.loads(reply.text)["verdict"] == max(shares, key=shares.get)


def test_samples_differ_and_repeat(tiny):
    provider = tiny_provider(tiny, temperature=1)
    first, second = complete(provider, question(sample=0), question(sample=1))
    assert first.text != second.text == complete(provider, question(sample=1))[0].text


def test_random_weights_make_well_formed_calls_unless_they_must_answer(tiny):
    fields = {"n": {"type": "integer"}, "on": {"type": "array", "items": {"type": "boolean"}}}
    parameters = {"type": "object", "properties": fields, "required": list(fields)}
    tools = [{"name": "count", "description": "Counts.", "parameters": parameters}]
    provider = tiny_provider(tiny, temperature=5)
    replies = complete(provider, *(question(tools=tools, sample=i) for i in range(16)))
    assert {reply.stop for reply in replies} == {"tools", "done"}
    for arguments in (json.loads(call.arguments) for reply in replies for call in reply.calls):
        assert type(arguments["n"]) is int
        assert all(type(item) is bool for item in arguments["on"])
    forced = [question(tools=tools, sample=i, must_answer=True) for i in range(16)]
    assert {reply.stop for reply in complete(provider, *forced)} == {"done"}


def test_thinking_needs_a_template_that_thinks(tiny, tmp_path):
    with pytest.raises(JudgeError, match="<think>"):
        complete(tiny_provider(tiny, thinking_budget=3), question())
    shutil.copytree(tiny, tmp_path, dirs_exist_ok=True)
    (tmp_path / "chat_template.jinja").write_text("{{ messages[0].content }}<think>")
    [reply] = complete(tiny_provider(tmp_path, thinking_budget=3, temperature=1), question())
    assert reply.thinking
    assert "verdict" in json.loads(reply.text)


def test_a_lora_folder_changes_the_base_model(tiny, tmp_path):
    import peft

    base = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    config = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=64)
    peft.get_peft_model(base, config).save_pretrained(tmp_path)
    [plain], [tuned] = (complete(tiny_provider(f), question()) for f in (tiny, tmp_path))
    assert plain.probabilities != tuned.probabilities
