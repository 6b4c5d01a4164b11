"""Loads the network that a `reward_model` judge runs in this process."""

from pathlib import Path
from typing import Literal, Protocol

from ..._support.extras import needs_extra
from ...judge import JudgeError
from ...judge.loading import one_at_a_time
from .encoding import Encoder, Inputs
from .provenance import weights_digest
from .step_inputs import StepInputs, encode
from .worker import Network

Dtype = Literal["float32", "bfloat16", "float16", "int8"]

LONGEST_BY_DEFAULT = 4096
_CPU_BATCH_TOKENS = 1024  # More spills out of the cache, and is slower.
_GPU_BATCH_TOKENS = 16384


class NetworkSettings(Protocol):
    """The fields of `RewardModel` that say what to load."""

    model: str
    inputs: Inputs | StepInputs
    max_length: int | None
    batch_tokens: int | None
    device: str | None
    dtype: Dtype
    early_exit: bool
    weights: str | None


def load_network(judge: NetworkSettings) -> Network:
    with needs_extra("train", "a reward model"), one_at_a_time():
        import torch

        from .blend import Blend
        from .network import input_length, open_model, predict, skip_unread_tokens, usual_device
        from .step_network import StepNetwork
    if judge.weights and weights_digest(Path(judge.model)) not in (judge.weights, None):
        raise JudgeError(f"{judge.model} has other weights than were calibrated: calibrate again")
    device, inputs = judge.device or usual_device(), judge.inputs
    tokens = judge.batch_tokens or (_CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS)
    if inputs != "plain" and inputs != "v1" and inputs != "v2":
        steps = StepNetwork(judge.model, inputs, judge.dtype, device)
        model, tokenizer = steps.model, steps.tokenizer
        length = input_length(judge.model, model, tokenizer, judge.max_length, LONGEST_BY_DEFAULT)
        return lambda rows: steps.logits(list(encode(tokenizer, inputs, rows, length)), tokens)
    is_int8 = judge.dtype == "int8"
    model, tokenizer = open_model(judge.model, dtype="float32" if is_int8 else judge.dtype)
    length = input_length(judge.model, model, tokenizer, judge.max_length, LONGEST_BY_DEFAULT)
    encoder = Encoder(tokenizer, inputs, length)
    skip_unread_tokens(model.eval())
    blend = Blend.of(model)
    if is_int8:
        with needs_extra("train", "a reward model in int8"):
            from .quantised import Quantised
        quantised = Quantised(judge.model, model, encoder, judge.early_exit)
        return lambda rows: blend(torch.tensor(quantised(encoder.encode(rows))), rows).tolist()
    model.to(device)
    return lambda rows: blend(predict(model, encoder, encoder.encode(rows), tokens), rows).tolist()
