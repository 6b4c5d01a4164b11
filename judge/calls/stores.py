"""Opens the cache, the rate limits and the spending cap: in Redis if one is set, or else here."""

from pathlib import Path

from ..._support.runtime import shared
from ..redis.connection import open_connection
from ..redis.rates import SharedLimiter
from ..redis.spending import SharedAccount
from ..redis.verdicts import SharedCache, space_of
from ..store.cache import DiskCache, VerdictCache, cache_folder
from ..store.rates import Bucket, RateLimiter
from ..store.spending import Account, LocalAccount


def open_cache(setting: bool | Path) -> VerdictCache | None:
    if (folder := cache_folder(setting)) is None:
        return None
    disk = shared(("cache", folder), lambda: DiskCache(folder))
    if (redis := open_connection()) is None:
        return disk
    space = space_of(None if setting is True else folder)
    return shared(("cache", redis, space, disk), lambda: SharedCache(redis, space, disk))


def open_limiter(name: str, per_minute: float | None) -> RateLimiter | None:
    if per_minute is None:
        return None
    redis, rate = open_connection(), per_minute / 60
    key = ("rate", redis, name, rate)
    return shared(key, lambda: SharedLimiter(redis, name, rate) if redis else Bucket(rate))


def open_account(name: str, cap: float | None) -> Account | None:
    if cap is None:
        return None
    redis = open_connection()
    key = ("account", redis, name, cap)
    return shared(key, lambda: SharedAccount(redis, name, cap) if redis else LocalAccount(cap))
