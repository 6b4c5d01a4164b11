"""Reads mathematics into a small tree, and compares two trees."""
