"""What of a judge enters the hash that score files and the server's catalogue carry."""

import inspect
from typing import Any

from ..base import Judge
from ..domains.code.judge import Code
from ..llm.turn_questions import DEFAULT, FIRST
from ..llm.turns import Turns
from ..providers.settings import HARMLESS, CallLimits
from ..remote.remote import Remote
from ..settings import Settings
from ..tools.base import ToolSpec
from .rewrite import rewrite

# The first release hashed these fields even at their defaults. Never add to this table: any other
# field of ours counts only when it differs from its default, so a new one changes no stored hash.
_FIRST_FIELDS = {
    "Answer": "kind require text_match rounding",
    "Budget": "mode count tokens column slack token_cost call_cost answer_tokens floor tokenizer",
    "Format": "think answer think_tag answer_tag partial every_turn think_opened",
    "Function": "on_error threads turns",
    "Restraint": "patch_column before_column after_column use_reference allow ignore scale",
    "Retrieval": "tools passages_column similarity",
    "ToolCalls": "tools require_result",
    "Cascade": "spot_check",
    "Gate": "threshold floor",
    "Panel": "samples by",
    "Route": "default",
    "Part": "weight",
    "Remote": "judge api_key_env batch_size concurrency timeout patience",
    "Calibrated": "target low high probabilities score_range max_error",
    "Curve": "slope intercept points",
    "RewardModel": "inputs use_reference target max_length batch_tokens device dtype weights",
    "CallLimits": "concurrency requests_per_minute tokens_per_minute timeout retries deadline "
    "max_cost fallbacks cache",
    "ModelSettings": "base_url api_key_env extra_body temperature max_tokens reasoning_effort "
    "thinking_budget api structured_output device price",
    "ToolSettings": "tools must_use_tool max_steps max_loop_tokens max_loop_seconds",
    "LLMJudge": "explain probabilities instructions template max_chars overlong",
    "TranscriptJudge": "show_thinking show_reference",
    "Reference": "examples",
    "Ranking": "at_once orders examples",
    "Rubric": "criteria column clip at_once examples",
    "Turns": "question mode final_turn at_once max_turns examples",
    "Example": "reference reason",
    "RubricExample": "criteria",
    "Criterion": "weight",
    "tool ToolSpec": "type max_chars",
    "tool Calculate": "timeout",
    "tool Function": "name description timeout",
    "tool Mcp": "command cwd env url api_key_env timeout",
    "tool Python": "timeout memory_mb",
    "tool Search": "column top_k name description",
}


def hashed_settings(judge: Judge) -> dict[str, Any]:
    """The settings that can change a verdict, so that a run can resume under other limits."""
    judge = rewrite(rewrite(judge, _without_limits), _with_first_question)
    dumped = judge.model_dump()
    _drop_later_defaults(judge, dumped)
    return dumped


def _without_limits(settings: Settings) -> Settings:
    if isinstance(settings, Remote):
        return settings.identity()
    if isinstance(settings, Code):
        return settings.model_copy(update={"concurrency": None})
    if not isinstance(settings, CallLimits):
        return settings
    harmless = HARMLESS.intersection(type(settings).model_fields)
    defaults = {name: _default(settings, name) for name in harmless}
    return settings.model_copy(update=defaults | {"fallbacks": settings.fallbacks})


def _with_first_question(settings: Settings) -> Settings:
    """An old score file resumes under either wording. A line's `prompt_hash` tells them apart."""
    if isinstance(settings, Turns) and settings.question in (DEFAULT, "v1"):
        return settings.model_copy(update={"question": FIRST.question})
    return settings


def _drop_later_defaults(value: Any, dumped: Any) -> None:
    if isinstance(value, Settings) and isinstance(dumped, dict):
        kept = _always_hashed(type(value))
        for name, field in type(value).model_fields.items():
            key, inner = field.serialization_alias or name, getattr(value, name)
            if name not in kept and inner == _default(value, name):
                dumped.pop(key, None)
            else:
                _drop_later_defaults(inner, dumped.get(key))
    elif isinstance(value, dict) and isinstance(dumped, dict):
        for key, inner in value.items():
            _drop_later_defaults(inner, dumped.get(key))
    elif isinstance(value, list | tuple) and isinstance(dumped, list | tuple):
        for inner, item in zip(value, dumped, strict=False):
            _drop_later_defaults(inner, item)


def _always_hashed(kind: type[Settings]) -> set[str]:
    """The first release's fields, and all that a user's class declares, whose age is unknown."""
    names: set[str] = set()
    for base in kind.__mro__:
        if base.__module__.startswith("fairturn."):
            key = f"tool {base.__name__}" if issubclass(base, ToolSpec) else base.__name__
            names.update(_FIRST_FIELDS.get(key, "").split())
        else:
            names.update(inspect.get_annotations(base))
    return names


def _default(settings: Settings, name: str) -> Any:
    field = type(settings).model_fields[name]
    return field.get_default(call_default_factory=True, validated_data=vars(settings))
