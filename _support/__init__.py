"""What several packages need, and users do not."""
