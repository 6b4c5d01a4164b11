"""Where a model is served, and which key may go there."""

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from ...._support.addresses import without_secrets
from ...errors import JudgeError
from ..base import Reply
from ..settings import ModelSettings
from .errors import read_error

HOSTED = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


class Endpoint:
    def __init__(self, settings: ModelSettings, vendor: str) -> None:
        home, prefix = HOSTED.get(vendor, ""), vendor.upper()
        self.vendor = vendor
        self.url = settings.base_url or os.environ.get(f"{prefix}_BASE_URL", "").rstrip("/") or home
        self.hosted = urlsplit(self.url).netloc == urlsplit(home).netloc
        # A spec may come from anyone, so its address gets only the key that it names.
        self.foreign = settings.base_url not in (None, home)
        self._key_name = settings.api_key_env or (None if self.foreign else f"{prefix}_API_KEY")
        self._key = os.environ.get(self._key_name, "").strip() if self._key_name else ""
        self._needs_key = bool(settings.api_key_env) or self.url == home

    @property
    def key(self) -> str:
        """The key, or a stand-in that keeps an SDK from looking for one of its own."""
        if self._needs_key and not self._key:
            raise JudgeError(f"no API key: set {self._key_name} in the environment")
        if not (self._key.isascii() and self._key.isprintable()):
            raise JudgeError(f"{self._key_name} holds a character that no key can have")
        return self._key or "none"

    def without_keys(self, text: str) -> str:
        """An SDK may have sent, and the server quoted, any secret of the environment."""
        return without_secrets(text, [self._key])

    def read_error(self, status: int, body: str, headers: Mapping[str, str]) -> Reply:
        if self._key:
            hint = f"check the key in {self._key_name}"
        else:
            hint = "no key was sent: name its environment variable in api_key_env"
        return read_error(status, self.without_keys(body), headers, hint)
