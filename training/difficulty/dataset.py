"""The data set worth training on: one row for each question."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..._support.atomic import replacing
from ..._support.extras import needs_extra
from ...parsers import DataError
from ...parsers.data.files import is_among
from ...parsers.data.formats import read_records
from ...parsers.data.layout import Layouts
from ...parsers.data.source import Files
from .questions import Tally
from .samples import Sample


def question_rows(tallies: Sequence[Tally]) -> tuple[list[dict[str, Any]], list[str]]:
    """Each question's first row, and the columns left out because they describe a rollout."""
    essential = {name for tally in tallies for name in tally.first.essential}
    varying = Counter(name for tally in tallies for name in tally.varying - essential)
    compared = sum(tally.counts["rollouts"] > 1 for tally in tallies)
    # A few duplicates from two sources must not cost the whole data set its `source` column.
    dropped = sorted(name for name, count in varying.items() if 2 * count >= compared)
    rows = (_named_like(tally.first, tallies[0].first) for tally in tallies)
    return [{k: v for k, v in row.items() if k not in dropped} for row in rows], dropped


def _named_like(sample: Sample, first: Sample) -> dict[str, Any]:
    """Files name the prompt and the reference in their own ways, and a data set has one way."""
    names = {
        own: usual
        for own, usual in zip(sample.essential, first.essential, strict=True)
        if sample.file != first.file
        and usual in first.columns.keys() - sample.columns.keys()
        and not isinstance(sample.columns.get(own), Mapping)
        and not isinstance(first.columns[usual], Mapping)
    }
    return {names.get(name, name): value for name, value in sample.columns.items()}


def without_target(files: Files, path: Path, given: Mapping[str, str]) -> Files:
    """An earlier data set may lie among the inputs. It differs in having no completions."""
    if not is_among(path, files):
        return files
    others = tuple(one for one in files.paths if not is_among(path, Files(one, (one,))))
    layouts = Layouts(given, ["completion"])
    for record in read_records(path) if others else ():
        with suppress(DataError):
            layouts.find(record.values)
            break
    if layouts.usable or not others:
        raise DataError(f"{path} is the input; write the data set to another file")
    return Files(files.name, others)


def check_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".jsonl", ".parquet"):
        raise DataError(f"{path}: name the data set .jsonl or .parquet")
    if path.is_dir():
        raise DataError(f"{path} is a folder")
    if path.exists() and path.stat().st_size and not overwrite:
        raise DataError(f"{path} exists: replace it with --overwrite (overwrite=True in Python)")
    if path.suffix.lower() == ".parquet":
        with needs_extra("parquet", "writing Parquet"):
            import pyarrow  # noqa: F401
    path.parent.mkdir(parents=True, exist_ok=True)


def write_rows(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """Replace the file in one step, so that a fault leaves the old one whole."""
    try:
        with replacing(path) as draft:
            (_write_parquet if path.suffix.lower() == ".parquet" else _write_lines)(draft, rows)
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise DataError(f"{path} cannot hold these rows: {error}") from None


def _write_lines(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    # A lone surrogate has no UTF-8 form, and this writes it as its JSON escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(json.dumps(r, ensure_ascii=False, default=_as_text) + "\n" for r in rows)


def _as_text(value: Any) -> str:
    if isinstance(value, date | time | Decimal):
        return str(value)
    raise TypeError(f"JSON has no {type(value).__name__}; name the file .parquet")


def _write_parquet(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    import pyarrow.parquet

    names = dict.fromkeys(name for row in rows for name in row)
    table = pyarrow.table({name: [row.get(name) for row in rows] for name in names})
    pyarrow.parquet.write_table(table, path)
