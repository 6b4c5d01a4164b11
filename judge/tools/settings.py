"""The spec fields that give a judge tools."""

from ..providers.settings import ModelSettings


class ToolSettings(ModelSettings):
    """A model, and the tools that it may use."""
