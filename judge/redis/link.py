"""The name under which `calls/stores.py` imports `open_connection`."""

from .connection import open_connection as open_link

__all__ = ["open_link"]
