"""Keeps secrets out of the spec fields that say where a server is, and out of messages."""

import os
import re
from collections.abc import Iterable
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_SECRET = 8


def without_secrets(text: str, keys: Iterable[str] = ()) -> str:
    """Hides these keys, and whatever in the environment is named like one."""
    secrets = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    secrets = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET} | set(keys)
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "[key]")
    return text


def plain_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected an address such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query:
        raise ValueError("must hold no password or query; name a key with api_key_env")
    return url.rstrip("/")


def _a_name_not_a_key(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("expected an environment variable's name, in capitals, not the key")
    return name


Address = Annotated[str, AfterValidator(plain_address)]
KeyName = Annotated[str, AfterValidator(_a_name_not_a_key)]
