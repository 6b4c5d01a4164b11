"""Warnings about a set-up, which would otherwise come again with every rollout."""

import logging
from collections.abc import Hashable

_MOST_TOPICS = 10_000

_topics: set[Hashable] = set()


def warn_once(message: str, topic: Hashable = None) -> None:
    """Messages that differ in their details are given only once if they share a `topic`."""
    if (topic := topic or message) not in _topics and len(_topics) < _MOST_TOPICS:
        _topics.add(topic)
        logging.getLogger("fairturn").warning("%s", message)
