"""Finds a row's tests. The columns say where they are, and their shape says what they are."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from threading import Lock
from typing import Any

from ...._support.runtime import shared
from ....parsers import DataError, Rollout
from ....parsers.data.cells import structured
from ....parsers.data.columns import plain_name
from ..columns import column, given_reference
from .cases import call_suite, opened, stdin_suite
from .programs import LANGUAGES
from .scripts import script_suite
from .suite import Suite

# The first row of which a column is filled is the layout. All its columns' tests are run.
LAYOUTS = (
    ("test_list", "challenge_test_list"),  # MBPP
    ("input_output",),  # APPS, TACO
    ("public_test_cases", "private_test_cases"),  # LiveCodeBench
    ("verification_info",),  # open-r1
    ("test",),  # HumanEval, KodCode
    ("tests",),
    ("test_cases",),
    ("unit_tests",),
)
_SETUP = ("test_imports", "test_setup_code")
_FUNCTION = ("entry_point", "fn_name", "func_name")
_INNER = ("test_cases", "assert_case", "functional", "test", "tests", "test_list", "ground_truth")
_LARGE = 1 << 20
_plain_name = lru_cache(maxsize=1024)(plain_name)


class _Cells:
    """A row's part in its suite. Equal cells are read once, as a group shares them."""

    def __init__(self, *values: Any) -> None:
        self.values = values
        self.key = tuple(v if isinstance(v, str) else _spelt(v) for v in (*values[0], *values[1:]))

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Cells) and self.key == other.key


def _spelt(value: Any) -> str:
    try:
        return json.dumps(value, default=lambda v: v.tolist() if hasattr(v, "tolist") else repr(v))
    except (ValueError, TypeError):  # A huge integer, or an odd key: it shares with no other row.
        return f"{id(value)}"


def suite_of(rollout: Rollout, tests_column: str | None) -> Suite:
    """Raises `DataError` if the row has no tests, or broken ones."""
    find = _finder(rollout)
    cells = _Cells(
        _test_cells(rollout, find, tests_column),
        [find(name) for name in _SETUP],
        next(filter(None, map(find, _FUNCTION)), None),
        find("language"),
        rollout.question,
    )
    with shared("code tests", Lock):  # In Python 3.11, `ast` can break under two threads.
        return (_few if sum(map(len, cells.key)) > _LARGE else _many)(cells)


def _finder(rollout: Rollout) -> Callable[[str], Any]:
    """`column`, but quick to pass over the many usual names that the row does not have."""
    names = {_plain_name(str(name)) for name in rollout.meta}
    is_nested = not names.isdisjoint(("extrainfo", "metadata"))
    return lambda name: (
        column(rollout, name) if is_nested or "." in name or _plain_name(name) in names else None
    )


def _test_cells(
    rollout: Rollout, find: Callable[[str], Any], tests_column: str | None
) -> list[Any]:
    for layout in [(tests_column,)] if tests_column else LAYOUTS:
        cells = [find(name) for name in layout]
        if cells := [cell for cell in cells if cell not in (None, [], "[]")]:
            return cells
    if tests_column and tests_column not in ("reference", "ground_truth"):
        raise DataError(f"the row has no tests in the column {tests_column!r}")
    if (reference := given_reference(rollout)) is None:
        names = ", ".join(layout[0] for layout in LAYOUTS)
        raise DataError(
            f"the row has no tests: put them in the reference or in one of {names}, or name their "
            "column in tests_column"
        )
    return [reference]


def _read(cells: _Cells) -> Suite:
    tests, setup, function, language, question = cells.values
    facts = {"function": function, "language": language}
    found = [test for cell in tests for test in _tests_in(cell, facts)]
    pieces = [test for test in found if isinstance(test, str)]
    function = str(facts["function"] or "").strip()
    if not found:
        raise DataError("the row's list of tests is empty")
    if len(pieces) == len(found):
        lines = [line for cell in setup if cell for line in _tests_in(cell, {})]
        suite = script_suite(pieces, "\n".join(map(str, lines)), function, question)
    elif pieces:
        raise DataError("the tests mix code with inputs and outputs")
    elif function and not facts.get("stdin"):
        suite = call_suite(found, function.rpartition(".")[2])
    else:
        suite = stdin_suite(found)
    return replace(suite, language=LANGUAGES.get(str(facts["language"]).lower()))


_many, _few = lru_cache(maxsize=1024)(_read), lru_cache(maxsize=8)(_read)


def _tests_in(cell: Any, facts: dict[str, Any]) -> list[Any]:
    """Pieces of code, or pairs of input and output. What else the cell says goes into `facts`."""
    value = opened(cell)
    if isinstance(value, str):
        return [value] if value.strip() else []
    if isinstance(value, list | tuple):
        return [test for item in value if item is not None for test in _tests_in(item, facts)]
    if not isinstance(value, Mapping):
        raise DataError(f"{value!r:.40} is not a test")
    metadata = structured(value.get("metadata"))
    for holder in (value, metadata if isinstance(metadata, Mapping) else {}):
        facts["function"] = next(filter(None, map(holder.get, _FUNCTION)), facts.get("function"))
    facts["language"] = value.get("language") or facts.get("language")
    if str(value.get("testtype") or value.get("type")).startswith("stdin"):
        facts["stdin"] = True
    for name in _INNER:
        if value.get(name) is not None:
            return _tests_in(value[name], facts)
    if value.get("inputs") is not None:
        return _paired(value["inputs"], value.get("outputs"))
    if "input" not in value or "output" not in value:
        raise DataError(f"a test has the keys {list(value)[:6]}, and no input and output")
    return [(value["input"], value["output"])]


def _paired(inputs: Any, outputs: Any) -> list[tuple[Any, Any]]:
    inputs, outputs = opened(inputs), opened(outputs)
    if not (isinstance(inputs, list) and isinstance(outputs, list)):
        raise DataError("the tests' inputs and outputs must be lists")
    if len(inputs) != len(outputs):
        raise DataError(f"the tests have {len(inputs)} inputs but {len(outputs)} outputs")
    return list(zip(inputs, outputs, strict=True))
