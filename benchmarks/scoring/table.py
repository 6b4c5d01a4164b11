"""A benchmark's JSON as text for a terminal."""

from collections.abc import Sequence
from typing import Any

_TABLES = [
    "accuracy balanced_accuracy false_credit missed_credit right_in_both_orders undecided failed "
    "skipped",
    "first_error_f1 first_error_found clean_passed",
    "f1 kappa auroc spearman brier calibration_error",
    "order_agreement sign_flips position_bias length_bias latency cost_per_thousand",
]
_DECIMALS = frozenset({"f1", "kappa", "auroc", "spearman", "brier", "calibration_error"})
_TITLES = {
    "auroc": "AUROC",
    "f1": "F1",
    "first_error_f1": "First error F1",
    "cost_per_thousand": "$ per 1,000",
    "balanced_accuracy": "Balanced",
}


def as_text(result: dict[str, Any]) -> str:
    gold, entries = result["gold"], result["judges"] + result["baselines"]
    heading = (
        f"{gold['name']}: {gold['rows']:,} rows of {gold['kind']}, {gold['questions']:,} questions"
    )
    if scale := gold["label_range"]:
        heading += f", labels from {scale[0]:g} (worst) to {scale[1]:g} (best)"
    blocks = [printable(heading) + (f"\n{gold['credit']}" if gold["credit"] else "")]
    for table in _TABLES:
        names = [name for name in table.split() if _worth_showing(name, entries)]
        header = ["", *map(title, names)]
        rows = [[_name(entry), *(cell(entry, n) for n in names)] for entry in entries]
        blocks.append(_align([header, *rows]) if names else "")
    if len(subsets := entries[0]["subsets"]) > 1:
        shown = entries if len(entries) <= 6 else entries[:4] + result["baselines"]
        for name in (n for n in ("accuracy", "first_error_f1") if n in entries[0]):
            rows = [[printable(s), *(cell(e["subsets"][s], name) for e in shown)] for s in subsets]
            blocks.append(_align([[f"{title(name)} by subset", *map(_name, shown)], *rows]))
    blocks.append("\n".join(map(_difference, result["differences"])))
    return "\n\n".join(filter(None, blocks))


def title(figure: str) -> str:
    return _TITLES.get(figure) or figure.replace("_", " ").capitalize()


def printable(text: str) -> str:
    """A name from a data file must not be able to steer the terminal."""
    return text if text.isprintable() else ascii(text)


def cell(entry: dict[str, Any], name: str) -> str:
    if (figure := entry.get(name)) is None:
        return "unknown" if name == "cost_per_thousand" and name in entry else "-"
    if name == "latency":
        return f"{figure * 1000:,.1f} ms" if figure < 1 else f"{figure:,.1f} s"
    if name == "cost_per_thousand":
        return f"{figure:,.4g}"
    if name in _DECIMALS:
        return f"{figure['value']:.3f}"
    text = f"{figure['value']:+.1%}" if name == "length_bias" else f"{figure['value']:.1%}"
    return (
        f"{text} [{100 * figure['low']:.1f}, {100 * figure['high']:.1f}]"
        if name in ("accuracy", "first_error_f1")
        else text
    )


def _worth_showing(name: str, entries: Sequence[dict[str, Any]]) -> bool:
    figures = [entry[name] for entry in entries if entry.get(name) is not None]
    if name == "skipped":
        return any(figure["value"] for figure in figures)
    return bool(figures) or (
        name == "cost_per_thousand" and any(name in entry for entry in entries)
    )


def _name(entry: dict[str, Any]) -> str:
    name = printable(entry["name"])
    return f"({name})" if entry["role"] == "baseline" else name


def _align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def _difference(found: dict[str, Any]) -> str:
    value, low, high = (100 * found["accuracy"][key] for key in ("value", "low", "high"))
    line = printable(
        f"{found['first']} - {found['second']}: {value:+.1f} points [{low:+.1f}, {high:+.1f}]"
    )
    if found["clear"]:
        return line
    if found["more_labels"] is None:
        return f"{line}. They score the same."
    more = f"{found['more_labels']:,} more labels ({found['more_questions']:,} questions)"
    return f"{line}. About {more} would tell them apart."
