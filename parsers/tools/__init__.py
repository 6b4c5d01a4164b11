"""What a tool does, and what its output means."""
