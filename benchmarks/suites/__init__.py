"""Public gold sets by name, and files in their formats."""
