"""Faults that must stop a run instead of becoming a score."""

from .._support.errors import FairturnError


class SpecError(FairturnError, ValueError):
    """A spec does not describe a valid judge."""


class JudgeError(FairturnError, RuntimeError):
    """A judge cannot work: a bad key, an unknown model, a dead provider, a broken function."""


class UnavailableError(JudgeError):
    """A model, a tool or a server has failed for so long that the run should stop."""


class FunctionError(JudgeError):
    """The user's function broke on one rollout, and may work on the others."""
