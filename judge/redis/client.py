"""Opens a client for the URL, and describes its errors. No message ever quotes the URL."""

import hashlib
import os
import re
import ssl
from typing import Any
from urllib.parse import urlsplit

from ..._support.extras import needs_extra
from ..errors import JudgeError

VARIABLE = "FAIRTURN_REDIS_URL"
PREFIX = "fairturn:v1:"
"""Starts every key. A new format gets a new prefix, so that versions do not mix."""
TIMEOUT_SECONDS = 2

_READ_ONLY_FOR_NOW = ("MISCONF", "NOREPLICAS")


def redis_url() -> str | None:
    return os.environ.get(VARIABLE, "").strip() or None


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def open_client(url: str) -> Any:
    """A blocking client, not yet connected, that tries each command once."""
    with needs_extra("redis", VARIABLE):
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

    try:
        if _well_formed(url):
            client = Redis.from_url(
                url,
                protocol=2,
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
                decode_responses=True,
                encoding_errors="replace",
            )
            pool = client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # Refuses an unknown option.
            return client
    except Exception:  # Its message may quote the password, so it is not chained either.
        pass
    raise JudgeError(
        f"{VARIABLE} is malformed: expected redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], rediss:// "
        "for TLS, or unix://PATH, with the password percent-encoded and only redis-py's options"
    )


def _well_formed(url: str) -> bool:
    """redis-py would take a part of an unencoded password for the host, or a typo for DB 0."""
    parts = urlsplit(url)
    if parts.fragment or "@" in parts.query:
        return False
    if parts.scheme == "unix":
        return bool(parts.path)
    return bool(parts.hostname and parts.port != 0 and re.fullmatch(r"/?[0-9]*", parts.path))


def database_id(client: Any) -> str:
    """Tells one Redis database from another, whatever the password."""
    given = client.connection_pool.connection_kwargs
    host = given.get("host") or given.get("path")
    return digest(f"{host} {given.get('port', 6379)} {given.get('db', 0)}")


def set_up_fault(error: Exception) -> str | None:
    """What is wrong, if waiting will not fix it."""
    from redis import exceptions as kinds

    if isinstance(error, kinds.AuthenticationError | kinds.AuthenticationWrongNumberOfArgsError):
        return "it refuses the user or password"
    if isinstance(error, kinds.NoPermissionError):
        return f"its user may not read, write and run scripts on {PREFIX}*"
    if isinstance(error, kinds.InvalidResponse):
        return "what answers is not Redis"
    if isinstance(error.__context__, ssl.SSLCertVerificationError):
        return "its TLS certificate is not trusted"
    if isinstance(error, kinds.MasterDownError) or refuses_writes(error):
        return None
    if isinstance(error, kinds.ClusterDownError | kinds.AskError | kinds.ClusterCrossSlotError):
        return "it is a Redis Cluster, which is not supported"
    if isinstance(error, kinds.ResponseError) and not str(error).startswith("BUSY"):
        if "DB index" in str(error):
            return "it has no database of that number"
        return "it refuses a command; Lua scripts are needed"
    return None


def refuses_writes(error: Exception) -> str | None:
    """Why Redis refuses writes while it can still be read, or None for any other error."""
    from redis import exceptions as kinds

    # Before Redis 7, a script's error is wrapped in other words.
    text = str(error) if isinstance(error, kinds.ResponseError) else ""
    if isinstance(error, kinds.OutOfMemoryError) or "-OOM " in text:
        return "it is full"
    if isinstance(error, kinds.ReadOnlyError) or "-READONLY " in text:
        return "it is read-only"
    return "it refuses writes" if any(code in text for code in _READ_ONLY_FOR_NOW) else None


def cause(error: Exception) -> str:
    from redis import exceptions as kinds

    if isinstance(error, kinds.TimeoutError | TimeoutError):
        return "it does not answer"
    if isinstance(error, kinds.BusyLoadingError):
        return "it is still loading"
    passing = "no connection" if isinstance(error, kinds.ConnectionError) else type(error).__name__
    return set_up_fault(error) or refuses_writes(error) or passing


def unusable(why: str) -> JudgeError:
    return JudgeError(f"the Redis of {VARIABLE} cannot be used: {why}")
