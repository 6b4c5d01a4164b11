"""The verdict cache, rate limits and spending cap, shared between processes through Redis."""

from .link import check_redis

__all__ = ["check_redis"]
