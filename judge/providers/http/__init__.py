"""Models behind a server: `openai/`, `anthropic/` and `litellm/`."""
