"""Which Ray, and how much of it."""

from typing import Any

from pydantic import Field

from ...judge.settings import Settings


class RayOptions(Settings):
    address: str | None = None
    """A cluster's `HOST:PORT`, or `auto`. By default RAY_ADDRESS, else a Ray of our own."""
    workers: int | None = Field(default=None, ge=1, le=10_000)
    """By default, as many as the cluster has CPUs and GPUs for."""
    cpus_per_worker: float = Field(default=1, ge=0.01, allow_inf_nan=False)
    """The CPUs reserved for each worker."""
    gpus_per_worker: float = Field(default=0, ge=0, allow_inf_nan=False)
    """The GPUs reserved for each worker."""

    @property
    def resources(self) -> dict[str, Any]:
        return {"num_cpus": self.cpus_per_worker, "num_gpus": self.gpus_per_worker}
