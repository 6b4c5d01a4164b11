"""Fine-tunes a reward model."""
