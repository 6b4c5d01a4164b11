"""Judges measured."""

__all__: list[str] = []
