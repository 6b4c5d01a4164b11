"""What Prometheus reads. Every label comes from the server, and none from a client."""

from collections import Counter as Tally
from collections.abc import Sequence

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from ..judge import Score
from ..judge.score import total_usage
from .capacity import Capacity

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_REWARDS = tuple(tenth / 10 for tenth in range(11))


class Metrics:
    def __init__(self, capacity: Capacity) -> None:
        self._registry = CollectorRegistry()
        own = {"namespace": "fairturn", "registry": self._registry}
        ProcessCollector(registry=self._registry)
        Gauge("pending_rows", "Rows in flight.", **own).set_function(lambda: capacity.used.rows)
        self._requests = Counter("requests", "Scoring requests.", ["route", "code"], **own)
        self._latency = Histogram(
            "request_seconds", "Time to score a request.", ["route"], buckets=_SECONDS, **own
        )
        self._scores = Counter("scores", "Scores given.", ["judge", "status"], **own)
        self._rewards = Histogram(
            "reward", "Outcomes, with undecided as 0.", ["judge"], buckets=_REWARDS, **own
        )
        self._calls = Counter("model_calls", "Calls to models.", ["judge"], **own)
        self._hits = Counter("cache_hits", "Verdicts from the cache.", ["judge"], **own)
        self._tokens = Counter("tokens", "Models' tokens.", ["judge", "kind"], **own)
        self._cost = Counter("cost_dollars", "Cost, where the price is known.", ["judge"], **own)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        if status == 200:  # Quick refusals would make an overloaded server look fast.
            self._latency.labels(route).observe(seconds)

    def scored(self, judge: str, scores: Sequence[Score]) -> None:
        for status, count in Tally(score.status for score in scores).items():
            self._scores.labels(judge, status).inc(count)
        rewards, usage = self._rewards.labels(judge), total_usage(scores)
        for score in scores:
            if score.credit is not None:
                rewards.observe(score.credit)
        self._calls.labels(judge).inc(usage.calls)
        self._hits.labels(judge).inc(usage.cache_hits)
        self._tokens.labels(judge, "input").inc(usage.input_tokens)
        self._tokens.labels(judge, "output").inc(usage.output_tokens)
        self._cost.labels(judge).inc(sum(score.usage.cost or 0 for score in scores))

    def text(self) -> bytes:
        return generate_latest(self._registry)
