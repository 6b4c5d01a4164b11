"""The verifier against math-verify: accuracy and rows per second, on one core.

python -m fairturn.benchmarks.speed.verifier FILE...

Each file is JSON Lines, with `kind`, `prompt`, `completion`, `reference` and `label`.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...parsers import verify
from ..gold.split import is_held_out
from ..studies.plain import Row, plain_rows

Checker = Callable[[Row], bool | None]

_PASSES = 3
_MOST_TIMED = 1000
_FIRST_CHECK = "from fairturn.parsers import verify; assert verify('The answer is 7.', '7')"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument(
        "--held-out", action="store_true", help="only questions that the rules were not tuned on"
    )
    args = parser.parse_args()
    print("| Set | Rows | Accuracy | False credit | Decided | Agree | Peer | Rows/s | Times peer |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for path in args.files:
        if not (rows := [row for row in plain_rows(path) if "label" in row]):
            continue
        if args.held_out and "group" in rows[0]:
            rows = [row for row in rows if is_held_out(row["group"], 4)]
        _compare(path.stem, rows)
    ours, sympy = _start_up(_FIRST_CHECK), _start_up("import sympy")
    print(f"\nImport and first check: {ours / sympy:.2f} of the time of `import sympy`.")


def _compare(name: str, rows: list[Row]) -> None:
    from .math_verify_peer import are_bare, is_credited

    bare = are_bare([row["completion"] for row in rows])

    def peer(row: Row) -> bool:
        return is_credited(row["completion"], row["reference"], row["kind"], bare)

    # These passes also warm both up.
    peer_accuracy, peer_false_credit, _, _ = _quality(peer, rows)
    variants = {f"`{name}`": _ours()}
    if all(row["kind"] == "text" for row in rows):
        variants[f"`{name}`, contains"] = _ours(text_match="contains")
    peer_rate = _rate(peer, rows)
    for label, checker in variants.items():
        figures = " | ".join(f"{share:.1%}" for share in _quality(checker, rows))
        rate = _rate(checker, rows)
        print(
            f"| {label} | {len(rows):,} | {figures} | {peer_accuracy:.1%}, {peer_false_credit:.1%} "
            f"| {rate:,.0f} | {rate / peer_rate:.0f} |",
            flush=True,
        )


def _ours(**options: Any) -> Checker:
    return lambda row: (
        verify(
            row["completion"], row["reference"], row.get("prompt"), row["kind"], **options
        ).correct
    )


def _quality(checker: Checker, rows: list[Row]) -> tuple[float, float, float, float]:
    """Accuracy, false credit, the share decided, and how many of those are right."""
    pairs = [(checker(row), row["label"]) for row in rows]
    decided = [verdict == label for verdict, label in pairs if verdict is not None]
    return (
        statistics.fmean(bool(verdict) == label for verdict, label in pairs),
        statistics.fmean([bool(verdict) for verdict, label in pairs if not label] or [0]),
        len(decided) / len(pairs),
        statistics.fmean(decided or [0]),
    )


def _rate(checker: Checker, rows: list[Row]) -> float:
    """The best of a few passes, each of which meets every reference anew."""
    timed, seconds = rows[:_MOST_TIMED], []
    for _ in range(_PASSES):
        _forget_our_references()
        start = time.process_time()
        for row in timed:
            checker(row)
        seconds.append(time.process_time() - start)
    return len(timed) / min(seconds)


def _forget_our_references() -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith("fairturn.parsers.answers"):
            for member in vars(module).values():
                if hasattr(member, "cache_info") and member.cache_info().maxsize:
                    member.cache_clear()


def _start_up(code: str) -> float:
    timed = f"import time; start = time.process_time(); {code}; print(time.process_time() - start)"
    return min(float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(5))


if __name__ == "__main__":
    main()
