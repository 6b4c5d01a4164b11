"""A function's signature as a tool's schema, and as the check on its arguments."""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from .base import Tool, ToolError


class _WithoutTitles(GenerateJsonSchema):
    """A title only repeats the name, and is paid for in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def arguments_of(function: Callable[..., Any]) -> tuple[type[BaseModel], dict[str, Any]]:
    """A model of its arguments, and that model's schema. Raises ValueError if there is none."""
    fields: dict[str, Any] = {}
    bound = function.keywords if isinstance(function, partial) else {}
    try:
        for name, given in inspect.signature(function, eval_str=True).parameters.items():
            if name in bound:  # The user's choice, which the judge may not override.
                continue
            if given.kind not in (given.POSITIONAL_OR_KEYWORD, given.KEYWORD_ONLY):
                raise TypeError(f"{name} cannot be passed by name")
            if given.annotation is given.empty:
                raise TypeError(f"{name} needs a type annotation")
            default = ... if given.default is given.empty else given.default
            # By alias, since a model cannot have a field named `schema` or `_id`.
            field = Field(default, alias=name)
            fields[f"argument_{len(fields)}"] = (given.annotation, field)
        model = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        schema = model.model_json_schema(schema_generator=_WithoutTitles)
    except Exception as error:  # Annotations are code, and may raise anything.
        cause = str(error).partition("\n")[0]
        raise ValueError(f"its arguments cannot be described to a model: {cause}") from error
    schema.pop("title", None)
    return model, schema


def typed_tool(
    name: str,
    description: str,
    run: Callable[..., Awaitable[Any]],
    signature_of: Callable[..., Any] | None = None,
) -> Tool:
    """`run` gets checked arguments, and what it returns becomes text."""
    model, schema = arguments_of(signature_of or run)

    async def checked(arguments: dict[str, Any]) -> str:
        try:
            values = model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolError(f"bad arguments: {'; '.join(faults)}") from error
        named = {str(f.alias): getattr(values, key) for key, f in model.model_fields.items()}
        result = await run(**named)
        return result if isinstance(result, str) else to_json(result, fallback=str).decode()

    return Tool(name, description, schema, checked)
