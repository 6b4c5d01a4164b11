"""The fork server. It runs with no site-packages, so it imports the standard library alone."""
