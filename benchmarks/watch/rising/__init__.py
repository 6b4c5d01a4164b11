"""Phrases whose share of rollouts rises over a run."""
