"""What an HTTP error stands for. Servers share few codes, so some of this goes by their wording."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ...errors import JudgeError
from ..base import OutageError, RejectedError, Reply, Stop
from .endpoint import Endpoint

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
_FILTERED = re.compile(r"content_filter|(content|bio|cyber)_policy|policy_violation|invalid_prompt")
# Anchored, since further on a server may quote the rollout.
_UNSUPPORTED = re.compile(r"HTTP 400: \W*error\W*message\W*Unsupported (parameter|value)")
_SHOWN = 400


class _TooLongError(RejectedError):
    """The prompt does not fit, perhaps only because of the room that was asked for the reply."""


def read_error(endpoint: Endpoint, status: int, body: str, headers: Mapping[str, str]) -> Reply:
    """The reply that an error stands for, if it is plainly about the rollout. Others are raised."""
    body = endpoint.without_keys(body)
    cause = f"HTTP {status}: {' '.join(body[:_SHOWN].split())}"
    if status == 401:
        raise JudgeError(f"{endpoint.key_hint} ({cause})")
    if status == 403:  # It may be about the key, or a content filter's word on this one request.
        raise RejectedError(f"{cause}; if no request passes, {endpoint.key_hint}")
    if status == 451:
        raise RejectedError(cause)
    if status == 402 or (status in (400, 429) and _SPENT.search(body)):
        raise JudgeError(f"the quota is spent ({cause})")
    if status in (400, 422) and _OVERFLOW.search(body):
        raise _TooLongError(cause)
    # Before the outages, which are neutral: a policy must not pad its way out of a penalty.
    is_too_large = status == 429 and "Request too large" in body  # For a minute's tokens.
    if status == 413 or is_too_large or (status >= 500 and _OVERFLOW.search(body)):
        return no_answer("overflow")
    if (status in (400, 422) or status >= 500) and _FILTERED.search(body):
        return no_answer("refused")
    if status in (408, 409, 425, 429) or status >= 500:
        raise OutageError(cause, _retry_after(headers), status)
    if status not in (400, 422) or "model_not_found" in body:
        raise JudgeError(f"check the model's name and base_url, which often ends in /v1 ({cause})")
    raise RejectedError(cause)


def read_rejection(error: RejectedError) -> Reply:
    """As `read_error`, for a rejection that no workaround has cured."""
    if isinstance(error, _TooLongError):
        return no_answer("overflow")
    if _UNSUPPORTED.match(str(error)):
        raise JudgeError(f"the request was rejected ({error})") from None
    raise error


def no_answer(stop: Stop) -> Reply:
    return Reply(stop=stop, input_tokens=0, output_tokens=0)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
