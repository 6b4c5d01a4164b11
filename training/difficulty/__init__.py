"""Which questions still teach something, as `fairturn difficulty` tells."""
