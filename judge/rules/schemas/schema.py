"""A JSON Schema, ready to check values within limits."""

from typing import Any

from ...._support.warn import warn_once
from ....parsers import DataError
from . import limits
from .check import Check, Fault
from .keywords import keywords_of
from .limits import Reserve
from .references import References
from .values import with_short_repr

_SHORT = 1000


class Schema:
    """From a schema of `length` characters as JSON. Raises `DataError` if it is not valid."""

    def __init__(self, schema: dict[str, Any], length: int, of_tool: bool = True) -> None:
        from jsonschema import Draft202012Validator, SchemaError
        from jsonschema.validators import validator_for

        owner = "a tool's" if of_tool else "the"
        try:
            kind: Any = validator_for(schema, Draft202012Validator)
        except (AttributeError, TypeError, ValueError):
            raise DataError(f"{owner} schema is not valid: $schema must be a URI") from None
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            raise DataError(f"{owner} schema is not valid: {error.message[:200]}") from None
        self._schema, self._length = schema, length
        self.keywords = keywords_of(kind)
        self._whole_floats = kind.TYPE_CHECKER.is_type(1.0, "integer")
        self._enums: dict[int, tuple[frozenset[str], str]] = {}
        self.references = References(schema, kind)
        for reference in self.references.unresolved:
            if not of_tool:
                raise DataError(
                    f"the schema's $ref {reference!r:.200} does not resolve, and nothing is "
                    "fetched: put what it names under $defs"
                )
            warn_once(
                f"The $ref {reference!r} in a tool's schema does not resolve, so that argument "
                "goes unchecked."
            )

    def fault(self, value: Any, length: int, reserve: Reserve, part: Any = None) -> Fault:
        """Why a value of `length` characters does not fit the schema, or a `part` of it.

        Raises `LimitError` or `WorkerError`.
        """
        steps = reserve.steps + limits.STEPS_PER_CHARACTER * length
        steps += limits.STEPS_PER_SCHEMA_CHARACTER * self._length
        check = Check(
            self.keywords, self._whole_floats, self.references, self._enums, reserve, steps
        )
        try:
            value = value if length <= _SHORT else with_short_repr(value)
            return check.fault(value, self._schema if part is None else part)
        finally:
            reserve.steps = max(0, min(reserve.steps, check.steps))
