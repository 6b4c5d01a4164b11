"""Finds the images in a message's parts, and in a row's columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from .image import Image
from .image_bytes import WEB, Encoded, is_inline, is_pillow
from .inputs import from_json_text, plain
from .records import Message
from .rollout import Rollout

KINDS = ("image", "image_url", "input_image", "output_image", "image_file", "computer_screenshot")
COLUMNS = ("images", "image")

_SOURCES = ("bytes", "data", "base64", "image", "image_url", "source", "url", "path", "result")
# A column called `image` often names a container.
_NAMES_AN_IMAGE = re.compile(r"\Ahttps?://|\.(?:png|jpe?g|gif|webp|bmp|tiff?)\Z", re.IGNORECASE)


def source_of(value: Any, depth: int = 0) -> Any:
    """What stands for the image in any provider's part, or in Parquet's `{bytes, path}`."""
    if isinstance(value, Mapping):
        for key in _SOURCES if depth < 3 else ():
            inner = value.get(key)
            if key in ("data", "base64", "result") and isinstance(inner, str):
                return inner if is_inline(inner) else f"data:;base64,{inner}"
            if (found := source_of(inner, depth + 1)) is not None:
                return found
        return None
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, str | PurePath):
        return str(value) or None
    return value if is_pillow(value) else None


def _column_images(cell: Any) -> Iterator[Image]:
    """The images in a cell, which holds one or a list. Other values are passed over."""
    cell = from_json_text(plain(cell)) if getattr(cell, "ndim", 1) == 1 else None
    for item in cell if isinstance(cell, list | tuple) else [cell]:
        source = source_of(item)
        if isinstance(source, str) and not (is_inline(source) or _NAMES_AN_IMAGE.search(source)):
            continue
        if source is not None:
            yield Image(source, trusted=True)


def with_column_images(prompt: tuple[Message, ...], meta: Mapping[str, Any]) -> tuple[Message, ...]:
    """A column fills the prompt's empty image parts, or else joins the first user message.

    A prompt that has images of its own is left alone, as TRL passes them in both places.
    """
    found = next(filter(None, (list(_column_images(meta.get(name))) for name in COLUMNS)), None)
    own = [image for message in prompt for image in message.images if image.trusted]
    if not found or any(image.source is not None for image in own):
        return prompt
    rest = iter(found)
    messages = [
        replace(m, images=tuple(next(rest, i) if i.trusted else i for i in m.images))
        for m in prompt
    ]
    if others := tuple(rest):
        at = next((n for n, message in enumerate(messages) if message.role == "user"), None)
        if at is None:
            return (*messages, Message("user", "", others))
        messages[at] = replace(messages[at], images=messages[at].images + others)
    return tuple(messages)


def without_local_files(rollout: Rollout) -> Rollout:
    """For a server, whose own files are not its clients' to name."""

    def sent(image: Image) -> Image:
        source = image.source
        if not isinstance(source, str) or is_inline(source) or source.startswith(WEB):
            return image
        return Image(Encoded(problem="is a path, which a server does not open"), trusted=True)

    if not any(message.images for message in rollout.prompt):
        return rollout
    prompt = [replace(m, images=tuple(map(sent, m.images))) for m in rollout.prompt]
    return replace(rollout, prompt=tuple(prompt))
