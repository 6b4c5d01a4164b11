"""`hf/`: a transformers model in this process."""
