"""Whose fault an HTTP error is: the set-up's, the provider's or the rollout's."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ...errors import JudgeError
from ..base import OutageError, RejectedError, Reply, Stop

_SPENT = re.compile(
    r"insufficient_quota|credit[ _]balance|spend_limit|billing_hard_limit"
    r"|specified (workspace )?API usage limits"
)
_OVERFLOW = re.compile(
    r"context[ _]?(length|size|window|limit)|maximum (model|allowed) length"
    r"|string_above_max_length|(prompt|input) is too long|input token count.{0,40} exceeds"
    r"|input.{0,20} is too large",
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
    # Before the outages, which are neutral: a policy must not pad its way out of a penalty.
    if status in (400, 413, 422) or status >= 500:
        if status == 413 or _OVERFLOW.search(body):
            return _no_answer("overflow")
        if _FILTERED.search(body):
            return _no_answer("refused")
    if status == 429 and "Request too large" in body:  # Alone it exceeds a minute's tokens.
        return _no_answer("overflow")
    if status in (408, 409, 425, 429) or status >= 500:
        raise OutageError(cause, _retry_after(headers))
    if status not in (400, 422) or "model_not_found" in body:
        raise JudgeError(f"check the model's name and base_url, which often ends in /v1 ({cause})")
    raise RejectedError(cause)


def _no_answer(stop: Stop) -> Reply:
    return Reply(stop=stop, input_tokens=0, output_tokens=0)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
