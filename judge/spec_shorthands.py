"""The JSON Schema of the shorthands that validators accept, which pydantic cannot see."""

from typing import Any

from .combinators.route import Route
from .combinators.weighted import Weighted
from .domains.json_schema import JsonSchema
from .llm.base import Example
from .llm.general import LLM
from .llm.presets import PRESETS
from .llm.ranking import Ranking
from .providers.settings import ModelSettings
from .rules.tool_errors import ToolResultJudge

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
NULL: Schema = {"type": "null"}
MODEL: Schema = TEXT | {"pattern": "^[^/]+/."}
IMPORT_PATH: Schema = TEXT | {"pattern": ":"}
_LABEL: Schema = {"type": ["string", "number", "boolean"]}


def ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def either(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def _list_of(item: Schema, **more: int) -> Schema:
    return {"type": "array", "items": item, **more}


def _mapping_to(value: Schema, **more: int) -> Schema:
    return {"type": "object", "additionalProperties": value, **more}


def _presets(*, pairwise: bool) -> Schema:
    names = [name for name, preset in PRESETS.items() if preset.pairwise == pairwise]
    return either({"enum": names}, NULL)


_LABELS = either(_LABEL, _list_of(_LABEL, minItems=1))

ROUTE_ITEM: Schema = {
    "description": "One item of a `route` judge's `routes`, where they are written as a list.",
    "type": "object",
    "properties": {
        "match": _LABELS | {"description": "The values of the column. `*` stands for any text."},
        "judge": {"allOf": [ref("judge")], "description": "The judge for these values."},
    },
    "required": ["match", "judge"],
    "additionalProperties": False,
}

FIELDS: dict[tuple[type, str], Schema] = {
    (Example, "verdict"): _LABELS,
    (JsonSchema, "given_schema"): either({"type": "object"}, TEXT, NULL),
    (LLM, "parts"): either(_mapping_to(either(ref("grade"), NULL)), _list_of(TEXT)),
    (LLM, "preset"): _presets(pairwise=False),
    (ModelSettings, "model"): MODEL,
    (ModelSettings, "fallbacks"): _list_of(either(MODEL, ref("fallback"))),
    (Ranking, "preset"): _presets(pairwise=True),
    (Route, "routes"): either(
        _mapping_to(ref("judge"), minProperties=1), _list_of(ref("route-item"), minItems=1)
    ),
    (ToolResultJudge, "error_patterns"): either(TEXT, _list_of(TEXT)),
    (ToolResultJudge, "ok_patterns"): either(TEXT, _list_of(TEXT)),
    (Weighted, "parts"): _mapping_to(either(ref("part"), ref("judge")), minProperties=1),
}
"""What a field takes, in a class and its subclasses."""
