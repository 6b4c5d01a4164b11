"""Judges against gold labels."""
