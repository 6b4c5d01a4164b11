"""Fine-tunes a chat model on a teacher judge's reasoning, tool calls and verdicts."""
