"""The settings of a server, checked before it listens."""

from pathlib import Path

from pydantic import Field

from ..judge.settings import Settings

_MEBIBYTE = 2**20


class ServerOptions(Settings):
    max_body_bytes: int = Field(default=32 * _MEBIBYTE, ge=4096)
    """The most bytes in the body of one request."""
    max_rows: int = Field(default=1024, ge=1)
    """The most rows in one request."""
    max_pending_rows: int = Field(default=2048, ge=1)
    """The most rows in all the requests in flight. A request counts as at least one."""
    rate_limit: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The rows a minute allowed to each key that has no limit of its own."""
    stuck_seconds: float = Field(default=45, gt=0, allow_inf_nan=False)
    """How long a judge may make no progress before `/health` gives 503."""
    grace_seconds: float = Field(default=40, gt=0, allow_inf_nan=False)
    """How long the requests in flight may take after SIGTERM."""
    idle_seconds: float = Field(default=75, gt=0, allow_inf_nan=False)
    """How long a connection may stay open between requests."""
    no_auth: bool = False
    """Whether to serve anyone who can reach the address."""
    log: Path | None = None
    """A file to append each row and its score to."""

    @property
    def max_pending_bytes(self) -> int:
        return 4 * self.max_body_bytes
