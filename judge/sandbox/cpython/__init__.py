"""Runs whole Python programs in confined processes on Linux."""
