"""What scoring a file would cost. Rules run and the cache is read, but no model is called."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._support.plural import counted
from ..._support.runtime import run_sync
from ...parsers import Rollout
from ...parsers.data.source import Source
from ..calls.context import Tally, calling
from ..combinators.base import Wrapper
from ..combinators.gate import Gate
from ..score import NO_USAGE, Score
from ..settings import Settings
from ..spec import Spec, load
from .batches import Scored, score_in_order
from .rewrite import rewrite
from .score_file import read_units

VERSION = 1


@dataclass
class Estimate:
    rows: int = 0
    bad_rows: int = 0
    decided: int = 0
    """The rows that rules and the cache settle."""
    tally: Tally = field(default_factory=Tally)

    def add(self, scored: Scored) -> None:
        self.rows += len(scored)
        self.bad_rows += sum(bool(row.error) for row, _ in scored)
        self.decided += sum(not _awaits_a_model(score) for _, score in scored)

    def as_json(self) -> dict[str, Any]:
        models = self.tally.by_model
        return {
            "version": VERSION,
            "rows": self.rows,
            "bad_rows": self.bad_rows,
            "decided": self.decided,
            **sum(models.values(), NO_USAGE).model_dump(),
            "models": {name: usage.model_dump() for name, usage in models.items()},
        }

    def __str__(self) -> str:
        rows = counted(self.rows, "row")
        lines = [f"{rows}: {self.decided:,} needing no call, {self.bad_rows:,} bad"]
        for name, usage in self.tally.by_model.items():
            cost = "unknown (set price)" if usage.cost is None else f"about ${usage.cost:,.4f}"
            lines.append(
                f"{name}: calls {usage.calls:,}, cache hits {usage.cache_hits:,}, about "
                f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out, cost {cost}"
            )
        if self.tally.by_model:
            steps = ", a tool loop's later steps" if self.tally.has_tools else ""
            lines.append(f"Not counted: a model's thinking{steps} and retries.")
        return "\n".join(lines)


def estimate_file(source: Source, judge: Spec, **options: Any) -> Estimate:
    """Estimate the model calls, tokens and cost that `score_file` would need.

    Rules run and the cache is read, but no model is called. The result prints as a summary, and
    its `as_json()` has the figures.

    Args:
        source: A file, a folder, a pattern, `-` for standard input, or a list of those.
        judge: The judge: anything that `load` takes.
        **options: `columns`, `trust_inline` and `encoding`, as in `score_file`.

    >>> print(estimate_file("rollouts.jsonl", "judge.yaml"))  # doctest: +SKIP
    """
    judge = load(judge)
    estimate, units = Estimate(), read_units(source, judge, **options)
    with calling(tally=estimate.tally):
        run_sync(score_in_order(rewrite(judge, _with_open_gate), units, estimate.add))
    return estimate


def _awaits_a_model(score: Score) -> bool:
    inner = (*score.turns, *score.parts.values())
    return score.status == "failed" or any(map(_awaits_a_model, inner))


def _with_open_gate(judge: Settings) -> Settings:
    if not isinstance(judge, Gate):
        return judge
    return judge.model_copy(update={"condition": _AssumedToPass(judge=judge.condition)})


class _AssumedToPass(Wrapper):
    """A gate's condition that passes wherever a model has yet to say, so that `then` is counted."""

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        return [_passed(score) for score in await self.judge.score_many(rollouts)]


def _passed(score: Score) -> Score:
    turns = [_passed(turn) for turn in score.turns]
    if score.status == "failed":
        return Score(value=1, turns=turns, parts={"unknown": score})
    return score.model_copy(update={"turns": turns})
