"""Better instructions and examples for an LLM judge."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..._support.extras import needs_extra
from ...benchmarks.gold.records import Gold, Kind
from ...benchmarks.gold.scale import with_range
from ...benchmarks.scoring.entries import Progress
from ...judge import load
from ...judge.spec import Spec
from ...parsers import DataError
from ...parsers.data.source import Source
from ..teacher import DataFile, without_bad_rows

if TYPE_CHECKING:
    from .result import Tuning


def tune(
    gold: Source | Gold,
    judge: Spec,
    *,
    writer: str | Mapping[str, Any] | None = None,
    rounds: int = 4,
    examples: int = 4,
    sample: int = 200,
    max_calls: int = 15_000,
    max_cost: float | None = None,
    kind: Kind | None = None,
    label_range: tuple[float, float] | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    on_progress: Progress | None = None,
) -> "Tuning":
    """Learn a prompt from a judge's mistakes on the train part, and report on the test part.

    The result has the tuned `judge`, `is_improved`, `save(path)` and `as_json()`.

    Args:
        gold: The labelled rows.
        judge: An LLM judge, or a spec that holds exactly one.
        writer: The model that rewrites the instructions, by its name or its fields. By default
            it is the judge's model.
        rounds: The number of rounds. Each tries one rewrite and one set of examples.
        examples: The most examples to add to the spec's own.
        sample: The most questions to choose on, and the most to test on.
        max_calls: The most calls in this run, by the judge and the writer together, with retries.
        max_cost: The most US dollars that the judge and the writer may spend in this run.

    >>> tune("gold.jsonl", "judge.yaml", max_cost=5).save("tuned.yaml")  # doctest: +SKIP
    """
    with needs_extra("bench", "tuning"):
        from .budget import Budget
        from .parts import divide
        from .result import Tuning
        from .search import Search
        from .target import Target
        from .writer import Writer

    counts = {"rounds": rounds, "examples": examples, "sample": sample, "max_calls": max_calls}
    for name, count in counts.items():
        least = int(name != "examples")
        if not isinstance(count, int) or count < least:
            raise DataError(f"{name} must be a whole number, at least {least}; got {count!r}")
    if max_cost is not None and not 0 <= max_cost < math.inf:
        raise DataError(f"max_cost must be 0 or more US dollars; got {max_cost}")
    target = Target(load(judge))
    if not isinstance(gold, Gold):
        gold = DataFile(gold, columns, trust_inline, encoding).without_evaluation().gold(kind)
    gold = with_range(without_bad_rows(gold), label_range)
    target.check(gold)
    parts = divide(gold, target.judge, sample, rounds)
    author = Writer(writer, target.llm, parts.kind)
    search = Search(target, parts, author, Budget(max_calls, max_cost), on_progress)
    search.run(examples)
    return Tuning(search)
