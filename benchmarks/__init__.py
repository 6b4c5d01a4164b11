"""Judges measured."""

from .bench import bench

__all__ = ["bench"]
