"""Images in a request's messages, whose content is then a list of parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._support.errors import FairturnError
from ...parsers.rollouts.image import Image
from .base import Request


class ImagePart(dict[str, str]):
    """As JSON, and so in the cache key, it is only the image's digest."""

    def __init__(self, image: Image) -> None:
        super().__init__(type="image", sha256=image.digest)
        self.image = image


class TextOnlyError(FairturnError):
    """The model has turned out to take no images, so the batch is asked again without them."""


def images_in(messages: Sequence[Mapping[str, Any]]) -> list[Image]:
    lists = (m["content"] for m in messages if isinstance(m.get("content"), list))
    return [part.image for parts in lists for part in parts if isinstance(part, ImagePart)]


def without_images(request: Request, keep: Callable[[Image], Any] = lambda _: False) -> Request:
    def text_only(message: Mapping[str, Any]) -> Mapping[str, Any]:
        if not images_in([message]):
            return message
        parts = [p for p in message["content"] if not isinstance(p, ImagePart) or keep(p.image)]
        if any(isinstance(part, ImagePart) for part in parts):
            return {**message, "content": parts}
        return {**message, "content": "".join(part["text"] for part in parts)}

    return replace(request, messages=list(map(text_only, request.messages)))


def written(content: Any, image: Callable[[Image], Any], text_type: str = "text") -> Any:
    """A message's content, with its parts in a provider's own form."""
    if not isinstance(content, list):
        return content
    return [
        image(part.image) if isinstance(part, ImagePart) else {**part, "type": text_type}
        for part in content
    ]
