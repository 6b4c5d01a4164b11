"""Requests to one server, repeated through its outages. Used on the I/O loop only."""

import asyncio
import json
import os
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import aiohttp

from ..._support.runtime import close_at_exit, shared
from ..calls.context import current_mode
from ..errors import JudgeError
from ..providers.base import OutageError
from .protocol import OUTLAST_HEADER, TooLargeError

_CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 30  # Less than the server's, so that it never closes under a request.
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 5.0
_SHOWN = 400

_jitter = random.SystemRandom()  # Not `random` itself, whose state is the trainer's.

Answer = tuple[Any, Mapping[str, str]]
"""A reply's JSON and its headers."""


class _BusyError(OutageError):
    """The server works, and asks us to wait."""


class Connection:
    def __init__(self, url: str, key_name: str | None, timeout: float) -> None:
        self._url, self._key_name, self._timeout = url, key_name, timeout
        self._down_since: float | None = None
        """For all requests, so that those in a queue do not each wait out the outage anew."""

    async def ask(self, path: str, body: bytes | None, patience: float) -> Answer:
        """Raises `OutageError` after `patience` seconds of faults, or `timeout` seconds of 429s."""
        started, backoff = time.monotonic(), _FIRST_WAIT
        while True:
            try:
                answer = await self._try(path, body)
            except _BusyError as busy:
                self._down_since, wait = None, busy.retry_after * _jitter.uniform(1, 1.5)
                if time.monotonic() + busy.retry_after > started + self._timeout:
                    raise
            except OutageError:
                self._down_since = self._down_since or time.monotonic()
                if (left := self._down_since + patience - time.monotonic()) <= 0:
                    raise
                wait = min(backoff * _jitter.uniform(0.5, 1), left)
                backoff = min(2 * backoff, _LONGEST_WAIT)
            else:
                self._down_since = None
                return answer
            await asyncio.sleep(wait)

    async def _try(self, path: str, body: bytes | None) -> Answer:
        key = self._key()
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        if current_mode().outlasts_outages:
            headers[OUTLAST_HEADER] = "1"
        seconds = self._timeout if body else min(self._timeout, _CONNECT_SECONDS)
        try:
            async with shared("remote session", _open_session).request(
                "POST" if body else "GET",
                self._url + path,
                data=body and aiohttp.BytesPayload(body),
                headers=headers,
                timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS),
                allow_redirects=False,  # One leads to an address that the user did not choose.
            ) as response:
                text = (await response.read()).decode(errors="replace")
        except aiohttp.ClientSSLError as error:
            raise JudgeError(f"{self._url}: {error}") from None
        except TimeoutError:
            raise OutageError(f"{self._url} timed out") from None
        except aiohttp.ClientError as error:  # Its repr would hold the headers.
            raise OutageError(f"{self._url}: {type(error).__name__}: {error}") from None
        if response.status != 200:
            raise self._error(response, text.replace(key, "[key]") if key else text)
        try:
            return json.loads(text), response.headers
        except (ValueError, RecursionError):
            raise OutageError(f"{self._url} gave a reply that is not JSON") from None

    def _key(self) -> str:
        key = os.environ.get(self._key_name, "").strip() if self._key_name else ""
        if self._key_name and not (key and key.isascii() and key.isprintable()):
            raise JudgeError(f"no usable API key: set {self._key_name} in the environment")
        return key

    def _error(self, response: aiohttp.ClientResponse, text: str) -> Exception:
        status, code = response.status, None
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            error = json.loads(text)["error"]
            code, text = error["code"], str(error["message"])
        cause = f"{self._url}: HTTP {status}: {' '.join(text[:_SHOWN].split())}"
        if status == 429:
            wait = response.headers.get("Retry-After", "")
            return _BusyError(cause, max(int(wait), 1) if wait.isdecimal() else 1)
        if (status == 408 or status >= 500) and code != "judge_error":
            return OutageError(cause)
        if status == 413:
            return TooLargeError(cause)
        if status == 401:
            name = self._key_name
            hint = f"check the key in {name}" if name else "name the key's variable in api_key_env"
            return JudgeError(f"{cause} ({hint})")
        return JudgeError(cause)


def _open_session() -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS)
    session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
    close_at_exit(session)
    return session
