"""Judges on Ray. This process still reads, checks and writes; workers only judge."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from ..._support.extras import needs_extra
from ..._support.releases import release
from ...judge import JudgeError
from ...judge.files.batches import Scorer
from .options import RayOptions

if TYPE_CHECKING:
    from ..service import Service


def score_on_ray(given: Mapping[str, Any]) -> AbstractContextManager[Scorer]:
    options = RayOptions.checked(given)
    with needs_extra("ray", "scoring on Ray"):
        _check_release()
        from .chunks import on_ray
    return on_ray(options)


def serve_on_ray(
    service: "Service", given: Mapping[str, Any], address: Sequence[Any]
) -> AbstractContextManager[Callable[[], None]]:
    options = RayOptions.checked(given)
    with needs_extra("ray", "serving on Ray"):
        _check_release()
        from .replicas import on_replicas
    return on_replicas(service, options, address)


def _check_release() -> None:
    """Another Ray may listen, or ask a metadata address, in a way that we do not patch."""
    if (found := release("ray")) != (2, 61):
        raise JudgeError(
            f"fairturn runs on Ray 2.61, and this is {found[0]}.{found[1]}: "
            "pip install 'fairturn[ray]', in an environment of its own if a trainer pins Ray"
        )
