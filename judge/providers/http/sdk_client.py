"""The async client of `openai` or `anthropic`. The two SDKs have one shape."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from ...._support.runtime import close_at_exit, shared
from .endpoint import Endpoint

_CONNECT_SECONDS = 10
_CLIENTS = {"openai": "AsyncOpenAI", "anthropic": "AsyncAnthropic"}


def sdk_client(sdk: ModuleType, endpoint: Endpoint) -> Any:
    """This process's client for an endpoint. Use it on the I/O loop only."""
    name = (sdk.__name__, endpoint.url, endpoint.key, endpoint.foreign)
    return shared(name, lambda: _open(sdk, endpoint))


@cache
def httpx_of(sdk: ModuleType) -> ModuleType:
    """Older SDKs are built on `httpx`, newer ones on `httpx2`, and a user may have one of each."""
    homes = {base.__module__.partition(".")[0] for base in sdk.DefaultAioHttpClient.__mro__}
    return import_module("httpx2" if "httpx2" in homes else "httpx")


def _open(sdk: ModuleType, endpoint: Endpoint) -> Any:
    headers: dict[str, Any] = {}
    if endpoint.foreign:  # The SDK adds these from the environment, for the user's own account.
        custom = os.environ.get(f"{sdk.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in custom if ":" in line]
        for name in ("OpenAI-Organization", "OpenAI-Project", *names):
            if name.lower() != "authorization":
                headers[name] = sdk.Omit()
        headers["Authorization"] = f"Bearer {endpoint.key}"
    client = getattr(sdk, _CLIENTS[sdk.__name__])(
        api_key=endpoint.key,
        base_url=endpoint.url,
        default_headers=headers,
        max_retries=0,
        timeout=sdk.Timeout(None, connect=_CONNECT_SECONDS),
        # A redirect leads to an address that the user did not choose.
        http_client=sdk.DefaultAioHttpClient(follow_redirects=False),
    )
    close_at_exit(client)
    return client
