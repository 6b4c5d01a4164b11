"""Judges improved."""

from .calibrate import calibrate
from .train import train

__all__ = ["calibrate", "train"]
