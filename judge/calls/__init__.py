"""Many requests to a model: the cache, limits, retries, blame and fallbacks."""
