# pyright: reportMissingImports=false
"""An image's source as bytes that every provider takes, or the reason why there are none."""

import base64
import hashlib
import io
import os
import re
import threading
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import unquote

MAX_BYTES = 5_000_000
MAX_SIDE = 8000
MAX_PIXELS = 25_000_000
WEB = ("http://", "https://")

_MAX_OWN_BYTES, _MAX_OWN_PIXELS = 50_000_000, 80_000_000
_REDUCED_SIDE = 2000
_REMEMBERED = 16
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)",
    re.DOTALL,
)
_BARE_BASE64 = ("iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR")
# Pillow hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


class Encoded(NamedTuple):
    data: bytes = b""
    media_type: str = ""
    url: str = ""
    """An address from the user, which the provider is to fetch."""
    problem: str = ""
    """Why no model can see it, to follow the words "an image"."""
    is_broken: bool = False
    """Whether it is there but corrupt or too large, rather than out of reach."""


_CORRUPT = Encoded(problem="is corrupt, or is not PNG, JPEG, GIF or WebP", is_broken=True)
_HUGE = Encoded(problem="is too large", is_broken=True)
_recent: dict[Any, Encoded] = {}
_lock = threading.Lock()


def is_pillow(value: Any) -> bool:
    return hasattr(value, "getbands") and hasattr(value, "save")


def is_inline(text: str) -> bool:
    return text.startswith(("data:", *_BARE_BASE64))


def pixel_key(picture: Any) -> Any:
    """Tells Pillow images apart without encoding them."""
    if picture.width * picture.height <= _MAX_OWN_PIXELS:
        with _lock, suppress(Exception):  # Pillow reads a file lazily, and it may be corrupt.
            pixels = hashlib.sha256(picture.tobytes()).digest()
            return picture.mode, picture.size, pixels, bytes(picture.getpalette() or ())
    return object()


def encoded(source: Any, trusted: bool) -> Encoded:
    if isinstance(source, Encoded):
        return source
    if isinstance(source, str):
        source = _from_text(source, trusted)
    if isinstance(source, bytes):
        key, encode = hashlib.sha256(source).digest(), _from_bytes
    elif is_pillow(source):
        key, encode = pixel_key(source), _from_pillow
    else:
        return source or Encoded(problem="has no data, or only a file_id")
    with _lock:  # Each rollout of a group has its own copy of the prompt's images.
        if (found := _recent.pop((key, trusted), None)) is None:
            try:
                found = encode(source, trusted)
            except Exception as error:  # Decoders raise errors of many kinds.
                found = _HUGE if "DecompressionBomb" in type(error).__name__ else _CORRUPT
        _recent[key, trusted] = found
        if len(_recent) > _REMEMBERED:
            del _recent[next(iter(_recent))]
    return found


def _from_text(text: str, trusted: bool) -> bytes | Encoded:
    if is_inline(text):
        if len(text) > 2 * (_MAX_OWN_BYTES if trusted else MAX_BYTES):
            return _HUGE
        try:
            return base64.b64decode(text.rpartition(",")[2] + "==")
        except ValueError:
            return _CORRUPT
    if not trusted:
        return Encoded(problem="is a URL or a path that the policy may have chosen")
    if text.startswith(WEB):
        return Encoded(url=text)
    path = unquote(text[7:]) if text.startswith("file://") else text
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read(_MAX_OWN_BYTES + 1)
    return Encoded(problem=f"cannot be read from {path[:120]!r}")


def _from_bytes(data: bytes, trusted: bool) -> Encoded:
    if len(data) > (_MAX_OWN_BYTES if trusted else MAX_BYTES):
        return _HUGE
    kind = _SIGNATURE.match(data)
    as_given = Encoded(data, f"image/{kind.lastgroup}") if kind else _CORRUPT
    if not find_spec("PIL"):
        return as_given if len(data) <= MAX_BYTES else _HUGE
    if not (kind or trusted):
        return _CORRUPT
    from PIL import Image

    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    if not (kind and len(data) <= MAX_BYTES and _fits(picture)):
        return _from_pillow(picture, trusted)
    picture.load()
    return as_given


def _fits(picture: Any) -> bool:
    return max(picture.size) <= MAX_SIDE and picture.width * picture.height <= MAX_PIXELS


def _from_pillow(picture: Any, trusted: bool) -> Encoded:
    """PNG, which loses nothing, if that is within the limits. Else a smaller JPEG."""
    if _fits(picture):
        as_is = picture.mode in ("1", "L", "LA", "P", "RGB", "RGBA")
        if len(data := _saved(picture if as_is else picture.convert("RGB"), "PNG")) <= MAX_BYTES:
            return Encoded(data, "image/png")
    elif not trusted or picture.width * picture.height > _MAX_OWN_PIXELS:
        return _HUGE
    smaller = picture.convert("RGB")
    smaller.thumbnail((_REDUCED_SIDE, _REDUCED_SIDE))
    return Encoded(_saved(smaller, "JPEG"), "image/jpeg")


def _saved(picture: Any, kind: str) -> bytes:
    picture.save(buffer := io.BytesIO(), kind, compress_level=3, quality=90)
    return buffer.getvalue()
