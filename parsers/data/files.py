"""Which files a source stands for: those named, and those of a folder or a pattern."""

import errno
import glob
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from ..errors import DataError
from ..rollouts.families.choose import FamilySpec
from .model_columns import model_columns
from .side_files import has_data_suffix, without_side_files
from .source import STDIN, Files, Place, Source, log, place_name
from .step_columns import step_columns

_MOST_NAMED = 5


def data_files(source: Source) -> Files:
    """Named files in the order given, and the others by name."""
    if isinstance(source, Files):
        return source
    places = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not places:
        raise DataError("no file was given")
    paths = [path for place in places for path in _paths(place)]
    for path in paths if len(paths) > 1 else ():
        if path != STDIN:  # A typo in the last name must not wait for the others to be scored.
            os.stat(os.path.expanduser(path))
    more = f" and {len(places) - 1:,} more" if len(places) > 1 else ""
    return Files(place_name(places[0]) + more, tuple(paths))


def written_by(
    source: Source, family: FamilySpec | None, starts_in_thinking: bool | None
) -> Source:
    """The source, with every row saying this of the model that wrote it."""
    return _with_columns(source, model_columns(family, starts_in_thinking))


def in_steps(source: Source, steps: bool | str | None) -> Source:
    """The source, with every row saying how its reply is cut."""
    return _with_columns(source, step_columns(steps))


def _with_columns(source: Source, columns: dict[str, Any]) -> Source:
    if not columns:
        return source
    files = data_files(source)
    return replace(files, columns=(*files.columns, *columns.items()))


def is_source(value: Any) -> TypeGuard[Source]:
    """Whether it names files, as opposed to holding rows."""
    if not isinstance(value, list | tuple):
        return isinstance(value, str | os.PathLike | Files)
    are_places = all(isinstance(item, str | os.PathLike) for item in value)
    return are_places and any(map(_names_a_file, value))


def _names_a_file(place: Place) -> bool:
    """A list of other texts is likelier to be completions, given by mistake."""
    if not isinstance(place, str) or place == STDIN or has_data_suffix(place):
        return True
    name = os.path.expanduser(place)
    return os.path.exists(name) or bool(glob.glob(name))


def is_file(place: Place) -> bool:
    """Whether it is all there and can be read twice, unlike a pipe."""
    name = os.path.expanduser(place)
    return place != STDIN and os.path.isfile(name) and not name.startswith(("/dev/std", "/dev/fd"))


def are_files(files: Files) -> bool:
    return all(map(is_file, files.paths))


def is_among(path: Path, files: Files) -> bool:
    """Whether writing to `path` would change one of the files, under whatever name."""
    inputs = (0 if place == STDIN else os.path.expanduser(place) for place in files.paths)
    return path.is_file() and any(os.path.samestat(path.stat(), os.stat(one)) for one in inputs)


def _paths(place: Place) -> list[str]:
    name = os.fspath(place)
    real = os.path.expanduser(name)
    if place != STDIN and os.path.isdir(real):
        if (shards := _shards(real)) is not None:
            return shards
        found = _inside(real)
        return _chosen(name, found, [path for path in found if has_data_suffix(path)])
    if os.path.lexists(real) or glob.escape(name) == name:
        return [name]
    if not (matches := sorted(glob.glob(real, recursive=True))):
        raise FileNotFoundError(errno.ENOENT, "No file has this name or fits this pattern", name)
    found = list(dict.fromkeys(path for match in matches for path in _matched(match)))
    return _chosen(name, found, [path for path in found if has_data_suffix(path)] or found)


def _matched(path: str) -> list[str]:
    return (_shards(path) or _inside(path)) if os.path.isdir(path) else [path]


def _inside(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name[0] != "."]


def _chosen(name: str, found: list[str], candidates: list[str]) -> list[str]:
    kept = without_side_files([path for path in candidates if not os.path.isdir(path)])
    used = {*kept, *map(os.path.dirname, kept)}
    left_out = [path for path in found if path not in used]
    folders = [path for path in left_out if os.path.isdir(path)]
    advice = f". To read a folder inside it, name that too, as in {folders[0]}" if folders else ""
    if not kept:
        holds = f", only {_listed(left_out)}" if left_out else ""
        raise DataError(f"{name}: there is no data file{holds}{advice}")
    if left_out:
        log.warning("%s: left out %s%s", name, _listed(left_out), advice)
    return kept


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(Path(path).name for path in paths[:_MOST_NAMED]) + more


def _shards(folder: str) -> list[str] | None:
    """The files of a folder that `datasets` saved, or None for another folder.

    They come from its index, since caches and older shards may lie beside them.
    """
    if splits := _index(folder, "dataset_dict.json", "splits"):
        if len(splits) > 1:  # Joined unasked, a test split could be trained on.
            raise DataError(
                f"{folder}: it has the splits {', '.join(map(str, splits))}: name those to read, "
                f"as in {os.path.join(folder, str(splits[0]))}"
            )
        folder = os.path.join(folder, str(splits[0]))
    if (shards := _index(folder, "state.json", "_data_files")) is None:
        return None
    try:
        return [os.path.join(folder, os.path.basename(shard["filename"])) for shard in shards]
    except (KeyError, TypeError):
        raise DataError(f"{folder}: state.json does not name the data set's files") from None


def _index(folder: str, name: str, key: str) -> list[Any] | None:
    try:
        listed = json.loads(Path(folder, name).read_bytes())[key]
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return listed if isinstance(listed, list) else None
