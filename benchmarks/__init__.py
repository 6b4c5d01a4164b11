"""Judges measured."""

from .audit.run import audit
from .bench import bench

__all__ = ["audit", "bench"]
