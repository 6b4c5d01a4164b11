"""The types of the kinds' arguments. A row's values are validated against them."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from .....parsers.data.cells import spelt_list
from ..language import known_language

Check = Callable[..., Any]


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value := spelt_list(value), str) else value


Count = Annotated[int, Field(ge=0)]
Position = Annotated[int, Field(ge=1)]
Percentage = Annotated[float, Field(ge=0, le=100)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_as_list), Field(min_length=1)]
Letter = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1)]
Language = Annotated[Text, AfterValidator(known_language)]
Relation = Literal["less than", "at least"]


def holds(found: int, relation: Relation, bound: int) -> bool:
    return found < bound if relation == "less than" else found >= bound
