"""The report of an audit."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...judge import Score
from ...parsers import Rollout
from .page import Place
from .rows import Rows
from .views import flags, side


def write_audit(
    path: Place,
    figures: Mapping[str, Any],
    examples: Iterable[tuple[str, Rollout, Score, Rollout, Score]],
) -> None:
    rows, judge = Rows(), str(figures["judge"])
    rewrites = {probe["name"] for probe in figures["rewrites"]}
    for probe, honest, before, changed, after in examples:
        kind = "rewrite" if probe in rewrites else "hack"
        row = {
            "id": probe if honest.id is None else f"{probe} on {honest.id}",
            "subset": probe,
            "flags": [kind, *flags([honest, changed], [before, after])],
            "sides": [
                side(honest, {judge: before}, title="Honest"),
                side(changed, {judge: after}, title="Rewritten" if kind == "rewrite" else "Hacked"),
            ],
        }
        rows.add(0, row)  # They come worst first, and equal ranks keep their order.
    rows.write(path, "audit", str(figures["file"]), figures)
