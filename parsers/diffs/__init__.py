"""Patches to the lines that they change, and what those lines are."""
