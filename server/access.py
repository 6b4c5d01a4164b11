"""Who may call, and how much."""

import base64
import hashlib
import hmac
import ipaddress
import logging
import os
import re
import threading
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from ..judge import SpecError
from .options import ServerOptions
from .refusals import RefusalError

KEYS_VARIABLE = "FAIRTURN_API_KEYS"

_ENTRY = re.compile(r"(?P<key>[\w.~+/=-]+)(?::(?P<rate>[1-9]\d{0,11}))?", re.ASCII)
_SAFE_LENGTH = 16

_log = logging.getLogger("fairturn")


class Allowance:
    """Rows a minute. A minute's worth can be saved up, and one request may run it into debt."""

    def __init__(self, per_minute: float | None) -> None:
        self._per_minute, self._level, self._filled = per_minute, per_minute or 0, time.monotonic()
        self._lock = threading.Lock()

    def take(self, rows: int) -> None:
        if self._per_minute is None:
            return
        with self._lock:
            now, per_second = time.monotonic(), self._per_minute / 60
            self._level = min(self._level + (now - self._filled) * per_second, self._per_minute)
            self._filled = now
            if (lack := min(1, self._per_minute) - self._level) > 0:
                message = f"this key may score {self._per_minute:,g} rows a minute"
                raise RefusalError("rate_limited", message, lack / per_second)
            self._level -= rows


class Access:
    def __init__(self, options: ServerOptions) -> None:
        entries = read_keys()
        if entries and options.no_auth:
            raise SpecError(f"--no-auth is given, yet {KEYS_VARIABLE} is set: choose one")
        if any(len(key) < _SAFE_LENGTH for key in entries):
            _log.warning("An API key has under %d characters, and can be guessed.", _SAFE_LENGTH)
        self.secrets = list(entries)
        self._allowances = {
            _digest(key.encode()): Allowance(rate or options.rate_limit)
            for key, rate in entries.items()
        }
        self._is_open, self._anyone = options.no_auth, Allowance(options.rate_limit)

    def admit(self, headers: Mapping[str, str]) -> Allowance:
        if not self._allowances:
            if not self._is_open:
                _require_local(headers)
            return self._anyone
        # Digests have one length, and every key is tried, so that the time taken tells nothing.
        offered = _digest(_offered_key(headers.get("authorization", "")))
        matches = [digest for digest in self._allowances if hmac.compare_digest(digest, offered)]
        if not matches:
            raise RefusalError("unauthorized", "send a valid API key, as Bearer or Basic auth")
        return self._allowances[matches[0]]


def read_keys() -> dict[str, int | None]:
    """Each key, and its own rows a minute."""
    keys: dict[str, int | None] = {}
    for number, entry in enumerate(os.environ.get(KEYS_VARIABLE, "").replace(",", " ").split(), 1):
        if not (found := _ENTRY.fullmatch(entry)) or found["key"] in keys:
            raise SpecError(
                f"{KEYS_VARIABLE}: entry {number} must be a new KEY or KEY:ROWS_A_MINUTE, where "
                "a key has letters, digits and any of _ - . ~ + / ="
            )
        keys[found["key"]] = int(found["rate"]) if found["rate"] else None
    return keys


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _require_local(headers: Mapping[str, str]) -> None:
    """A web page can reach a loopback port, from its own origin or by a name that it rebinds."""
    host = headers.get("host", "")
    try:
        is_local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        is_local = False
    if not is_local or headers.get("origin") not in (None, f"http://{host}"):
        raise RefusalError(
            "forbidden",
            f"without {KEYS_VARIABLE} or --no-auth, this server answers only local programs that "
            "call it as localhost or 127.0.0.1",
        )


def _offered_key(header: str) -> bytes:
    scheme, _, credentials = header.strip().partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode(errors="replace")
    if scheme.lower() != "basic":
        return b""
    try:
        user, _, password = base64.b64decode(credentials.strip(), validate=True).partition(b":")
    except ValueError:
        return b""
    return password or user


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
