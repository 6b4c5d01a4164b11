"""Scoring a whole data file, as `fairturn score` does."""
