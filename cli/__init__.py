"""The `fairturn` command."""
