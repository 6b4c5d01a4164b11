"""The verifier: extract, normalise, compare."""
