"""Errors about the user's input."""

from .._support.errors import FairturnError


class DataError(FairturnError, ValueError):
    """A file or a row cannot be used as it is. The policy's output never causes this."""
