"""A judge that `fairturn serve` runs elsewhere."""
