"""Judges on Ray. This process still reads, checks and writes; workers only judge."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from ...judge.files.batches import Scorer
from ...parsers.extras import needs_extra
from .options import RayOptions

if TYPE_CHECKING:
    from ..service import Service


def score_on_ray(given: Mapping[str, Any]) -> AbstractContextManager[Scorer]:
    options = RayOptions.checked(given)
    with needs_extra("ray", "scoring on Ray"):
        from .spread import on_ray
    return on_ray(options)


def serve_on_ray(
    service: "Service", given: Mapping[str, Any], address: Sequence[Any]
) -> AbstractContextManager[Callable[[], None]]:
    options = RayOptions.checked(given)
    with needs_extra("ray", "serving on Ray"):
        from .replicas import on_replicas
    return on_replicas(service, options, address)
