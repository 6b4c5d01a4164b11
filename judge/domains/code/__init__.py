"""The `code` judge: a reply's program against the row's tests."""
