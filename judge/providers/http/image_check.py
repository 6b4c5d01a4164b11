"""Tells a model that takes no images from one that refuses a particular image.

A policy must not blind its judge with a bad image, so only a harmless one of ours can show it.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable

from ....parsers.rollouts.image import Image
from ...errors import JudgeError
from ..base import OutageError, RejectedError, Reply, Request
from ..image_parts import ImagePart, TextOnlyError

# 64 by 64 white pixels, as some models refuse smaller images.
_WHITE = (
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAATUlEQVR42u3PQQ0AAAgEILV/5zOFDzdoQCepz6aeEx"
    "AQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQELi3cqoDfaKuZM4AAAAASUVORK5CYII="
)
_QUESTION = {"type": "text", "text": "This is a test. Reply with one word."}
_ABOUT_IMAGES = re.compile(r"image|multi-?modal|vision|mmproj|content.?type", re.IGNORECASE)
_ERRORS = (RejectedError, OutageError, JudgeError)


class ImageCheck:
    """Used on the I/O loop only."""

    def __init__(self, send: Callable[[Request], Awaitable[Reply]]) -> None:
        self._send = send
        self._lock = asyncio.Lock()
        self._takes_images: bool | None = None

    async def send(self, request: Request) -> Reply:
        """Send a request that has images. Raises `TextOnlyError` if the model takes none."""
        try:
            reply = await self._send(request)
        except _ERRORS as error:
            if _may_refuse_images(error):
                async with self._lock:
                    if self._takes_images is None:
                        self._takes_images = await self._probe()
                if self._takes_images is False:
                    raise TextOnlyError(str(error)) from None
            raise
        if reply.text or reply.calls:
            self._takes_images = True
        return reply

    async def _probe(self) -> bool | None:
        """None if it cannot be told now, as when the server is down."""
        parts = [ImagePart(Image(_WHITE, trusted=True)), _QUESTION]
        for content in (parts, _QUESTION["text"]):
            try:
                await self._send(Request(messages=[{"role": "user", "content": content}]))
            except _ERRORS as error:
                if not _may_refuse_images(error):
                    break
            else:
                return content is parts
        return None


def _may_refuse_images(error: Exception) -> bool:
    """llama.cpp says so with status 500, and some gateways with 404."""
    if isinstance(error, OutageError) and error.status in (None, 429, 529):
        return False
    return isinstance(error, RejectedError) or bool(_ABOUT_IMAGES.search(str(error)))
