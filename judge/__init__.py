"""Rollouts to scores.

>>> from fairturn.judge import Answer, Cascade, Reference
>>> Cascade(judges=[Answer(), Reference(model="openai/my-judge")]).name
'cascade'
"""

from typing import TYPE_CHECKING, Any

from .._support.errors import FairturnError
from .base import Judge
from .errors import JudgeError, SpecError
from .imports import import_object
from .score import Score, Usage
from .spec import load
from .types import BUILT_IN

if TYPE_CHECKING:
    from .combinators.cascade import Cascade
    from .combinators.gate import Gate
    from .combinators.panel import Panel
    from .combinators.route import Route
    from .combinators.weighted import Part, Weighted
    from .domains.code.judge import Code
    from .domains.gold_calls.judge import GoldCalls
    from .domains.instructions.judge import Instructions
    from .domains.json_schema import JsonSchema
    from .domains.sql.judge import Sql
    from .files.estimate import estimate_file
    from .files.score_file import score_file
    from .files.summary import Summary
    from .llm.base import LLMJudge
    from .llm.general import LLM
    from .llm.ranking import Ranking
    from .llm.reference import Reference
    from .llm.rubric import Rubric
    from .llm.turns import Turns
    from .remote.remote import Remote
    from .rules.answer import Answer
    from .rules.budget import Budget
    from .rules.format import Format
    from .rules.function import Function
    from .rules.recorded import Recorded
    from .rules.restraint import Restraint
    from .rules.retrieval import Retrieval
    from .rules.schemas.document import read_json
    from .rules.tool_calls import ToolCalls

__all__ = [
    "LLM",
    "Answer",
    "Budget",
    "Cascade",
    "Code",
    "FairturnError",
    "Format",
    "Function",
    "Gate",
    "GoldCalls",
    "Instructions",
    "JsonSchema",
    "Judge",
    "JudgeError",
    "LLMJudge",
    "Panel",
    "Part",
    "Ranking",
    "Recorded",
    "Reference",
    "Remote",
    "Restraint",
    "Retrieval",
    "Route",
    "Rubric",
    "Score",
    "SpecError",
    "Sql",
    "Summary",
    "ToolCalls",
    "Turns",
    "Usage",
    "Weighted",
    "estimate_file",
    "load",
    "read_json",
    "score_file",
]

_LAZY = (
    *BUILT_IN.values(),
    "fairturn.judge.combinators.weighted:Part",
    "fairturn.judge.files.estimate:estimate_file",
    "fairturn.judge.files.score_file:score_file",
    "fairturn.judge.files.summary:Summary",
    "fairturn.judge.llm.base:LLMJudge",
    "fairturn.judge.rules.schemas.document:read_json",
)


def __getattr__(name: str) -> Any:
    """A judge's module is imported on first use, which keeps start-up quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_object(next(path for path in _LAZY if path.endswith(f":{name}")))
