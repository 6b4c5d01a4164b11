"""A suite's name, or files that may be in a suite's own format, to `Gold`."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from ...judge.store.cache import usual_folder
from ...parsers import DataError
from ...parsers.data.files import data_files, in_steps, is_file
from ...parsers.data.formats import read_records
from ...parsers.data.record import Record
from ...parsers.data.source import Place, Source
from ..gold.reader import from_records, gold_records
from ..gold.records import Gold, Kind
from .catalog import SUITES, Suite
from .download import fetch, sha256

_ROWS_SEEN = 5


def read_gold(
    source: Source,
    *,
    kind: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_disk: bool = False,
    steps: bool | str | None = None,
    prefer_outcome: bool = False,
) -> Gold:
    """Read labelled files or a named suite once, to give to `bench` or `calibrate`.

    Args:
        source: A file, a folder, a pattern or a list of those, or the name of a suite.
        kind: What the labels are: "answers", "scores", "pairs" or "turns". Without it, the columns
            decide.
        columns: Column names by role, as in `read_rollouts`. It also takes the roles "label",
            "chosen", "rejected", "turn_labels" and "subset". Without it, a file in a suite's own
            format is recognised and converted.
        trust_inline: Trust the tool results inside plain-text completions, as in `read_rollouts`.
        encoding: The text encoding of the files. Without it, the encoding is detected.
        on_disk: Keep the rows in temporary files, and read them back at each use, to save memory.
        steps: Cut each reply into steps, as in `read_rollouts`. A file with `steps` and
            `step_labels` columns is cut even without it.
        prefer_outcome: If a file has both `label` and `step_labels`, use `label` and leave the
            replies whole.

    >>> gold = read_gold("examples/rollouts.jsonl")
    >>> gold.kind, gold.cases[0].labels
    ('answers', (1.0,))
    """
    source = in_steps(source, steps)
    name = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    if isinstance(name, str) and (suite := _named(name)):
        copies, credit = _files(suite)
        records = (
            replace(record, place=f"{path}: {record.place}", file=name)
            for path, file in copies.items()
            for record in _converted(suite, file, encoding, suite.subset(PurePosixPath(path)))
        )
    else:
        files = data_files(source)
        formats = [None if columns else _format_of(path, encoding) for path in files.paths]
        records = chain.from_iterable(
            _converted(own, path, encoding)
            if own
            else gold_records(replace(files, paths=(path,)), columns or {}, encoding)
            for path, own in zip(files.paths, formats, strict=True)
        )
        credits = dict.fromkeys(f"In the format of: {own.credit}" for own in formats if own)
        name, credit = files.name, " ".join(credits) or None
    gold = from_records(name, records, kind, columns, trust_inline, on_disk, prefer_outcome)
    return replace(gold, credit=credit)


def _named(name: str) -> Suite | None:
    """A file of that name comes first."""
    return None if os.path.exists(name) and not os.path.isdir(name) else SUITES.get(name.lower())


def _files(suite: Suite) -> tuple[dict[str, Path], str]:
    """A local copy comes before the download. The credit says if it may not be the real thing."""
    folder = usual_folder() / "suites"
    local = folder / suite.name
    if files := _local_copy(suite, local):
        hashes = sorted(sha256(file.read_bytes()) for file in files.values())
        is_pinned = hashes == sorted(suite.files.values())
        state = "whose hashes match" if is_pinned else "which may differ from the source"
        return files, f"{suite.credit} Read from the copy in {local}, {state}."
    try:
        return fetch(suite, folder / "downloads"), suite.credit
    except DataError as error:
        raise DataError(
            f"{suite.name}: {error}\nTo work offline, put {' and '.join(suite.files)} from "
            f"https://github.com/{suite.repository}/tree/{suite.commit} in {local}, "
            "or give such a file in place of the name."
        ) from None


def _local_copy(suite: Suite, folder: Path) -> dict[str, Path]:
    """In a clone, the suite's own files. Otherwise, every data file."""
    found = {
        name: file
        for file in sorted([*folder.rglob("*.json"), *folder.rglob("*.jsonl")])
        if file.is_file() and "/." not in f"/{(name := file.relative_to(folder).as_posix())}"
    }
    return {name: file for name, file in found.items() if name in suite.files} or found


def _format_of(source: Place, encoding: str | None) -> Suite | None:
    if not is_file(source):
        return None  # A pipe can be read only once.
    try:
        rows = [r.values for r in islice(read_records(source, encoding=encoding), _ROWS_SEEN)]
    except DataError:
        return None  # The usual reader knows more headers, so it reports any error.
    return next((suite for suite in SUITES.values() if any(map(suite.fits, rows))), None)


def _converted(
    suite: Suite, file: Place, encoding: str | None, subset: str | None = None
) -> Iterator[Record]:
    for record in read_records(file, encoding=encoding):
        try:
            if record.error:
                raise DataError(record.error)
            if not suite.fits(record.values):
                raise DataError(f"a row of {suite.name} needs the columns {suite.columns}")
            rows = list(suite.convert(record.values))
        except KeyError as error:
            yield Record(record.place, error=f"it has no {error}", file=record.file)
        except DataError as error:
            yield Record(record.place, error=str(error), file=record.file)
        else:
            yield from (
                Record(record.place, {"subset": subset} | row, file=record.file) for row in rows
            )
