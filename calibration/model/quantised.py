"""A model with 8-bit weights under ONNX Runtime, which is the fastest way on a CPU.

Activations are scaled by their range in the whole input. So each row is run alone, on one thread,
and its score cannot depend on its batch-mates. Nothing is padded either.
"""

import logging
import math
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic

from ...judge import JudgeError
from .encoding import Encoded, Encoder
from .exits import SURE, exits_of, stages
from .network import logits_of, predict
from .texts import Texts

MOST_WEIGHTS = 500_000_000  # An ONNX file holds 2 GB.
_TRACE_TOLERANCE = 1e-3
_HIDDEN = "hidden_in"


class Quantised:
    def __init__(self, name: str, model: Any, encoder: Encoder, early_exit: bool) -> None:
        if model.num_parameters() > MOST_WEIGHTS:
            raise JudgeError(f"{name}: int8 is for models of up to {MOST_WEIGHTS:,} weights")
        if early_exit and not exits_of(model):
            raise JudgeError(f"{name} was not trained with early exits: remove early_exit")
        # The longest is traced, as a short one would skip any sliding window's mask.
        samples = encoder.encode([Texts("Why?", "", "It is so. " * n) for n in (2100, 1, 20)])
        try:
            with tempfile.TemporaryDirectory() as folder, _quietly():
                files = _export(model, encoder.batch(samples[:1], "cpu"), early_exit, Path(folder))
                # A trace may have fixed something that depends on the length.
                exact, expected = list(map(_session, files)), predict(model, encoder, samples, 1)
                found = [_logit(exact, sample, sure=math.inf) for sample in samples]
                if not np.allclose(found, expected.tolist(), atol=_TRACE_TOLERANCE):
                    raise ValueError("its ONNX form gives other scores")
                self._stages = list(map(_in_8_bits, files))
        except Exception as error:
            cause = f"{type(error).__name__}: {error!s:.200}"
            raise JudgeError(f"{name} cannot run in int8 ({cause}): use float32") from error
        self._threads = ThreadPoolExecutor(torch.get_num_threads(), "fairturn-int8")

    def __call__(self, rows: Sequence[Encoded]) -> list[float]:
        return list(self._threads.map(lambda row: _logit(self._stages, row, SURE), rows))


class _Whole(torch.nn.Module):
    def __init__(self, model: Any, names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *columns: torch.Tensor) -> tuple[torch.Tensor]:
        return (logits_of(self.model, dict(zip(self.names, columns, strict=True))),)


def _export(model: Any, sample: dict[str, Any], early_exit: bool, folder: Path) -> list[Path]:
    """A file for each stage of the model. Without early exits, it has one."""
    names = [name for name in sample if name != "attention_mask"]
    model.set_attn_implementation("eager")
    inputs, files = {name: sample[name] for name in names}, []
    for stage in stages(model, names) if early_exit else [_Whole(model, names)]:
        files.append(folder / f"{len(files)}.onnx")
        torch.onnx.export(
            stage.eval(),
            tuple(inputs.values()),
            files[-1],
            input_names=list(inputs),
            dynamic_axes={name: {1: "tokens"} for name in inputs},
            opset_version=20,
            dynamo=False,  # Tracing is many times quicker.
        )
        if early_exit:
            inputs = {_HIDDEN: stage(*inputs.values())[1].detach()}
    return files


def _in_8_bits(file: Path) -> Any:
    small = file.with_stem(f"{file.stem}-small")
    # With 7 bits, sums do not saturate on a CPU that lacks VNNI.
    quantize_dynamic(file, small, ["MatMul"], per_channel=True, reduce_range=True)
    return _session(small)


def _session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(
        path,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Its kernel is slower than its parts.
    )


def _logit(sessions: Sequence[Any], row: Encoded, sure: float) -> float:
    inputs = {one.name: np.array([row[one.name]], np.int64) for one in sessions[0].get_inputs()}
    for session in sessions[:-1]:
        logits, hidden = session.run(None, inputs)
        if logits[0] >= sure:
            return float(logits[0])
        inputs = {_HIDDEN: hidden}
    return float(sessions[-1].run(None, inputs)[0][0])


@contextmanager
def _quietly() -> Iterator[None]:
    """The quantiser writes to the root logger, which would set up logging for the whole process."""
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.root.removeHandler(handler)
