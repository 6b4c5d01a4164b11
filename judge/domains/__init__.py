"""Judges that check one domain: code, instructions, tool calls, SQL and schemas."""
