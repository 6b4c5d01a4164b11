"""Compares short answers in words."""
