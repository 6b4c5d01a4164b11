"""Rows as plain dicts, for the scripts that measure on sets with known columns."""

import json
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def plain_rows(file: Path) -> list[Row]:
    """Split as bytes, since text would also split at a U+2028 inside a string."""
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
