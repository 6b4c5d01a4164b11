"""Fits probabilities and thresholds to labelled scores."""
