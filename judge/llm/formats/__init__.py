"""How a verdict is read from a reply."""
