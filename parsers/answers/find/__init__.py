"""Finds the final answer in a text. Nothing here sees the reference's value."""
