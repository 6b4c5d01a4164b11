"""Scalar reward models: what they read, and how they are run."""
