"""Why a request gets no scores."""

import math
from typing import Literal

from .._support.errors import FairturnError

Code = Literal[
    "bad_request",
    "unauthorized",
    "forbidden",
    "not_found",
    "method_not_allowed",
    "slow_body",
    "too_large",
    "invalid",
    "rate_limited",
    "overloaded",
    "judge_error",
    "unavailable",
]

STATUSES: dict[Code, int] = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "slow_body": 408,
    "too_large": 413,
    "invalid": 422,
    "rate_limited": 429,
    "overloaded": 429,
    "judge_error": 502,
    "unavailable": 503,
}


class RefusalError(FairturnError):
    def __init__(self, code: Code, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code: Code = code
        self.status = STATUSES[code]
        self.headers: dict[str, str] = {}
        if retry_after is not None:
            self.headers["Retry-After"] = str(max(math.ceil(retry_after), 1))
        if code == "unauthorized":
            self.headers["WWW-Authenticate"] = 'Basic realm="fairturn"'
