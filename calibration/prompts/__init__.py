"""Better instructions and examples for an LLM judge, found from labels."""
