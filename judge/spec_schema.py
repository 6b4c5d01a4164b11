"""The JSON Schema of specs, which gives editors completion and hover text.

It is written in draft 7, which every editor reads. Only `fairturn schema` imports this module.
"""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from .._support.warn import warn_once
from .base import Judge
from .combinators.weighted import Part
from .imports import import_object
from .llm.base import LLMJudge
from .llm.criteria import Criterion
from .llm.general import Grade, GradedExample
from .providers.settings import CallLimits, ModelSettings
from .spec import SPEC_VERSION
from .spec_shorthands import FIELDS, IMPORT_PATH, ROUTE_ITEM, TEXT, Schema, either, ref
from .tools.base import ToolSpec
from .tools.settings import _TYPES as TOOLS
from .types import BUILT_IN

LLM_FIELDS = "llm-fields"
_VERSION = {"const": SPEC_VERSION, "description": "The version of the spec format."}
# Any bare word could be a model's folder. To catch typos, one that looks like a type must be one.
_PATH = TEXT | {
    "pattern": "[^a-z_]",
    "description": "A spec file, a trained model's folder, `recorded:COLUMN` or `file.py:Class`.",
    "patternErrorMessage": "Expected a type that needs no fields. Write a folder as ./NAME.",
}


def spec_schema(types: Mapping[str, str] = BUILT_IN) -> Schema:
    """The schema for these judge types, which are given by name with their import paths."""
    judges = {name: _judge_class(name, path) for name, path in sorted(types.items())}
    names: dict[type[BaseModel], str] = {cls: f"judge-{n}" for n, cls in judges.items() if cls}
    found = definitions(
        names
        | {cls: f"tool-{name}" for name, cls in TOOLS.items()}
        | {Criterion: "criterion", Grade: "grade", GradedExample: "llm-example", Part: "part"}
        | {LLMJudge: LLM_FIELDS}
        | {Judge: "judge", ToolSpec: "tool", CallLimits: "fallback"}  # Replaced below.
    )
    found["fallback"], found["route-item"] = _fallback(), ROUTE_ITEM
    found["criterion"]["type"] = ["string", "object"]
    for cls, name in names.items():
        own = found[name]["properties"]
        if issubclass(cls, LLMJudge):
            own = _sharing(own, found[LLM_FIELDS]["properties"])
        found[name]["properties"] = {"type": TEXT, "version": _VERSION} | own
    kinds = {name: names[cls] if cls else None for name, cls in judges.items()}
    found["judge"] = _one_of(kinds, found, _PATH, IMPORT_PATH)
    found["tool"] = _one_of({name: f"tool-{name}" for name in TOOLS}, found, IMPORT_PATH)
    found["tool"]["anyOf"].append(ref("tool-function"))  # It can leave out its type.
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "The schema of a fairturn spec. `fairturn schema` writes it.",
        "allOf": [ref("judge")],
        "definitions": dict(sorted(found.items())),
    }


def definitions(names: Mapping[type[BaseModel], str]) -> dict[str, Schema]:
    """The schema of each class under its given name, and of those that it holds under theirs."""
    keys, whole = models_json_schema(
        [(cls, "validation") for cls in names],
        ref_template="#/definitions/{model}",
        schema_generator=_Generator,
    )
    given = {keys[cls, "validation"]["$ref"].split("/")[-1]: name for cls, name in names.items()}
    renamed: dict[str, str] = {key: key for key in whole["$defs"]} | given

    def rename(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(rename, value))
        if not isinstance(value, dict):
            return value
        key = str(value.get("$ref")).split("/")[-1]
        inner = {name: rename(item) for name, item in value.items()}
        return inner | ref(renamed[key]) if key in renamed else inner

    return {renamed[key]: rename(schema) for key, schema in whole["$defs"].items()}


def prose(docstring: str | None) -> str:
    """A docstring without its examples, with each paragraph or list item on one line."""
    paragraphs = inspect.cleandoc(docstring or "").split("\n\n")
    kept = (text for text in paragraphs if not text.lstrip().startswith(">>>"))
    return "\n\n".join(re.sub(r"\n(?!- ) *", " ", text.strip()) for text in kept)


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def tuple_schema(self, schema: Any) -> Schema:
        found = super().tuple_schema(schema)
        return {"items" if key == "prefixItems" else key: value for key, value in found.items()}

    def model_schema(self, schema: Any) -> Schema:
        found, cls = super().model_schema(schema), schema["cls"]
        found.pop("title", None)
        found["description"] = prose(cls.__doc__)
        plain, properties = found.get("properties", {}), {}
        for name in _own_first(cls):
            key = cls.model_fields[name].alias or name
            properties[key] = _field(cls, name, plain.get(key, {}))
            if key != name:  # `load` takes the Python name too.
                properties[name] = properties[key] | {"doNotSuggest": True}
                if key in found.get("required", ()):
                    found["required"].remove(key)
                    spellings = either({"required": [key]}, {"required": [name]})
                    found.setdefault("allOf", []).append(spellings)
        return found | {"properties": properties}

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        """No file can hold a function or another Python object."""
        return {"not": {}}

    def get_flattened_anyof(self, schemas: list[Schema]) -> Schema:
        return super().get_flattened_anyof([s for s in schemas if s != {"not": {}}] or schemas)


def _own_first(cls: type[BaseModel]) -> list[str]:
    """The names of the fields. Those that a class adds matter more than those that it inherits."""
    bases = [getattr(base, "model_fields", {}) for base in cls.__mro__]
    return sorted(cls.model_fields, key=lambda name: sum(name in fields for fields in bases))


def _field(cls: type[BaseModel], name: str, schema: Schema) -> Schema:
    for base in cls.__mro__:
        if shorthand := FIELDS.get((base, name)):
            schema = shorthand | {key: schema[key] for key in schema.keys() & {"default"}}
            break
    if "$ref" in schema:  # Draft 7 ignores whatever stands beside a reference.
        schema = {"allOf": [{"$ref": schema.pop("$ref")}], **schema}
    declared = (getattr(base, "model_fields", {}).get(name) for base in cls.__mro__)
    about = next((field.description for field in declared if field and field.description), None)
    return schema | {"description": prose(about)} if about else schema


def _judge_class(name: str, path: str) -> type[Judge] | None:
    try:
        found = import_object(path)
        found.model_rebuild()
    except Exception as error:
        if name in BUILT_IN:
            raise
        warn_once(f"the schema takes any fields for {name}, which cannot be loaded: {error}")
        return None
    return found


def _shared(name: str) -> Schema:
    return ref(f"{LLM_FIELDS}/properties/{name}")


def _sharing(own: dict[str, Schema], shared: dict[str, Schema]) -> dict[str, Schema]:
    return {name: _shared(name) if s == shared.get(name) else s for name, s in own.items()}


def _fallback() -> Schema:
    """Two fields belong to the judge alone. A spec that was written in full has them, empty."""
    empty = {"fallbacks": [], "max_cost": None}
    properties = {name: _shared(name) for name in ModelSettings.model_fields}
    properties |= {name: {"const": value, "doNotSuggest": True} for name, value in empty.items()}
    return {
        "description": "Another model to ask, with its own settings, in a judge's `fallbacks`.",
        "type": "object",
        "properties": properties,
        "required": ["model"],
        "additionalProperties": False,
    }


def _one_of(
    kinds: Mapping[str, str | None], found: dict[str, Schema], text: Schema, *open_types: Schema
) -> Schema:
    """A bare name, other `text`, or a mapping whose `type` picks a definition."""
    names, bare, branches = [], [], []
    for name, key in kinds.items():
        own = found[key] if key else {}
        names.append({"const": name, "description": own.get("description", "").split("\n")[0]})
        if not (own.get("required") or own.get("allOf")):
            bare.append(names[-1])
        if key:
            is_named = {"properties": {"type": {"const": name}}, "required": ["type"]}
            branches.append({"if": is_named, "then": ref(key)})
    mapping = {
        "type": "object",
        "properties": {"type": either(*names, *open_types)},
        "required": ["type"],
        "allOf": branches,
    }
    return either(TEXT | either(*bare, text), mapping)
