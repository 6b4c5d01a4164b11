"""The judge that compares tool calls with reference calls."""
