"""Whose fault an HTTP error is: the set-up's, the provider's or the rollout's."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ..errors import JudgeError
from .base import OutageError, RejectedError, Reply

_SPENT = re.compile(r"insufficient_quota|credit_balance|spend_limit|billing_hard_limit")
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|string_above_max_length"
    r"|(prompt|input) is too long",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_SHOWN = 400


def read_error(status: int, body: str, headers: Mapping[str, str], key_hint: str) -> Reply:
    """The reply that an error stands for, if the rollout caused it. Any other is raised."""
    cause = f"HTTP {status}: {' '.join(body[:_SHOWN].split())}"
    if status in (401, 403):
        raise JudgeError(f"{key_hint} ({cause})")
    if status == 402 or (status in (400, 429) and _SPENT.search(body)):
        raise JudgeError(f"the quota is spent ({cause})")
    if status in (408, 409, 425, 429) or status >= 500:
        raise OutageError(cause, _retry_after(headers))
    if status not in (400, 413, 422) or "model_not_found" in body:
        raise JudgeError(f"check the model's name and base_url, which often ends in /v1 ({cause})")
    if status == 413 or _OVERFLOW.search(body):
        return Reply(stop="overflow", input_tokens=0, output_tokens=0)
    if _FILTERED.search(body):
        return Reply(stop="refused", input_tokens=0, output_tokens=0)
    raise RejectedError(cause)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
