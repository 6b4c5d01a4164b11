"""Judges over HTTP."""

from .launch import create_app, serve

__all__ = ["create_app", "serve"]
