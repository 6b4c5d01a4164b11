"""Local models get their own weights in a process that a trainer has set up for sharding."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import torch
import transformers
from accelerate.utils.deepspeed import HfDeepSpeedConfig
from peft import LoraConfig, get_peft_model
from torch.nn.modules.module import register_module_parameter_registration_hook as on_new_weight
from transformers import modeling_utils
from transformers.integrations import deepspeed

from fairturn.calibration.generative.network import open_chat_model
from fairturn.calibration.model.network import open_model
from fairturn.judge import load

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def fsdp():
    """As `accelerate launch --use_fsdp` leaves the second process of a machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACCELERATE_USE_FSDP", "true")
        patch.setenv("FSDP_CPU_RAM_EFFICIENT_LOADING", "true")
        patch.setenv("LOCAL_RANK", "1")
        store = torch.distributed.HashStore()
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        try:
            yield lambda: modeling_utils.is_fsdp_enabled()
        finally:
            torch.distributed.destroy_process_group()


@contextmanager
def zero3():
    """DeepSpeed is not installed, so a load that asks it to split the weights fails."""
    config = HfDeepSpeedConfig({"zero_optimization": {"stage": 3}})
    deepspeed.set_hf_deepspeed_config(config)
    try:
        yield lambda: modeling_utils.is_deepspeed_zero3_enabled()
    finally:
        deepspeed.unset_hf_deepspeed_config()


each_sharding = pytest.mark.parametrize("sharding", [fsdp, zero3])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    sizes = {"num_hidden_layers": 1, "hidden_size": 36, "head_dim": 4, "num_labels": 1}
    config = transformers.AutoConfig.from_pretrained(NAME, initializer_range=0.3, **sizes)
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    torch.manual_seed(0)
    for name, kind in (("reward", "SequenceClassification"), ("chat", "CausalLM")):
        model = getattr(transformers, f"AutoModelFor{kind}").from_config(config)
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    base = transformers.AutoModelForCausalLM.from_pretrained(folder / "chat")
    lora = LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=64)
    get_peft_model(base, lora).save_pretrained(folder / "lora")
    return folder


@pytest.fixture
def score(models, answers, tmp_path_factory):
    """By a copy of a model, since a process loads each folder once."""

    def run(name, **fields):
        folder = shutil.copytree(models / name, tmp_path_factory.mktemp(name), dirs_exist_ok=True)
        spec = {"type": "reward_model", "model": str(folder)}
        if name != "reward":
            spec = {"type": "reference", "model": f"hf/{folder}"}
            spec |= {"explain": False, "probabilities": True}
        return [score.value for score in load(spec | fields).run(answers("Paris", "It is Lyon."))]

    return run


@pytest.mark.parametrize("name", ["reward", "chat", "lora"])
def test_a_judge_scores_as_it_does_without_a_trainer(score, name):
    usual = score(name)
    assert usual[0] != usual[1]
    for sharding in (fsdp, zero3):
        with sharding():
            assert score(name) == pytest.approx(usual), sharding.__name__


@each_sharding
def test_a_model_to_train_is_whole(models, sharding):
    chat = str(models / "chat")
    with sharding():
        opened = [open_chat_model(chat), open_model(chat, new_head=True)]
    assert all(weight.any() for model, _ in opened for weight in model.parameters())


@each_sharding
def test_the_trainer_keeps_its_settings_during_a_load_and_after_it(score, sharding):
    seen = []

    def ask_the_trainer(*_):
        seen.append(trainer.submit(is_enabled).result())

    with sharding() as is_enabled, ThreadPoolExecutor(1) as trainer:
        with on_new_weight(ask_the_trainer):
            score("reward")
        assert set(seen) == {True} and is_enabled()


def test_two_judges_do_not_load_at_once(score):
    """Each would put back the default dtype that the other had set."""
    both_loading, met = threading.Barrier(2), []

    def meet(*_):
        with suppress(threading.BrokenBarrierError):
            met.append(both_loading.wait(timeout=1))
            both_loading.abort()

    with on_new_weight(meet), ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda dtype: score("reward", dtype=dtype), ["bfloat16", "float16"]))
    assert not met and torch.get_default_dtype() == torch.float32


def test_two_judges_can_be_the_first_to_import_transformers(models, root):
    parts = {
        "reward": {"judge": {"type": "reward_model", "model": str(models / "reward")}},
        "chat": {"judge": {"type": "reference", "model": f"hf/{models}/chat", "explain": False}},
    }
    command = [sys.executable, "-m", "fairturn.cli", "score", root / "examples/rollouts.jsonl"]
    spec = json.dumps({"type": "weighted", "parts": parts})
    subprocess.run([*command, "--judge", spec], check=True)
