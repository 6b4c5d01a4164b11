"""Parquet and Arrow files, a few rows at a time."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from ..._support.extras import needs_extra
from ..errors import DataError
from .json_files import parse_json
from .record import Record

_BATCH_ROWS = 256
_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"


def arrow_records(stream: Any) -> Iterator[Record] | None:
    """None if the stream is in none of these formats."""
    start = stream.peek(8)
    is_known = start.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM))
    return _records(stream, start) if is_known else None


def _batches(file: Any, start: bytes) -> Iterable[Any]:
    if start.startswith(_PARQUET):
        from pyarrow.parquet import ParquetFile

        reader = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        return reader.iter_batches(batch_size=_BATCH_ROWS, use_threads=False)
    from pyarrow import ipc

    if start.startswith(_ARROW_STREAM):
        return ipc.open_stream(file)
    reader = ipc.open_file(file)
    return map(reader.get_batch, range(reader.num_record_batches))


def _records(stream: Any, start: bytes) -> Iterator[Record]:
    name = "Parquet" if start.startswith(_PARQUET) else "Arrow"
    with needs_extra("parquet", f"reading {name}"):
        import pyarrow

    with ExitStack() as stack:
        if not (isinstance(stream, io.BufferedReader) and stream.seekable()):
            # The index is at the end of the file, where a pipe or gzip cannot jump.
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            stream = copy
        try:
            rows = (
                row
                for batch in _batches(stream, start)
                for offset in range(0, len(batch), _BATCH_ROWS)
                for row in _rows(batch.slice(offset, _BATCH_ROWS))
            )
            for number, row in enumerate(rows, 1):
                yield Record(f"row {number}", row)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise DataError(f"not a readable {name} file: {error}") from None


def _rows(batch: Any) -> list[dict[str, Any]]:
    rows = batch.to_pylist()
    for column, field in zip(batch.columns, batch.schema, strict=True):
        if field.type == "float32":  # Widened as it is, 0.1 would be 0.10000000149011612.
            for row, text in zip(rows, column.cast("string").to_pylist(), strict=True):
                row[field.name] = None if text is None else float(text)
        elif _holds_json(field):
            for row in rows:
                row[field.name] = _decoded(row[field.name], field)
    return rows


def _is_json(field: Any) -> bool:
    """`datasets` keeps values of mixed types, such as messages, as JSON text of this type."""
    older_name = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return getattr(field.type, "extension_name", older_name) == "arrow.json"


def _inner_fields(field: Any) -> list[Any]:
    return [field.type.field(index) for index in range(field.type.num_fields)]


def _holds_json(field: Any) -> bool:
    return _is_json(field) or any(map(_holds_json, _inner_fields(field)))


def _decoded(value: Any, field: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item, field.type.field(0)) for item in value]
    if isinstance(value, dict):
        return {inner.name: _decoded(value[inner.name], inner) for inner in _inner_fields(field)}
    return parse_json(value)[0] if isinstance(value, str) and _is_json(field) else value
