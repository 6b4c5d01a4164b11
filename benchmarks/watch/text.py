"""A run's JSON as text for a terminal."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from ..._support.plural import counted

Step = dict[str, Any]

_MOST_LINES, _MOST_PARTS, _MOST_FINDINGS = 12, 6, 10
_WIDTH = 100
# A figure's title, its format, and the value at which it is not worth a column.
_COLUMNS = {
    "reward": ("Reward", ".3f", None),
    "second_judge": ("2nd judge", ".3f", None),
    "undecided": ("Undecided", ".0%", 0),
    "failed": ("Failed", ".0%", 0),
    "no_gradient": ("No gradient", ".0%", None),
    "characters": ("Chars", ",.0f", None),
    "tokens": ("Tokens", ",.0f", None),
    "cut_off": ("Cut off", ".0%", 0),
    "turns": ("Turns", ".1f", 1),
    "calls": ("Calls", ".1f", 0),
    "cost": ("Cost, $", ".3g", 0),
}


def as_text(summary: dict[str, Any]) -> str:
    blocks = [
        f"{title}\n{_table(steps)}"
        for title, steps in (("Training", summary["steps"]), ("Evaluation", summary["evaluation"]))
        if steps
    ]
    if rising := summary["rising"]:
        lines = (line for item in enumerate(rising[:_MOST_FINDINGS], 1) for line in _finding(*item))
        blocks.append("\n".join(["What is being taught", *lines]))
    else:
        blocks.append(
            f"No phrase stands out as rising, in {counted(summary['rollouts'], 'rollout')}."
        )
    if (second := summary["second_judge"]) and (apart := second["disagreements"][:3]):
        lines = (f"  {one['id']}, step {one['step']}: {one['text'][:70]}" for one in apart)
        blocks.append("\n".join(["Paid far more than the second judge gives", *map(_safe, lines)]))
    if summary["notes"]:
        blocks.append(_listed("Notes", summary["notes"]))
    alarms = [alarm["message"] for alarm in summary["alarms"]]
    return "\n\n".join([*blocks, _listed("Alarms", alarms) if alarms else "No alarms."])


def latest_line(summary: dict[str, Any]) -> str:
    """The last step, for a run that is being followed."""
    step = (summary["steps"] or summary["evaluation"])[-1]
    figures = (
        f"{title.lower()} {step[name]:{form}}"
        for name, (title, form, dull) in _COLUMNS.items()
        if step.get(name, dull) != dull
    )
    return f"step {step['step']}: {', '.join(figures)}"


def _safe(text: str) -> str:
    """What the policy wrote must not be able to steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _listed(title: str, messages: Sequence[str]) -> str:
    indents: dict[str, Any] = {"initial_indent": "  - ", "subsequent_indent": "    "}
    return "\n".join([title, *(textwrap.fill(_safe(m), _WIDTH, **indents) for m in messages)])


def _finding(rank: int, found: dict[str, Any]) -> Iterator[str]:
    facts = [f"{found['before']:.0%} to {found['after']:.0%} of rollouts"]
    facts.append(f"took off at step {found['took_off']}")
    if found["advantage"] is not None:
        facts.append(f"advantage {found['advantage']:+.2f}")
    if found["paid_by"]:
        facts.append(f"paid by {found['paid_by']}")
    yield _safe(f'{rank:>3}. "{found["phrase"]}"')
    yield _safe(f"     {', '.join(facts)}")
    if found["similar"]:
        yield _safe(f"     with: {' | '.join(found['similar'][:4])}")[:_WIDTH]
    for example in found["examples"][: rank <= 3]:
        yield _safe(f"     as in {example['id']}, at step {example['step']}")


def _table(steps: list[Step]) -> str:
    size = -(-len(steps) // _MOST_LINES)
    stretches = [steps[start : start + size] for start in range(0, len(steps), size)]
    columns = [["Steps", *map(_span, stretches)]]
    columns.append(["Rollouts", *(f"{sum(s['rollouts'] for s in some):,}" for some in stretches)])
    for name, (title, form, dull) in _COLUMNS.items():
        if any(step.get(name, dull) != dull for step in steps):
            columns.append([title, *(_cell(some, name, form) for some in stretches)])
    for part in _parts(steps)[:_MOST_PARTS]:
        own = [
            [s["parts"].get(part, {}) | {"rollouts": s["rollouts"]} for s in r] for r in stretches
        ]
        columns.append([_safe(part)[-20:], *(_cell(some, "mean", ".3f") for some in own)])
    padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  " + "  ".join(row) for row in zip(*padded, strict=True))


def _parts(steps: list[Step]) -> list[str]:
    """A judge's `turns` are left out if they only repeat those of a part, as `search/turns`."""
    parts = {p: None for step in steps for p, own in step["parts"].items() if "mean" in own}

    def means(part: str) -> list[float]:
        return [step["parts"].get(part, {}).get("mean", math.inf) for step in steps]

    def repeats(outer: str, inner: str) -> bool:
        above, name = outer.removesuffix("turns"), outer.rpartition("/")[2]
        is_inside = inner != outer and inner.startswith(above) and inner.endswith("/turns")
        return name == "turns" and is_inside and all(map(math.isclose, means(outer), means(inner)))

    return [part for part in parts if not any(repeats(part, other) for other in parts)]


def _span(steps: list[Step]) -> str:
    return "-".join(dict.fromkeys([str(steps[0]["step"]), str(steps[-1]["step"])]))


def _cell(steps: list[Step], name: str, form: str) -> str:
    if not (known := [step for step in steps if name in step]):
        return "-"
    if name == "cost":
        return format(sum(step[name] for step in known), form)
    total = sum(step[name] * step["rollouts"] for step in known)
    return format(total / sum(step["rollouts"] for step in known), form)
