"""A benchmark's JSON as text for a terminal."""

from collections.abc import Sequence
from typing import Any

from ..._support.plural import counted
from .baselines import CONSTANT_GRADES
from .intervals import for_display

_GRADE_TABLES = ["pearson spearman kendall", "mean_error rmse grade_bias exact_agreement"]
_TABLES = [
    "accuracy balanced_accuracy false_credit missed_credit right_in_both_orders undecided failed "
    "skipped",
    "first_error_f1 first_error_found clean_passed",
    "f1 kappa auroc brier calibration_error",
    "order_agreement sign_flips position_bias length_bias latency cost_per_thousand",
]
_DECIMALS = frozenset({"f1", "kappa", "auroc", "rmse", "grade_bias", "brier", "calibration_error"})
_DECIMAL_RANGES = frozenset({"pearson", "spearman", "kendall", "mean_error"})
_TITLES = {
    "auroc": "AUROC",
    "f1": "F1",
    "rmse": "RMSE",
    "first_error_f1": "First error F1",
    "cost_per_thousand": "$ per 1,000",
    "balanced_accuracy": "Balanced",
}


def as_text(result: dict[str, Any]) -> str:
    result = for_display(result)
    gold, entries = result["gold"], result["judges"] + result["baselines"]
    size = f"{counted(gold['rows'], 'row')} of {gold['kind']}"
    heading = f"{gold['name']}: {size}, {counted(gold['questions'], 'question')}"
    if scale := gold["label_range"]:
        heading += f", labels from {scale[0]:g} (worst) to {scale[1]:g} (best)"
    if hard := gold.get("hard"):
        verb = "is" if hard == 1 else "are"
        heading += f". {counted(hard, 'row')} picked as hard {verb} left out of every figure."
    blocks = [printable(heading) + (f"\n{gold['credit']}" if gold["credit"] else "")]
    blocks += [_table(figures, entries) for figures in _GRADE_TABLES]
    blocks.append("\n".join(map(_grade_difference, result.get("grade_differences", ()))))
    # On either side of 0.5, a constant grade says no more than the majority.
    baselines = [one for one in result["baselines"] if one["name"] not in CONSTANT_GRADES]
    entries = result["judges"] + baselines
    blocks += [_table(figures, entries) for figures in _TABLES]
    if len(subsets := entries[0]["subsets"]) > 1:
        shown = entries if len(entries) <= 6 else entries[:4] + baselines
        for name in (n for n in ("accuracy", "first_error_f1", "mean_error") if n in entries[0]):
            rows = [[printable(s), *(cell(e["subsets"][s], name) for e in shown)] for s in subsets]
            blocks.append(_align([[f"{title(name)} by subset", *map(_name, shown)], *rows]))
    blocks.append("\n".join(map(_difference, result["differences"])))
    return "\n\n".join(filter(None, [*blocks, result["note"]]))


def _table(figures: str, entries: Sequence[dict[str, Any]]) -> str:
    names = [name for name in figures.split() if _worth_showing(name, entries)]
    if figures in _GRADE_TABLES:
        entries = [e for e in entries if e["role"] != "baseline" or any(map(e.get, names))]
    rows = [[_name(entry), *(cell(entry, n) for n in names)] for entry in entries]
    return _align([["", *map(title, names)], *rows]) if names else ""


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
        return f"{figure['value']:z.3f}" if name == "grade_bias" else f"{figure['value']:.3f}"
    if name in _DECIMAL_RANGES:
        return _with_interval(figure, "z.2f")
    text = f"{figure['value']:+.1%}" if name == "length_bias" else f"{figure['value']:.1%}"
    return (
        f"{text} [{100 * figure['low']:.1f}, {100 * figure['high']:.1f}]"
        if name in ("accuracy", "first_error_f1", "exact_agreement") and figure["low"] is not None
        else text
    )


def _with_interval(figure: dict[str, Any], form: str) -> str:
    text = f"{figure['value']:{form}}"
    if figure["low"] is None:
        return text
    return f"{text} [{figure['low']:{form}}, {figure['high']:{form}}]"


def _grade_difference(found: dict[str, Any]) -> str:
    names = {"mean_error": "mean error", "pearson": "Pearson"}
    gaps = [f"{names[n]} {_with_interval(found[n], '+z.2f')}" for n in names if found[n]]
    return printable(f"{found['first']} - {found['second']}: {', '.join(gaps)}")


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
    gap = found["accuracy"]
    line = printable(f"{found['first']} - {found['second']}: {100 * gap['value']:+.1f} points")
    if gap["low"] is not None:
        line += f" [{100 * gap['low']:+.1f}, {100 * gap['high']:+.1f}]"
    if not found.get("same_rows", True):
        line += f", on the {found['rows']:,} that both scored"
    if found["clear"]:
        return line
    if found["more_labels"] is None:
        return f"{line}. They score the same."
    labels = counted(found["more_labels"], "more label")
    questions = counted(found["more_questions"], "question")
    return f"{line}. About {labels} ({questions}) would tell them apart."
