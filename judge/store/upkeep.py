"""Looking into the verdict cache on disk, and emptying it. Runs may be using it meanwhile."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import JudgeError
from .cache import FORMAT

_MODEL = "coalesce(CASE WHEN json_valid(value) THEN json_extract(value, '$.model') END, 'unknown')"
_OF_MODEL = f"FROM Cache WHERE :model IS NULL OR {_MODEL} = :model"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class _DamagedError(JudgeError):
    pass


def describe(folder: Path, model: str | None) -> dict[str, Any]:
    query = f"SELECT {_MODEL}, count(*) {_OF_MODEL} GROUP BY 1"
    models = dict(_rows(folder, query, model))
    size = sum(file.stat().st_size for file in _files(folder))
    return {"folder": str(folder), "bytes": size, "entries": sum(models.values()), "models": models}


def entries(folder: Path, model: str | None) -> Iterator[dict[str, Any]]:
    text = "CASE WHEN json_valid(value) THEN json_extract(value, '$.text') END"
    query = f"SELECT CAST(key AS TEXT), {_MODEL}, store_time, {text} {_OF_MODEL} ORDER BY rowid"
    for row in _rows(folder, query, model):
        yield dict(zip(("key", "model", "stored", "text"), row, strict=True))


def clear(folder: Path, model: str | None) -> int | None:
    """How many entries were removed, or None if the cache was damaged and its files were."""
    if not _database(folder).exists():
        return 0
    try:
        with _connect(folder) as database:
            removed = database.execute(f"DELETE {_OF_MODEL}", {"model": model}).rowcount
            database.execute("VACUUM")
            return removed
    except _DamagedError:
        if model is not None:
            raise
    for file in _files(folder):
        file.unlink(missing_ok=True)
    return None


def _database(folder: Path) -> Path:
    return folder / FORMAT / "cache.db"


def _files(folder: Path) -> list[Path]:
    files = (Path(f"{_database(folder)}{end}") for end in ("", "-wal", "-shm"))
    return [file for file in files if file.exists()]


def _rows(folder: Path, query: str, model: str | None) -> Iterator[Any]:
    if _database(folder).exists():
        with _connect(folder) as database:
            yield from database.execute(query, {"model": model})


@contextmanager
def _connect(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(_database(folder), 60, isolation_level=None)) as database:
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
            raise _DamagedError(
                f"the cache in {folder} is damaged ({error}): remove it with fairturn cache clear"
            ) from None
        raise JudgeError(f"the cache in {folder} cannot be used: {error}") from None
