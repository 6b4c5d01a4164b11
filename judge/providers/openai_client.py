"""Where an `openai/` model is, which key may go there, and the SDK's client for it."""

import asyncio
import atexit
import contextlib
import os
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai

from ..errors import JudgeError
from ..runtime import io_loop, shared
from .settings import ModelSettings

_HOSTED = "https://api.openai.com/v1"
_CONNECT_SECONDS = 10


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self.url = settings.base_url or os.environ.get("OPENAI_BASE_URL", "").rstrip("/") or _HOSTED
        self.hosted = urlsplit(self.url).hostname == urlsplit(_HOSTED).hostname
        # A spec may come from anyone, so its address gets only the key that it names.
        self._foreign = settings.base_url not in (None, _HOSTED)
        self._key_name = settings.api_key_env or (None if self._foreign else "OPENAI_API_KEY")
        self._key = os.environ.get(self._key_name, "").strip() if self._key_name else ""
        self._needs_key = bool(settings.api_key_env) or self.url == _HOSTED

    @property
    def key_hint(self) -> str:
        if self._key:
            return f"check the key in {self._key_name}"
        return "no key was sent: name its environment variable in api_key_env"

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    @cached_property
    def client(self) -> openai.AsyncOpenAI:
        if self._needs_key and not self._key:
            raise JudgeError(f"no API key: set {self._key_name} in the environment")
        if not (self._key.isascii() and self._key.isprintable()):
            raise JudgeError(f"{self._key_name} holds a character that no key can have")
        return shared(("openai", self.url, self._key, self._foreign), self._open)

    def _open(self) -> openai.AsyncOpenAI:
        key = self._key or "none"
        headers: dict[str, Any] = {}
        if self._foreign:  # The SDK adds these from the environment, for the user's own account.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in custom if ":" in line]
            for name in ("OpenAI-Organization", "OpenAI-Project", *names):
                if name.lower() != "authorization":
                    headers[name] = openai.omit
            headers["Authorization"] = f"Bearer {key}"
        client = openai.AsyncOpenAI(
            api_key=key,
            base_url=self.url,
            default_headers=headers,
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(),
        )
        atexit.register(_close, client, os.getpid())
        return client


def _close(client: openai.AsyncOpenAI, owner: int) -> None:
    if os.getpid() == owner:
        with contextlib.suppress(Exception):
            asyncio.run_coroutine_threadsafe(client.close(), io_loop()).result(timeout=2)
