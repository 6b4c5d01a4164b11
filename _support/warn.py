"""Warnings about a set-up, which would otherwise come again with every rollout."""

import logging
from functools import lru_cache


@lru_cache(maxsize=1024)
def warn_once(message: str) -> None:
    logging.getLogger("fairturn").warning("%s", message)
