"""Gold labels: read, split and sampled."""
