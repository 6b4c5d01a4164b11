"""Writes docs/reference from the source. It is not part of the installed package."""
