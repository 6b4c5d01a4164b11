"""Looking into what Redis holds, and emptying it. Runs may be using it meanwhile."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import JudgeError
from .client import PREFIX, VARIABLE, cause, database_id, open_client, redis_url, unusable
from .spend_record import UNITS, SpendRecord, merge_with_file, opened, read_record, records_folder
from .verdicts import AT_ONCE, EVERY_MODEL, read_entry, space_of


def describe(folder: Path | None, model: str | None) -> dict[str, Any]:
    """`folder` is None for the usual cache."""
    models, size = Counter[str](), 0
    with _connect() as client:
        for _, entry, length in _verdicts(client, folder, model):
            models[entry["model"]] += 1
            size += length
    return {"bytes": size, "entries": models.total(), "models": dict(sorted(models.items()))}


def entries(folder: Path | None, model: str | None) -> Iterator[dict[str, Any]]:
    with _connect() as client:
        for key, entry, _ in _verdicts(client, folder, model):
            shown = {name: entry.get(name) for name in ("model", "stored", "text")}
            yield {"key": key.rpartition(":")[2], **shown}


def clear(folder: Path | None, model: str | None) -> int:
    """Remove the entries, and void their copies on every machine's disk."""
    with _connect() as client:
        keys = (key for key, _, _ in _verdicts(client, folder, model))
        removed = 0
        while some := list(islice(keys, AT_ONCE)):
            removed += client.delete(*some)
        # Last, since a full Redis takes no write until it has room.
        client.hset(f"{space_of(folder)}cleared", model or EVERY_MODEL, _now(client))
    return removed


def spent(model: str | None) -> list[dict[str, Any]]:
    """US dollars that count towards `max_cost`, for each model and address."""
    with _connect() as client:
        return [_shown(record) for record in _records(client, model)]


def reset_spent(model: str | None) -> list[dict[str, Any]]:
    """Start again from $0. Gives what had been spent."""
    with _connect() as client:
        records, folder = _records(client, model), records_folder(database_id(client))
        for record in records:
            # After every counter, even one that was opened by a clock that runs fast.
            reset = max(int(_now(client) * 1000), record.reset, *map(opened, record.counters)) + 1
            pipeline = client.pipeline().delete(record.key)
            pipeline.hset(record.key, mapping={"name": record.name, "reset": reset}).execute()
            with suppress(OSError):  # The next run on this machine learns of it from Redis.
                merge_with_file(SpendRecord(record.name, reset), folder)
    return [_shown(record) for record in records]


@contextmanager
def _connect() -> Iterator[Any]:
    if (url := redis_url()) is None:
        raise JudgeError(f"{VARIABLE} is not set, and without it each process starts at $0")
    with open_client(url) as client:
        from redis import RedisError

        try:
            yield client
        except RedisError as error:
            raise unusable(cause(error)) from None


def _now(client: Any) -> float:
    seconds, microseconds = client.time()
    return seconds + microseconds / 1e6


def _verdicts(
    client: Any, folder: Path | None, model: str | None
) -> Iterator[tuple[str, dict[str, Any], int]]:
    """Each entry, with its key and size."""
    keys = sorted(set(client.scan_iter(f"{space_of(folder)}verdict:*", AT_ONCE)))
    for start in range(0, len(keys), AT_ONCE):
        some = keys[start : start + AT_ONCE]
        for key, text in zip(some, client.mget(some), strict=True):
            entry = read_entry(text) or {"model": "unknown"}
            if model in (None, entry["model"]):
                yield key, entry, len(text or "")


def _records(client: Any, model: str | None) -> list[SpendRecord]:
    """Those in Redis, with what only this machine's copies know."""
    files = records_folder(database_id(client)).glob("*.json")
    found = {record.name: record for record in map(read_record, files) if record}
    for key in client.scan_iter(f"{PREFIX}spent:*", AT_ONCE):
        fields = client.hgetall(key) if client.type(key) == "hash" else {}
        if name := fields.get("name"):
            numbers = {field: int(text) for field, text in fields.items() if text.isdecimal()}
            found.setdefault(name, SpendRecord(name)).merge(numbers.get("reset", 0), numbers)
    return [found[name] for name in sorted(found) if model in (None, _shown(found[name])["model"])]


def _shown(record: SpendRecord) -> dict[str, Any]:
    model, _, address = record.name.rpartition(" ")
    return {"model": model, "base_url": address or None, "spent": record.total / UNITS}
