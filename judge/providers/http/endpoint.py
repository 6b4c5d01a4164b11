"""Where a model is served, and which key may go there."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from ...._support.addresses import without_secrets
from ...errors import JudgeError
from ..settings import ModelSettings

HOSTED = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_LIKE_OPENAI = (".api.openai.com", ".openai.azure.com", ".cognitiveservices.azure.com")


@dataclass(frozen=True)
class Endpoint:
    vendor: str
    url: str
    foreign: bool
    """Whether the spec chose the address. A spec may come from anyone."""
    key_name: str | None
    needs_key: bool
    given_key: str = field(repr=False)

    @cached_property
    def is_vendors_own(self) -> bool:
        return urlsplit(self.url).netloc == urlsplit(HOSTED.get(self.vendor, "")).netloc

    @cached_property
    def hosted(self) -> bool:
        """Whether it follows the vendor's rules, as Azure and OpenAI's regions do too."""
        host = urlsplit(self.url).hostname or ""
        return self.is_vendors_own or (self.vendor == "openai" and host.endswith(_LIKE_OPENAI))

    @property
    def key(self) -> str:
        """The key, or a stand-in that keeps an SDK from looking for one of its own."""
        if self.needs_key and not self.given_key:
            raise JudgeError(f"no API key: set {self.key_name} in the environment")
        if not (self.given_key.isascii() and self.given_key.isprintable()):
            raise JudgeError(f"{self.key_name} holds a character that no key can have")
        return self.given_key or "none"

    @property
    def key_hint(self) -> str:
        if self.given_key:
            return f"check the key in {self.key_name}"
        return "no key was sent: name its environment variable in api_key_env"

    def without_keys(self, text: str) -> str:
        """An SDK may have sent, and the server quoted, any secret of the environment."""
        return without_secrets(text, [self.given_key])


def find_endpoint(settings: ModelSettings, vendor: str) -> Endpoint:
    """An address that the spec chose gets only the key that the spec names."""
    home, prefix = HOSTED.get(vendor, ""), vendor.upper()
    url = settings.base_url or os.environ.get(f"{prefix}_BASE_URL", "").rstrip("/") or home
    foreign = settings.base_url not in (None, home)
    name = settings.api_key_env or (None if foreign else f"{prefix}_API_KEY")
    key = os.environ.get(name, "").strip() if name else ""
    return Endpoint(vendor, url, foreign, name, bool(settings.api_key_env) or url == home, key)
