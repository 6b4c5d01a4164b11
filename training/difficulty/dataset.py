"""The data set worth training on: one row for each question."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...parsers import DataError
from ...parsers.data.atomic import replacing
from ...parsers.extras import needs_extra
from .questions import Tally


def question_rows(tallies: Sequence[Tally]) -> tuple[list[dict[str, Any]], list[str]]:
    """Each question's first row, and the columns left out because they describe a rollout."""
    varying = Counter(name for t in tallies for name in t.varying - set(t.first.essential))
    compared = sum(tally.counts["rollouts"] > 1 for tally in tallies)
    # A few duplicates from two sources must not cost the whole data set its `source` column.
    dropped = sorted(name for name, count in varying.items() if 2 * count >= compared)
    return [
        {k: v for k, v in t.first.columns.items() if k not in dropped} for t in tallies
    ], dropped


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
