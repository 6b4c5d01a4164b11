"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import FairturnError


class MissingExtraError(FairturnError, ImportError):
    """A feature needs a library that only one of the extras installs.

    For example: "a benchmark needs sklearn: pip install 'fairturn[bench]'".
    """


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the import of an optional library, so that its absence gives the install line."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs {error.name}: pip install 'fairturn[{extra}]'"
        ) from error
