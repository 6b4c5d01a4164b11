"""One try on one model. Subclass `Provider` to add a kind of model."""

from .base import Call, OutageError, Provider, RejectedError, Reply, Request
from .settings import ModelSettings

__all__ = ["Call", "ModelSettings", "OutageError", "Provider", "RejectedError", "Reply", "Request"]
