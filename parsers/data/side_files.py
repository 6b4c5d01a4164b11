"""Tells the data files of a folder from what a run leaves beside them."""

import json
import os
import re
from pathlib import Path

from .columns import COMPLETION_NAMES, plain_name
from .json_files import WRAPPERS

_DATA_SUFFIX = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|parquet|arrow)(?:\.gz)?\Z", re.I)
_SIDE_NAME = re.compile(
    r"readme(?:\..*)?|_success|cache-\w+\.arrow|(?:.*[_.-])?"
    r"(?:args|config|dataset_dict|infos?|manifest|metadata|metrics|state|summary)\.json",
    re.I,
)
_SCORE_LINE_END = re.compile(rb'"judge_hash": "\w+", "row_hash": "\w*"}\s*\Z')
_ROW_KEYS = COMPLETION_NAMES | {"chosen", *WRAPPERS}
_MOST_BYTES = 1 << 24


def has_data_suffix(path: str) -> bool:
    return bool(_DATA_SUFFIX.search(path))


def without_side_files(paths: list[str]) -> list[str]:
    """Without empty files, fairturn's own scores, and JSON that describes the run."""
    kept = [path for path in paths if not _is_side_file(path)]
    # If there is nothing else, these are rows after all, with columns that the user will name.
    return [path for path in kept if not _is_one_other_object(path)] or kept


def _is_side_file(path: str) -> bool:
    if not os.path.isfile(path):
        return os.path.exists(path)  # A pipe would block. A broken link is reported later.
    with open(path, "rb") as file:
        line = file.readline(_MOST_BYTES)
    if not line or _SCORE_LINE_END.search(line[-100:]):
        return True
    # A list holds rows, whatever the file is called.
    return bool(_SIDE_NAME.fullmatch(os.path.basename(path))) and not line.startswith(b"[")


def _is_one_other_object(path: str) -> bool:
    if not path.lower().endswith(".json") or os.path.getsize(path) > _MOST_BYTES:
        return False
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError):
        return False
    return isinstance(content, dict) and _ROW_KEYS.isdisjoint(map(plain_name, content))
