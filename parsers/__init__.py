"""Text to facts, with no model and no network."""

from .errors import DataError
from .rollouts.reader import read_rollout
from .rollouts.records import Message, Rollout, ToolCall, ToolResult, Turn

__all__ = [
    "DataError",
    "Message",
    "Rollout",
    "ToolCall",
    "ToolResult",
    "Turn",
    "read_rollout",
]
