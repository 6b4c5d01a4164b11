"""The base of everything that a spec can hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from .._support.errors import suggest
from .errors import SpecError


class Settings(BaseModel):
    """Frozen configuration that refuses a field it does not know."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        protected_namespaces=(),
        hide_input_in_errors=True,  # A key pasted into the wrong field must not reach a log.
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_fields_only(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            for name in given:
                if name not in known and name not in cls.model_fields:
                    raise ValueError(f"unknown field {name!r}; {suggest(name, known)}")
        return given

    def __setstate__(self, state: dict[Any, Any]) -> None:
        # Before 2.14, pydantic cannot dump a child whose class has never validated anything.
        self.model_rebuild()
        super().__setstate__(state)

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """From a caller's keywords, with an error that is fit to show."""
        try:
            return cls(**given)
        except ValidationError as error:
            raise SpecError(describe(error)) from None


def describe(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
        message, context = problem["msg"], problem.get("ctx", {})
        if problem["type"] == "value_error":
            message = str(context["error"])
        elif problem["type"] == "literal_error":
            allowed = context["expected"].split("'")[1::2]
            if allowed and isinstance(given := problem["input"], str):
                message = f"unknown value {given!r}; {suggest(given, allowed)}"
        problems.append(f"{place.lstrip('.')}: {message}" if place else message)
    return "\n  ".join(problems)


def spec_folder(info: ValidationInfo) -> Path:
    """Where relative paths start: beside the spec file, else in the working directory."""
    return (info.context or {}).get("folder") or Path.cwd()
