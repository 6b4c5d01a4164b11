"""How each model family spells a rollout, and the one reader of those spellings."""
