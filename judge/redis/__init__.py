"""The verdict cache, rate limits and spending cap, shared between processes through Redis."""

from .connection import check_redis

__all__ = ["check_redis"]
