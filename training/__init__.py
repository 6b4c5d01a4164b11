"""Scores to rewards and advantages."""
