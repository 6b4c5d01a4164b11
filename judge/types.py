"""The names that a spec's `type` can take.

They are import paths, so a judge's module and its libraries load only when it is used.
"""

from functools import cache
from importlib.metadata import entry_points

BUILT_IN = {
    "answer": "fairturn.judge.rules.answer:Answer",
    "budget": "fairturn.judge.rules.budget:Budget",
    "calibrated": "fairturn.calibration.calibrated:Calibrated",
    "cascade": "fairturn.judge.combinators.cascade:Cascade",
    "code": "fairturn.judge.domains.code.judge:Code",
    "format": "fairturn.judge.rules.format:Format",
    "function": "fairturn.judge.rules.function:Function",
    "gate": "fairturn.judge.combinators.gate:Gate",
    "gold_calls": "fairturn.judge.domains.gold_calls.judge:GoldCalls",
    "instructions": "fairturn.judge.domains.instructions.judge:Instructions",
    "json_schema": "fairturn.judge.domains.json_schema:JsonSchema",
    "llm": "fairturn.judge.llm.general:LLM",
    "panel": "fairturn.judge.combinators.panel:Panel",
    "ranking": "fairturn.judge.llm.ranking:Ranking",
    "recorded": "fairturn.judge.rules.recorded:Recorded",
    "reference": "fairturn.judge.llm.reference:Reference",
    "remote": "fairturn.judge.remote.remote:Remote",
    "restraint": "fairturn.judge.rules.restraint:Restraint",
    "retrieval": "fairturn.judge.rules.retrieval:Retrieval",
    "reward_model": "fairturn.calibration.model.reward_model:RewardModel",
    "route": "fairturn.judge.combinators.route:Route",
    "rubric": "fairturn.judge.llm.rubric:Rubric",
    "sql": "fairturn.judge.domains.sql.judge:Sql",
    "tool_calls": "fairturn.judge.rules.tool_calls:ToolCalls",
    "turns": "fairturn.judge.llm.turns:Turns",
    "weighted": "fairturn.judge.combinators.weighted:Weighted",
}


@cache
def known_types() -> dict[str, str]:
    """Every type's import path. Other packages add theirs, but cannot replace ours."""
    return {point.name: point.value for point in entry_points(group="fairturn.judges")} | BUILT_IN


def type_path(name: str) -> str | None:
    return BUILT_IN.get(name) or known_types().get(name)


@cache
def type_name(path: str) -> str:
    """The name for a class's import path; an unregistered class goes by the path itself."""
    names = {known: name for name, known in BUILT_IN.items()}
    return names.get(path) or next((n for n, p in known_types().items() if p == path), path)
