"""Opens the cache, the rate limits and the spending cap: in Redis if one is set, or else here."""

from pathlib import Path

from ..._support.runtime import shared
from ..redis.link import open_link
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
    if (link := open_link()) is None:
        return disk
    space = space_of(None if setting is True else folder)
    return shared(("cache", link, space, disk), lambda: SharedCache(link, space, disk))


def open_limiter(name: str, per_minute: float | None) -> RateLimiter | None:
    if per_minute is None:
        return None
    link, rate = open_link(), per_minute / 60
    key = ("rate", link, name, rate)
    return shared(key, lambda: SharedLimiter(link, name, rate) if link else Bucket(rate))


def open_account(name: str, cap: float | None) -> Account | None:
    if cap is None:
        return None
    link = open_link()
    key = ("account", link, name, cap)
    return shared(key, lambda: SharedAccount(link, name, cap) if link else LocalAccount(cap))
