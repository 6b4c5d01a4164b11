"""One training run: its folder, its processes, and the steps that every kind of model takes."""

import atexit
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, PartialState
from accelerate.utils import (
    DistributedDataParallelKwargs,
    InitProcessGroupKwargs,
    broadcast_object_list,
)

from ..._support.atomic import write_atomically
from ...benchmarks.gold.reader import question_id
from ...benchmarks.gold.records import Gold
from ...benchmarks.gold.split import part_of, place
from ...benchmarks.scoring.entries import Progress
from ...judge import Judge, JudgeError, Score
from ...judge.spec import FOLDER_SPEC
from ...parsers import DataError
from ..model.provenance import save_questions, trained_questions
from ..teacher import ask_teacher
from .checkpoint import Checkpoint
from .loop import Data, Rounds, learn
from .options import METRICS, RunOptions

T = TypeVar("T")

_CHECKPOINT = "checkpoint.safetensors.resume"
_DRAFT = ".new-model"
_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
_ANSWERS, _ANSWERS_VERSION = ".teacher.resume", 1
_HELD_OUT_SHARE = 0.07
_FEWEST_QUESTIONS = 10
_LONGEST_WAIT = timedelta(days=7)
"""The other processes wait while the first asks the teacher."""

_log = logging.getLogger("fairturn")


class Run:
    def __init__(
        self, folder: Path, options: RunOptions, overwrite: bool, on_progress: Progress | None
    ) -> None:
        self.folder, self.options, self._accelerator = folder, options, _accelerator()
        self.draft = folder / _DRAFT
        """Where the model is saved and tested, so that an old one works until `finish`."""
        self._overwrite = overwrite
        self.is_first = self._accelerator.is_main_process
        self.on_progress = on_progress if on_progress and self.is_first else lambda *_: None
        self.in_first(lambda: _prepare(folder, overwrite))

    def in_first(self, work: Callable[[], T]) -> T:
        """Done by the first process alone. Each gets the result, or stops."""
        result: list[Any] = [None, "the first process stopped"]
        try:
            if self.is_first:
                result = [work(), None]
        finally:
            if self._accelerator.num_processes > 1:
                broadcast_object_list(result)
        if result[1]:
            raise JudgeError(result[1])
        return result[0]

    def ask(self, teacher: Judge, rows: Gold, details: bool = False) -> list[Score]:
        """Kept until the run ends: asked again, a teacher may answer otherwise, which would make
        the checkpoint another run's."""
        path, key = self.folder / _ANSWERS, _digest([teacher, *rows.cases])
        facts = {"version": _ANSWERS_VERSION, "asked": key}

        def answers() -> list[dict[str, Any]]:
            stored = json.loads(path.read_bytes()) if path.exists() else {}
            if stored.get("facts") != facts:
                scores = ask_teacher(teacher, rows, self.on_progress)
                stored = {"facts": facts, "scores": [_as_json(s, details) for s in scores]}
                write_atomically(path, json.dumps(stored))
            return stored["scores"]

        return [Score.model_validate(score) for score in self.in_first(answers)]

    def fit(
        self,
        model: Any,
        tokenizer: Any,
        task: str,
        data: tuple[Data, Data],
        content: Iterable[Any],
        rounds: Rounds | None = None,
    ) -> dict[str, Any] | None:
        """Trains and saves the model. Gives the run's facts, or None but in the first process.

        `task` is PEFT's name for it, and `content` is what `data` was made from.
        """
        options, accelerator = self.options, self._accelerator
        model = _with_lora(model, options.lora, task) if options.lora else model
        run = _digest([*content, options.model_dump_json(), accelerator.num_processes])
        checkpoint = Checkpoint(self.folder / _CHECKPOINT, run)
        if self._overwrite:  # Only now, so that a run that cannot start costs an older one nothing.
            self.in_first(lambda: checkpoint.path.unlink(missing_ok=True))

        state = learn(model, data, options, accelerator, checkpoint, self.on_progress, rounds)
        accelerator.wait_for_everyone()
        if not self.is_first:
            return None
        model = accelerator.unwrap_model(model, keep_fp32_wrapper=False)
        accelerator.free_memory()  # The optimiser's, before the model is loaded again for its test.
        shutil.rmtree(self.draft, ignore_errors=True)
        (model.merge_and_unload() if options.lora else model).save_pretrained(self.draft)
        tokenizer.save_pretrained(self.draft)
        for weights in self.draft.glob("*.safetensors"):  # Only their owner could read them.
            shutil.copymode(self.draft / "config.json", weights)
        examples = len(data[0].lengths)
        facts = {"examples": examples, "steps": state.step, "held_out_losses": state.losses}
        return facts | ({"hardening": state.rounds} if rounds else {})

    def note_questions(self, gold: Gold) -> None:
        """A text that other parts have too, such as a fixed instruction, names no question."""
        texts: tuple[set[str], set[str]] = (set(), set())
        for case in gold.cases:
            texts[part_of(case.question) == "train"].add(question_id(case.rollouts[0]))
        if self.is_first:
            inherited = trained_questions(Path(self.options.base))
            save_questions(self.draft, (texts[True] - texts[False]) | inherited)

    def finish(self, metrics: dict[str, Any], card: str, spec: str) -> None:
        (self.folder / FOLDER_SPEC).unlink(missing_ok=True)  # Until now the old model was whole.
        for pattern in _WEIGHTS:  # It may have had other shards.
            for weights in self.folder.glob(pattern):
                weights.unlink()
        for file in self.draft.rglob("*"):
            if file.is_file():
                target = self.folder / file.relative_to(self.draft)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
        shutil.rmtree(self.draft)
        write_atomically(self.folder / METRICS, json.dumps(metrics, indent=1))
        write_atomically(self.folder / "README.md", card)
        write_atomically(self.folder / FOLDER_SPEC, spec)  # Last, as it marks the end.
        for name in (_CHECKPOINT, _ANSWERS):
            (self.folder / name).unlink(missing_ok=True)


def held_out(questions: Iterable[str], whose: str) -> set[str]:
    """Those of the train part's questions that tell when to stop."""
    ordered = sorted(set(questions), key=lambda question: place("held out", question))
    if len(ordered) < _FEWEST_QUESTIONS:
        raise DataError(f"{whose} has {len(ordered)} questions, and needs {_FEWEST_QUESTIONS}")
    return set(ordered[: max(2, round(_HELD_OUT_SHARE * len(ordered)))])


def _accelerator() -> Accelerator:
    halves = torch.cuda.is_available() and ("bf16" if torch.cuda.is_bf16_supported() else "fp16")
    # Unless told that they are on CPUs, the processes of torchrun would each train alone.
    on_cpus = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not torch.accelerator.is_available()
    handlers = [
        DistributedDataParallelKwargs(find_unused_parameters=True),
        InitProcessGroupKwargs(backend=None, timeout=_LONGEST_WAIT),
    ]
    found = Accelerator(cpu=on_cpus, mixed_precision=halves or "no", kwargs_handlers=handlers)
    if found.num_processes > 1:
        atexit.register(PartialState().destroy_process_group)
    return found


def _prepare(folder: Path, overwrite: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    if (folder / _CHECKPOINT).exists() and not overwrite:
        _log.info("Resuming from %s.", folder / _CHECKPOINT)
    elif files and not overwrite:
        raise DataError(
            f"{folder} is not empty: replace its model with --overwrite (overwrite=True in Python)"
        )


def _with_lora(model: Any, rank: int, task: str) -> Any:
    from peft import LoraConfig, get_peft_model

    config = LoraConfig(task_type=task, r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    return get_peft_model(model, config)


def _as_json(score: Score, details: bool) -> dict[str, Any]:
    kept = score.model_dump(include={"value", "status", *["details"] * details})
    return kept | {"turns": [_as_json(turn, details) for turn in score.turns]}


def _digest(things: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for thing in things:
        digest.update(ascii(thing).encode())
    return digest.hexdigest()
