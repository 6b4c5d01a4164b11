"""Tools for LLM judges, and the loop in which a judge uses them."""
