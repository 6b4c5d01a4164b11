"""What tuning gave, and how it does on questions that had no part in the choice."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..._support.atomic import write_atomically
from .comparison import MEASURES
from .search import Search
from .spec_text import spec_text

VERSION = 1


class Tuning:
    """What `tune` found. `judge` is the original unless `is_improved`.

    >>> from fairturn.calibration import tune
    >>> tune("gold.jsonl", "judge.yaml").as_json()["test"]["gain"]  # doctest: +SKIP
    """

    def __init__(self, search: Search) -> None:
        self.judge, self.is_improved, self._search = search.judge, search.is_improved, search

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the spec, as YAML, or as JSON if the name ends so."""
        write_atomically(Path(path), spec_text(self.judge, Path(path)))

    def as_json(self) -> dict[str, Any]:
        search = self._search
        choice, test = search.choice, search.test
        return {
            "version": VERSION,
            "measure": MEASURES[search.parts.kind],
            "improved": self.is_improved,
            "capped": search.is_capped,
            "failed": search.failed,
            "attempts": [asdict(attempt) for attempt in search.attempts],
            "choice": choice
            and {
                "questions": choice.questions,
                "original": choice.values[0],
                "best": choice.values[1],
                "p": search.chance,
            },
            "test": test and {"questions": test.questions, "items": test.items, **test.estimates()},
            "usage": search.budget.spent.model_dump(exclude={"cache_hits"}),
        }

    def __str__(self) -> str:
        found = self.as_json()
        lines = [self._choice(found), *self._tested(found)]
        if found["capped"]:
            lines.append("A cap ended the search early. Run it again to go on from the cache.")
        if found["failed"]:
            lines.append(
                f"Left out, as the call failed: {found['failed']:,}. Run it again to retry."
            )
        calls, cost = found["usage"]["calls"], found["usage"]["cost"]
        lines.append(f"Calls: {calls:,}" + (f", for ${cost:,.4f}." if cost else "."))
        return "\n".join(lines)

    def _choice(self, found: dict[str, Any]) -> str:
        tried = sum(attempt["value"] is not None for attempt in found["attempts"])
        if not tried:
            return "No other prompt could be tried, so the original is kept."
        choice = found["choice"]
        figures = (
            f"Prompts tried: {tried}. On {choice['questions']:,} questions to choose on, the best "
            f"has {found['measure']} {choice['best']:.3f}, "
            f"and the original {choice['original']:.3f}."
        )
        if self.is_improved:
            return f"{figures}\nThat is more than noise (p = {choice['p']:.2g}), so it is taken."
        return (
            f"{figures}\nNothing is better by more than noise (p = {choice['p']:.2g}), "
            "so the original is kept."
        )

    def _tested(self, found: dict[str, Any]) -> list[str]:
        if not (test := found["test"]):
            return ["The test could not be finished within the caps, or no row of it was judged."]
        lines = [f"On {test['questions']:,} test questions, {found['measure']} [95% interval]:"]
        for name in ("before", "after", "gain") if self.is_improved else ("before",):
            form = "+.3f" if name == "gain" else ".3f"
            value, low, high = (format(test[name][k], form) for k in ("value", "low", "high"))
            lines.append(
                f"  {name if self.is_improved else 'original':<8} {value:>6} [{low}, {high}]"
            )
        if self.is_improved and test["gain"]["low"] <= 0:
            lines.append("The test does not confirm the gain.")
        return lines
