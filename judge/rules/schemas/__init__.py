"""JSON Schema for values that a policy wrote: no value makes a check raise or hang."""
