"""Known reward hacks, tried on a judge."""
