"""What a trainer's dashboard shows about one call's scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from ..judge import Score
from ..judge.score import total_usage


def summarise(scores: Sequence[Score], name: str) -> dict[str, float]:
    """Means and rates for the judge and each part, by path, and what the call cost."""
    by_path: dict[str, list[Score]] = defaultdict(list)
    for score in scores:
        for path, found in _walk(score, name):
            by_path[path].append(found)
    metrics: dict[str, float] = {}
    for path, found in by_path.items():
        if credits := [score.credit for score in found if score.credit is not None]:
            metrics[f"{path}/mean"] = fmean(credits)
        for status in ("undecided", "failed"):
            metrics[f"{path}/{status}"] = fmean(score.status == status for score in found)
    usage = total_usage(scores)
    if usage.calls or usage.cache_hits:
        metrics |= {f"{name}/calls": usage.calls, f"{name}/cache_hits": usage.cache_hits}
        if usage.cost is not None:
            metrics[f"{name}/cost"] = usage.cost
    return metrics


def _walk(score: Score, path: str) -> Iterator[tuple[str, Score]]:
    yield path, score
    for turn in score.turns:
        if turn.status != "skipped":
            yield f"{path}/turns", turn
    for name, part in score.parts.items():
        yield from _walk(part, f"{path}/{name}")
