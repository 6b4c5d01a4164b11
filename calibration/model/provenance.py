"""Records which weights a trained folder holds, and which questions they were trained on."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from ..._support.atomic import write_atomically
from ...parsers import DataError

_QUESTIONS, _VERSION = "fairturn-questions.json", 1
_SAMPLES, _SAMPLE_BYTES = 256, 4096


def weights_digest(folder: Path) -> str | None:
    """From samples of each file, so that it is quick at any size. None if there are no weights."""
    digest, files = hashlib.sha256(), sorted(folder.glob("*.safetensors"))
    for path in files:
        with path.open("rb") as file:
            size = path.stat().st_size
            for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(start)
                digest.update(file.read(_SAMPLE_BYTES))
    return f"sha256-{digest.hexdigest()[:12]}" if files else None


def save_questions(folder: Path, hashes: Iterable[str]) -> None:
    content = {"version": _VERSION, "trained_on": sorted(hashes)}
    write_atomically(folder / _QUESTIONS, json.dumps(content))


def trained_questions(folder: Path) -> set[str]:
    if not (path := folder / _QUESTIONS).is_file():
        return set()
    try:
        content = json.loads(path.read_bytes())
        if content["version"] == _VERSION:
            return set(content["trained_on"])
    except (ValueError, LookupError, TypeError):
        pass
    raise DataError(f"{path}: it is not a list of questions of version {_VERSION}")
