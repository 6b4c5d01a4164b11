"""The judge of SQL queries, which it runs on SQLite."""
