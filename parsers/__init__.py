"""Text to facts, with no model and no network."""

from .._support.errors import FairturnError
from .._support.extras import MissingExtraError
from .answers.verdict import Verdict
from .answers.verify import reference_problem, verify
from .data.reader import read_rollouts
from .errors import ColumnError, DataError
from .rollouts.reader import read_rollout
from .rollouts.records import Message, ToolCall, ToolResult, Turn
from .rollouts.rollout import Rollout

__all__ = [
    "ColumnError",
    "DataError",
    "FairturnError",
    "Message",
    "MissingExtraError",
    "Rollout",
    "ToolCall",
    "ToolResult",
    "Turn",
    "Verdict",
    "read_rollout",
    "read_rollouts",
    "reference_problem",
    "verify",
]
