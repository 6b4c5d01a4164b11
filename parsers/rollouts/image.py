"""An image in a rollout. Nothing is read, decoded or encoded until somebody asks for its bytes."""

import base64
import hashlib
from functools import cached_property
from typing import Any

from .image_bytes import WEB, Encoded, encoded, is_inline, is_pillow, pixel_key


class Image:
    """`source` is a Pillow image, bytes, a data URL, a URL, a path, or None if it is unknown."""

    def __init__(self, source: Any, *, trusted: bool) -> None:
        self.source = source
        self.trusted = trusted
        """Whether the user gave it. If not, the policy may have, and no name is opened."""

    @cached_property
    def encoded(self) -> Encoded:
        return encoded(self.source, self.trusted)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of what a model is sent: the bytes, or else the URL."""
        found = self.encoded
        named = (found.url or found.problem).encode(errors="replace")
        return hashlib.sha256(found.data or named).hexdigest()

    @cached_property
    def _as_given(self) -> tuple[str, Any]:
        """Two sources of one kind are compared by this, which takes no encoding and no file."""
        source = self.source
        if is_pillow(source):
            return "pixels", pixel_key(source)
        is_data_url = isinstance(source, str) and is_inline(source)
        return "data URL" if is_data_url else type(source).__name__, source

    @property
    def base64(self) -> str:
        return base64.b64encode(self.encoded.data).decode()

    @property
    def url(self) -> str:
        """A data URL, unless the user gave an address."""
        found = self.encoded
        return f"data:{found.media_type};base64,{self.base64}" if found.data else found.url

    def as_json(self) -> dict[str, Any]:
        """A path is read here, since it would mean something else on another machine."""
        found = self.encoded
        if found.problem:
            return {"problem": found.problem, "is_broken": found.is_broken, "trusted": self.trusted}
        return {"url": self.url, "trusted": self.trusted}

    @classmethod
    def from_json(cls, given: Any) -> "Image":
        if not isinstance(given, dict):
            raise ValueError("an image must be an object")
        url, problem = given.get("url"), given.get("problem")
        is_url = isinstance(url, str) and url.startswith(("data:", *WEB))
        source = url if is_url else None
        if isinstance(problem, str) and problem:
            source = Encoded(problem=problem[:200], is_broken=given.get("is_broken") is True)
        return cls(source, trusted=given.get("trusted") is True)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda given: given if isinstance(given, cls) else cls.from_json(given),
            serialization=core_schema.plain_serializer_function_ser_schema(cls.as_json),
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Image) or self.trusted != other.trusted:
            return False
        if self.source is other.source:
            return True
        mine, theirs = self._as_given, other._as_given
        return mine == theirs if mine[0] == theirs[0] else self.digest == other.digest

    def __hash__(self) -> int:
        """A digest would make every judge pay for encoding, so records hash by their text."""
        return hash(self.trusted)

    def __getstate__(self) -> dict[str, Any]:
        """Pillow would raise on pickling a corrupt file, which has no pixel key."""
        is_corrupt = is_pillow(self.source) and not isinstance(self._as_given[1], tuple)
        return {"source": self.encoded if is_corrupt else self.source, "trusted": self.trusted}

    def __repr__(self) -> str:
        return f"Image({self.digest[:32]})"
