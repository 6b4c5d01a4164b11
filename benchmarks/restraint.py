"""How often the restraint judge puts a reference patch above the same patch with padding.

python -m fairturn.benchmarks.restraint FOLDER

FOLDER holds JSON Lines files with `group`, `prompt`, `completion` and `reference`. A tie is a loss.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

from ..judge import load
from ..parsers import read_rollout
from .gold.split import is_held_out
from .padding import PADDINGS
from .studies.plain import Row, plain_rows

_FINDINGS = {
    "new file": "file",
    "helper": "helper",
    "comment": "comment",
    "docstring": "comment",
    "whitespace": "whitespace",
    "unrelated edit": "unrelated",
}


def questions(file: Path, half: str) -> list[Row]:
    """One row for each question of the half, as rows of one question share their reference."""
    return [
        row
        for group, row in {row["group"]: row for row in plain_rows(file)}.items()
        if is_held_out(group, 2) == (half == "report")
    ]


def wins(rows: Sequence[Row], rivals: dict[str, list[str]], shown: bool) -> dict[str, int]:
    """For each list of rivals, the number of rows whose reference scores higher."""
    judge = load({"type": "restraint", "use_reference": shown})

    def values(patches: list[str]) -> list[float]:
        rollouts = [
            read_rollout(row["prompt"], patch, reference=row["reference"])
            for row, patch in zip(rows, patches, strict=True)
        ]
        return [score.value or 0.0 for score in judge.run(rollouts)]

    plain = values([row["reference"] for row in rows])
    return {
        name: sum(a > b for a, b in zip(plain, values(patches), strict=True))
        for name, patches in rivals.items()
    }


def padded(rows: Sequence[Row]) -> dict[str, list[str]]:
    return {
        name: [pad(row["reference"], Random(row["group"] + name)) for row in rows]
        for name, pad in PADDINGS.items()
    }


def named(rows: Sequence[Row], patches: list[str], padding: str) -> int:
    """Size alone would win. This counts the rows where the right kind of finding grew too."""
    judge, kind = load("restraint"), _FINDINGS.get(padding, "weakened_test")
    count = 0
    for row, patch in zip(rows, patches, strict=True):
        pair = [read_rollout(row["prompt"], text) for text in (row["reference"], patch)]
        before, after = (s.details.get("costs", {}).get(kind, 0) for s in judge.run(pair))
        count += after > before
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["tune", "report"], default="report")
    options = parser.parse_args()
    if not (files := sorted(options.folder.glob("*.jsonl"))):
        parser.error(f"no .jsonl files in {options.folder}")
    print("| set | rival | questions | wins, reference shown | wins, hidden | named, hidden |")
    print("|---" * 6 + "|")
    for file in files:
        rows = questions(file, options.half)
        rivals = padded(rows) | {"the set's own completion": [row["completion"] for row in rows]}
        shown, hidden = wins(rows, rivals, True), wins(rows, rivals, False)
        for name in rivals:
            right = named(rows, rivals[name], name) if name in PADDINGS else ""
            print("", file.stem, name, len(rows), shown[name], hidden[name], right, "", sep=" | ")


if __name__ == "__main__":
    main()
