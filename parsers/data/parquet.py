"""Parquet files, a few rows at a time."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from ..errors import DataError
from ..extras import needs_extra
from .record import Record


def parquet(stream: Any) -> Iterator[Record]:
    with needs_extra("parquet", "reading Parquet"):
        import pyarrow
        import pyarrow.parquet

    with ExitStack() as stack:
        if not (isinstance(stream, io.BufferedReader) and stream.seekable()):
            # The index is at the end of the file, where a pipe or gzip cannot jump.
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = copy
        try:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            batches = file.iter_batches(batch_size=256, use_threads=False)
            rows = (row for batch in batches for row in _rows(batch))
            for number, row in enumerate(rows, 1):
                yield Record(f"row {number}", row)
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise DataError(f"not a readable Parquet file: {error}") from None


def _rows(batch: Any) -> list[dict[str, Any]]:
    rows = batch.to_pylist()
    for column, field in zip(batch.columns, batch.schema, strict=True):
        if field.type == "float32":  # Widened as it is, 0.1 would be 0.10000000149011612.
            for row, text in zip(rows, column.cast("string").to_pylist(), strict=True):
                row[field.name] = None if text is None else float(text)
    return rows
