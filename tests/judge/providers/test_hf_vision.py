"""`hf/` with images, on real architectures with tiny random weights."""

import pytest

from fairturn.judge import load
from fairturn.parsers import read_rollout

transformers = pytest.importorskip("transformers")
Pillow = pytest.importorskip("PIL.Image")

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
SPEC = {"type": "reference", "explain": False, "probabilities": True}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, config = (
        tmp_path_factory.mktemp("vision"),
        transformers.AutoConfig.from_pretrained(NAME),
    )
    config.text_config.update({"num_hidden_layers": 1, "hidden_size": 36, "head_dim": 4})
    config.vision_config.update({"num_hidden_layers": 1, "hidden_size": 24})
    transformers.set_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(NAME, do_image_splitting=False)
    processor.save_pretrained(folder)
    return folder


def about(*colours):
    images = [Pillow.new("RGB", (8, 8), colour) for colour in colours]
    return read_rollout("Which?", "<image> Red", reference="red", meta={"images": images})


def test_a_batch_mixes_text_and_images(tiny, warnings):
    scores = load(SPEC | {"model": f"hf/{tiny}"}).run([about(), about("red"), about("red", "blue")])
    assert {score.status for score in scores} == {"scored"}
    none, one, two = (score.usage.input_tokens for score in scores)
    assert none + 80 < one + 40 < two  # An image takes 64 tokens, and a tag's length varies.
    assert not warnings()


def test_resumed_logits_are_those_of_one_whole_pass(tiny):
    import torch

    from fairturn.judge.providers.hf.vision import ImageSteps, Vision
    from fairturn.judge.providers.hf.weights import find_weights

    model = transformers.AutoModelForImageTextToText.from_pretrained(tiny, dtype=torch.float32)
    vision, images = Vision(find_weights(str(tiny)), model), about("red").prompt[0].images
    prompt, encode = "User: <image> What is it?\nAssistant:", vision.processor.tokenizer.encode
    with torch.inference_mode():
        steps = ImageSteps(vision, prompt, encode(prompt), images)
        for reply in ("", " A red", " A red dot", " No"):
            whole = vision.processor(
                text=[prompt + reply], images=[[images[0].source]], return_tensors="pt"
            )
            [(logits, _)] = steps.logits([encode(prompt + reply)])
            assert torch.allclose(logits, model(**whole).logits[0, -1], atol=1e-4)


def test_a_text_model_grades_the_text_and_says_so(tiny, tmp_path, warnings):
    config = transformers.AutoConfig.from_pretrained(tiny).text_config
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path)
    [score] = load(SPEC | {"model": f"hf/{tmp_path}"}).run([about("red")])
    assert (score.status, score.details["unseen_images"]) == ("scored", 1)
    assert ["it is a text model" in warning for warning in warnings()] == [True]
