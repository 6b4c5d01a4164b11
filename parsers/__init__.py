"""Text to facts, with no model and no network."""

from .data.reader import read_rollouts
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
    "read_rollouts",
]
