"""The `/classify` route of vLLM and SGLang, as a provider whose reply is a logit."""

import asyncio
from contextlib import suppress
from typing import Any, cast

import openai

from ...judge import JudgeError
from ...judge.providers.base import OutageError, RejectedError, Reply, Request
from ...judge.providers.http.client import Reader, ServedModel, Using
from ...judge.providers.http.endpoint import Endpoint, find_endpoint
from ...judge.providers.http.errors import read_rejection
from ...judge.providers.settings import ModelSettings

_GATHERING_SECONDS = 0.005


class Classifier(ServedModel):
    """First tries that come together share a request. Later ones go alone, so blame is exact."""

    sdk = openai

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings.model_copy(update={"extra_body": {}}))
        self._size = cast(int, settings.extra_body["batch_size"])
        self._open: tuple[list[Request], asyncio.Task[list[Reply]]] | None = None
        self._unanswered: set[int] = set()

    def find_endpoint(self) -> Endpoint:
        return find_endpoint(self.settings, "openai")

    async def complete(self, request: Request) -> Reply:
        key, reply = hash(_text(request)), None
        if key not in self._unanswered:
            self._unanswered.add(key)
            reply = await self._with_others(request)
        try:
            reply = reply or await self.send(request, ())
        except RejectedError as error:
            reply = read_rejection(error)
        self._unanswered.discard(key)
        return reply

    async def _with_others(self, request: Request) -> Reply | None:
        """None if the server turned the batch down, perhaps for another of its texts."""
        if self._open is None or len(self._open[0]) >= self._size:
            batch: list[Request] = []
            self._open = batch, asyncio.create_task(self._send_soon(batch))
            # All who wait for it may have timed out, and then none reads its error.
            self._open[1].add_done_callback(lambda task: task.cancelled() or task.exception())
        batch, sending = self._open
        place = len(batch)
        batch.append(request)
        replies = await asyncio.shield(sending)
        return replies[place] if replies else None

    async def _send_soon(self, batch: list[Request]) -> list[Reply]:
        await asyncio.sleep(_GATHERING_SECONDS)
        if self._open and self._open[0] is batch:
            self._open = None
        with suppress(RejectedError):
            async with asyncio.timeout(self.settings.timeout):
                if (reply := await self._classify(batch)).stop == "done":
                    return [Reply(text=logit) for logit in reply.text.split()]
        return []

    async def send(self, request: Request, using: Using) -> Reply:
        return await self._classify([request])

    async def _classify(self, batch: list[Request]) -> Reply:
        texts, is_vllm = list(map(_text, batch)), self.settings.provider == "vllm"
        body: dict[str, Any] = {"model": self.settings.model_name}
        if is_vllm:
            body |= {"input": texts, "use_activation": False, "add_special_tokens": False}
        else:
            body["text"] = texts

        def read(reply: Any, _: Request) -> Reply:
            if is_vllm:
                rows = [row["probs"] for row in sorted(reply["data"], key=lambda r: r["index"])]
            else:
                rows = [row["embedding"] for row in reply["data"]]
            if len(rows) != len(texts):
                raise OutageError(f"the server gave {len(rows)} scores for {len(texts)} texts")
            return Reply(text=" ".join(repr(_logit(row)) for row in rows))

        try:
            return await self.post("/classify", body, read, batch[0])
        except JudgeError as error:
            raise JudgeError(str(error).replace(", which often ends in /v1", "")) from None

    def read(self, content: bytes | str, read: Reader, request: Request) -> Reply:
        """SGLang's reply is a bare list."""
        text = content if isinstance(content, str) else content.decode(errors="replace")
        is_list = text.lstrip().startswith("[")
        return super().read(f'{{"data": {text}}}' if is_list else text, read, request)


def _text(request: Request) -> str:
    return request.messages[-1]["content"]


def _logit(outputs: list[Any]) -> float:
    """Of two outputs, the second means good. JSON spells NaN as null."""
    if len(outputs) > 2:
        raise JudgeError(f"it has {len(outputs)} outputs, and a reward model one or two")
    first, *second = (float("nan" if value is None else value) for value in outputs)
    return second[0] - first if second else first
