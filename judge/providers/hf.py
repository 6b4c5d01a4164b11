"""`hf/`: a transformers model in this process, on a thread of its own."""

import asyncio
import json
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from ...parsers.extras import needs_extra
from ..errors import JudgeError
from ..runtime import shared
from .base import Provider, RejectedError, Reply, Request
from .settings import ModelSettings

if TYPE_CHECKING:
    from .hf_model import LocalModel

_BATCH = 8
_MODEL_FILES = {".safetensors", ".json", ".jinja", ".model", ".txt"}

_Job = tuple[Request, int | None, Future[Reply]]


class HuggingFace(Provider):
    in_process = True

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        name = settings.model_name
        if os.path.isabs(name):
            revision, self._identity = None, _fingerprint(Path(name))
        else:
            revision = self._identity = shared(("hf commit", name), lambda: _commit(name))
        self._worker = shared(("hf", name, settings.device), lambda: _Worker(name, settings.device))
        self._worker.wanted = (self._identity, revision)

    @property
    def identity(self) -> str:
        return self._identity

    async def complete(self, request: Request) -> Reply:
        return await asyncio.wrap_future(self._worker.submit(request, self.settings.max_tokens))


def _fingerprint(folder: Path) -> str:
    """Changes whenever a file does, without reading gigabytes: ctime cannot be set back."""
    if not (folder / "config.json").is_file():
        raise JudgeError("there is no model in that folder: it has no config.json")
    files = {f.name: f.stat() for f in sorted(folder.iterdir()) if f.suffix in _MODEL_FILES}
    return json.dumps({n: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for n, s in files.items()})


def _commit(name: str) -> str:
    with needs_extra("train", "an hf/ model"):
        from huggingface_hub import hf_hub_download
    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except Exception as error:
        raise JudgeError(f"no such folder, and the Hugging Face Hub says: {error}") from error


class _Worker:
    """Holds one copy of the weights, and answers the waiting requests in batches."""

    def __init__(self, name: str, device: str | None) -> None:
        self._name, self._device = name, device
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="fairturn-hf")
        self._waiting: deque[_Job] = deque()
        self._models: dict[tuple[str, str | None], LocalModel] = {}
        self.wanted: tuple[str, str | None] = ("", None)
        """The identity and Hub revision of the weights. A change loads them afresh."""

    def submit(self, request: Request, max_tokens: int | None) -> Future[Reply]:
        future: Future[Reply] = Future()
        self._waiting.append((request, max_tokens, future))
        self._thread.submit(self._work)
        return future

    def _work(self) -> None:
        jobs: list[_Job] = []
        while self._waiting and len(jobs) < _BATCH:
            request, max_tokens, future = self._waiting[0]
            if jobs and (request.schema, max_tokens) != (jobs[0][0].schema, jobs[0][1]):
                break
            job = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                jobs.append(job)
        if jobs:
            self._answer(jobs)

    def _answer(self, jobs: list[_Job]) -> None:
        try:
            replies = self._model().answer([request for request, _, _ in jobs], jobs[0][1])
        except Exception as error:
            if not (isinstance(error, RejectedError) and len(jobs) > 1):
                for _, _, future in jobs:
                    future.set_exception(error)
                return
        else:
            for (_, _, future), reply in zip(jobs, replies, strict=True):
                future.set_result(reply)
            return
        for job in jobs:  # Out of memory together, they may still fit one by one.
            self._answer([job])

    def _model(self) -> "LocalModel":
        wanted = self.wanted
        if wanted not in self._models:
            with needs_extra("train", "an hf/ model"):
                from .hf_model import LocalModel
            self._models.clear()
            self._models[wanted] = LocalModel(self._name, wanted[1], self._device)
        return self._models[wanted]
