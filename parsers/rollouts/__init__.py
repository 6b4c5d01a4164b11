"""Raw rollouts, in any common shape, to `Rollout` records."""
