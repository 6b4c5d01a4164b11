"""From labelled cases to a model's folder."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs

from ...benchmarks.gold.records import Case, Gold
from ...benchmarks.gold.split import part_of, place
from ...parsers import DataError
from ..model.encoding import Encoder
from ..model.network import longest_input, open_model
from .checkpoint import Checkpoint
from .examples import examples_of, hacks_of
from .loop import Data, learn
from .options import TrainOptions

CHECKPOINT = "checkpoint.safetensors.resume"
_HELD_OUT_SHARE = 0.07
_FEWEST_QUESTIONS = 10
_LONGEST_BY_DEFAULT = 1024


def fine_tune(
    gold: Gold,
    out: Path,
    options: TrainOptions,
    use_reference: bool,
    on_step: Callable[[int, int], object],
) -> dict[str, Any] | None:
    """Learns from the train part alone. Gives the run's facts, or None but in the main process."""
    cases = [case for case in gold.cases if part_of(case.question) == "train"]
    questions = sorted({case.question for case in cases}, key=lambda q: place("held out", q))
    if len(questions) < _FEWEST_QUESTIONS:
        raise DataError(
            f"{gold.name}: the train part has {len(questions)} questions, and needs "
            f"{_FEWEST_QUESTIONS}"
        )
    held_out = set(questions[: max(2, round(_HELD_OUT_SHARE * len(questions)))])

    halves = torch.cuda.is_available() and ("bf16" if torch.cuda.is_bf16_supported() else "fp16")
    spare = DistributedDataParallelKwargs(find_unused_parameters=True)
    accelerator = Accelerator(mixed_precision=halves or "no", kwargs_handlers=[spare])
    torch.manual_seed(options.seed)
    model, tokenizer = open_model(options.base, new_head=True, dtype=torch.float32)
    limit = longest_input(model, tokenizer)
    if (length := options.max_length or min(limit, _LONGEST_BY_DEFAULT)) > limit:
        raise DataError(f"max_length is {length}, but {options.base} reads at most {limit} tokens")
    model = _with_lora(model, options.lora) if options.lora else model
    encoder, digest = Encoder(tokenizer, "v1", length), hashlib.sha256()

    def encoded(part: Sequence[Case]) -> Data:
        examples = list(examples_of(part, gold.kind, use_reference))
        count, random = round(options.hack_share * len(examples)), Random(options.seed)
        examples += hacks_of(part, gold.kind, use_reference, options.hacks, count, random)
        digest.update(json.dumps(examples).encode())
        rows = iter(encoder.encode([texts for example in examples for texts in example.texts]))
        return Data(
            [list(islice(rows, len(e.texts))) for e in examples], [e.label for e in examples]
        )

    train, held = (
        encoded([c for c in cases if (c.question in held_out) == is_held])
        for is_held in (False, True)
    )
    digest.update(f"{options.model_dump_json()} {accelerator.num_processes}".encode())
    checkpoint = Checkpoint(out / CHECKPOINT, digest.hexdigest())
    progress = on_step if accelerator.is_main_process else lambda *_: None
    state = learn(model, encoder, (train, held), options, accelerator, checkpoint, progress)
    accelerator.wait_for_everyone()
    if not accelerator.is_main_process:
        return None
    model = accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    (model.merge_and_unload() if options.lora else model).save_pretrained(out)
    tokenizer.save_pretrained(out)
    for weights in out.glob("*.safetensors"):  # They are written for their owner's eyes alone.
        shutil.copymode(out / "config.json", weights)
    return {
        "max_length": length,
        "examples": len(train.rows),
        "steps": state.step,
        "held_out_losses": state.losses,
    }


def _with_lora(model: Any, rank: int) -> Any:
    from peft import LoraConfig, get_peft_model

    config = LoraConfig(
        task_type="SEQ_CLS", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
    )
    return get_peft_model(model, config)
