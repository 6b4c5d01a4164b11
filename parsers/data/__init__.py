"""Data files to rows, and rows to rollouts."""
