"""Whether the reply is JSON that fits a schema."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from ...parsers import DataError, Rollout
from ...parsers.data.cells import structured
from ...parsers.json_values import encodable
from ...parsers.rollouts.inputs import without_padding
from ..rules.base import RuleJudge
from ..rules.schemas.content import is_hollow, root_parts
from ..rules.schemas.document import read_json
from ..rules.schemas.limits import LimitError, Reserve
from ..rules.schemas.patterns import WorkerError
from ..rules.schemas.schema import Schema
from ..score import Score
from ..settings import spec_folder
from ..spec_file import check_size, read_spec_file
from .columns import column, given_reference

_COLUMNS = ("json_schema", "schema", "schema_str", "response_format")
_SHOWN = 200


class JsonSchema(RuleJudge):
    """Scores 1 if the reply is one JSON value that fits the schema, and otherwise 0.

    >>> from fairturn.parsers import read_rollout
    >>> judge = JsonSchema(schema={"type": "object", "required": ["age"]})
    >>> judge.run([read_rollout("Describe Ada.", '{"name": "Ada"}')])[0].reason
    "'age' is a required property"
    """

    given_schema: dict[str, JsonValue] | None = Field(default=None, alias="schema")
    """The schema, or the path of a JSON or YAML file, relative to the spec. If unset, it is read
    from the row's `json_schema`, `schema`, `schema_str` or `response_format` column, or else from
    its reference.
    """
    allow_empty: bool = False
    """Credit every value that fits, even an empty one such as `{}`.

    Otherwise, if `{}` fits the schema, an object must fill a listed property with more than nulls,
    blanks and empty containers. A value that is not an object must hold something too, and scores 0
    if the schema lists properties but no type.
    """
    partial: bool = False
    """Give an object that does not fit k / (n + 1), where k of the n required properties are
    present and fit.
    """

    @field_validator("given_schema", mode="before")
    @classmethod
    def _read(cls, given: Any, info: ValidationInfo) -> Any:
        """A file's content takes its place, so that it enters the judge's hash."""
        if isinstance(given := structured(given), str | Path):
            path = spec_folder(info) / Path(given).expanduser()
            try:
                given = read_spec_file(path)
            except ValueError as error:
                raise ValueError(f"{path}: {error}") from None
            given = {} if given is None else given
        if given is not None:
            try:
                _task(_as_text(given))
            except DataError as error:
                raise ValueError(str(error)) from None
        return given

    def check(self, rollout: Rollout) -> None:
        self._task(rollout)

    def _task(self, rollout: Rollout) -> "_Task":
        if self.given_schema is not None:
            return _task(json.dumps(self.given_schema))
        given = column(rollout, *_COLUMNS)
        if given is None and (given := given_reference(rollout)) is None:
            raise DataError(
                "the json_schema judge needs a schema: give the judge a schema field, "
                "or the row a schema column"
            )
        return _task(given if isinstance(given, str) else _as_text(without_padding(given)))

    def _score(self, rollout: Rollout) -> Score:
        task, text = self._task(rollout), rollout.final_text
        try:
            value = read_json(text)
        except ValueError as error:
            return _scored(0, f"the reply is not JSON: {error}")
        try:
            reserve = Reserve()
            if fault := task.schema.fault(value, len(text), reserve):
                return _scored(task.share(value, len(text), reserve) if self.partial else 0, fault)
            if not self.allow_empty and task.is_free(value):
                return _scored(0, "it fits, but holds nothing that the schema describes")
        except WorkerError as error:
            return Score.failed(str(error))
        except LimitError as error:
            return Score.undecided(f"its values cannot be checked: {error}")
        except Exception as error:  # The policy chose the value, so this must not stop the run.
            return Score.undecided(f"its values cannot be checked ({type(error).__name__})")
        return _scored(1, "it fits the schema")


class _Task:
    def __init__(self, root: dict[str, Any], length: int) -> None:
        self.schema = Schema(root, length, of_tool=False)
        if self.schema.keywords.keys().isdisjoint(root):
            raise DataError(f"the schema has no keyword that limits a value: {root!r:.80}")
        references = self.schema.references
        self._always = list(root_parts(root, references, ("allOf",)))
        parts = list(root_parts(root, references, ("allOf", "anyOf", "oneOf")))
        self._names = {name for part in parts for name in part.get("properties", ())}
        self._is_typed = any(
            not part.keys().isdisjoint(("type", "enum", "const")) for part in parts
        )
        lists = (part.get("required") for part in self._always)
        self._required = {name for names in lists if isinstance(names, list) for name in names}
        try:
            self._takes_empty = not self.schema.fault({}, 2, Reserve())
        except (RecursionError, LimitError):
            raise DataError("the schema refers to itself without end") from None

    def is_free(self, value: Any) -> bool:
        """Whether a value that fits could have been written without reading the schema."""
        if not isinstance(value, dict):  # `properties` and `required` let any other type through.
            return is_hollow(value) or (bool(self._names or self._required) and not self._is_typed)
        described = [item for key, item in value.items() if key in self._names or not self._names]
        return self._takes_empty and is_hollow(described)

    def share(self, value: Any, length: int, reserve: Reserve) -> float:
        """Of a value that does not fit. Fitting as a whole counts as one more property."""
        if not isinstance(value, dict):
            return 0
        good = 0
        for name in sorted(self._required.intersection(value)):
            item = value[name]
            size = min(length, len(json.dumps(item)))
            parts = (part.get("properties", {}).get(name, True) for part in self._always)
            good += not any(self.schema.fault(item, size, reserve, part) for part in parts)
        return good / (len(self._required) + 1)


def _as_text(schema: Any) -> str:
    try:
        check_size(schema)
        return json.dumps(schema)
    except (TypeError, ValueError) as error:
        raise DataError(f"the schema is not JSON of a readable size: {error}") from None


@lru_cache(maxsize=1024)
def _task(text: str) -> _Task:
    root = structured(text)
    # OpenAI's `response_format` has the schema inside.
    for key in ("json_schema", "schema"):
        if isinstance(root, Mapping) and isinstance(root.get(key), Mapping):
            root = root[key]
    if not isinstance(root, dict):
        raise DataError(f"the schema must be a JSON object, got {text!r:.80}")
    return _Task(json.loads(_as_text(root)), len(text))


def _scored(value: float, reason: str) -> Score:
    return Score(value=value, reason=encodable(reason[:_SHOWN]))
