"""What a training run's reward is teaching, read from its rollouts."""
