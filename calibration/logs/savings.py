"""The old cascade against one with the new model, on the same sampled rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...benchmarks.gold.records import Gold
from ...benchmarks.scoring.items import Items
from ...benchmarks.scoring.resample import Bootstrap, estimate
from ...judge import Score
from ...judge.score import NO_USAGE
from .sample import Row


def savings(
    latest: Sequence[Row], test: Gold, models: Mapping[str, Sequence[Score]]
) -> dict[str, Any] | None:
    """`models` has the scores on `test` of the new model, and of any forms of it, by name.

    Calls and dollars are for as many rows as `latest`, at what the log shows a verdict to have
    cost. They allow for spot checks going on at the same rate.
    """
    if not latest or not test.cases:
        return None
    verdicts = {row.case.place: row.verdict for row in latest}
    items = Items(test)
    bootstrap, good = Bootstrap(items.question, 0), items.label >= 0.5
    everything = np.ones_like(good)

    def figures(values: Sequence[float | None]) -> tuple[dict[str, Any], Any]:
        decided = np.array([value is not None for value in values])
        differs = np.array([(value or 0) >= 0.5 for value in values]) != good
        found = {
            "decided": bootstrap.share(decided, everything),
            "disagreement": bootstrap.share(differs, decided),
        }
        return found, bootstrap.mean(decided, everything)

    asked = [row.verdict.usage for row in latest if row.verdict.usage]
    usage = sum(asked, NO_USAGE)
    # A function's calls are not counted, and a cached verdict does not tell its price.
    calls_each = usage.calls / len(asked) if usage.calls else 1
    cost_each = usage.cost / len(asked) if usage.calls and usage.cost is not None else None
    unchecked = len(latest) * (1 - _spot_rate(latest))
    old, old_share = figures([verdicts[case.place].by_model for case in test.cases])
    new = {}
    for name, scores in models.items():
        found, share = figures([score.value for score in scores])
        rows = (share - old_share) * unchecked
        new[name] = found | {
            "calls_saved": estimate(rows * calls_each),
            "dollars_saved": None if cost_each is None else estimate(rows * cost_each),
        }
    return {
        "rows": len(latest),
        "test_rows": len(test.cases),
        "test_questions": bootstrap.count,
        "calls": usage.calls,
        "dollars": usage.cost if cost_each is not None else None,
        "old": old,
        "new": new,
    }


def _spot_rate(rows: Sequence[Row]) -> float:
    if (stated := rows[-1].verdict.rate) is not None:
        return stated
    checked = [r.verdict.by_teacher is not None for r in rows if r.verdict.by_model is not None]
    return sum(checked) / max(len(checked), 1)


def savings_text(found: dict[str, Any]) -> str:
    line = "{:<24}{:>9}{:>22}{:>26}{:>15}".format
    lines = [
        f"Against the log's cascade, on {found['test_rows']:,} sampled rows of "
        f"{found['test_questions']:,} test questions:",
        "",
        line("", "Decided", "Disagreement", "Calls saved", "Dollars saved"),
    ]
    for name, row in {"the old cascade": found["old"], **found["new"]}.items():
        differs, calls, dollars = map(row.get, ("disagreement", "calls_saved", "dollars_saved"))
        cells = (
            f"{row['decided']['value']:.1%}",
            "{value:.1%} [{low:.1%}, {high:.1%}]".format_map(differs) if differs else "-",
            "{value:z,.0f} [{low:z,.0f}, {high:z,.0f}]".format_map(calls) if calls else "",
            _dollars(dollars["value"]) if dollars else "unknown" * bool(calls),
        )
        lines.append(line(name, *cells).rstrip())
    if found["dollars"] is not None:
        paid = f"They cost ${_dollars(found['dollars'])}."
    elif found["calls"]:
        paid = "The cost is unknown: the log has no price for its calls. Set the judge's `price`."
    else:
        paid = "The cost is unknown, as there is no call to take a price from."
    about = (
        f"Savings are on the latest {found['rows']:,} rows that got past the verifier, for which "
        f"the log has {found['calls']:,} calls besides spot checks. {paid}"
    )
    return "\n".join([*lines, "", about])


def _dollars(amount: float) -> str:
    return f"{amount:z,.2f}" if abs(amount) >= 1 else f"{amount:z.4f}"
