"""Find what a run is teaching: phrases whose share of rollouts rises."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .sample import MAX_BYTES, Reservoir, Sample

__all__ = ["Finder", "Finding", "Sample"]

MAX_FINDINGS = 20
_EXAMPLES = 3
_LONGEST = 4  # Tokens in a phrase that is counted.


@dataclass(frozen=True)
class Finding:
    """`before` and `after` are shares of rollouts, before `took_off` and in the last third since
    (in all the steps since, if the phrase has faded).

    `p_value` allows for every phrase and cut that was tried. `advantage` is the mean reward with
    the phrase less that without it, in groups that have both.
    """

    phrase: str
    similar: tuple[str, ...]
    took_off: int
    before: float
    after: float
    shares: tuple[tuple[int, float], ...]
    p_value: float
    advantage: float | None
    paid_by: str | None
    examples: tuple[Sample, ...]


class Finder:
    """Takes a run's rollouts in any order, and keeps a sample of at most `max_bytes`."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._reservoir = Reservoir(max_bytes)

    def add(self, samples: Sequence[Sample]) -> None:
        for sample in samples:
            self._reservoir.add(sample)

    def findings(self) -> list[Finding]:
        """Greatest change in odds first; empty if nothing stands out."""
        visits = self._reservoir.visits()
        if not visits or visits[0].step == visits[-1].step:
            return []
        import numpy as np

        from .describe import Payment, by_step, novelty, take_off
        from .merge import merge
        from .run import Run
        from .search import Search
        from .wording import spread

        run = Run(visits)
        search = Search(run, run.index, run.visit_of, _LONGEST)
        ranked = []
        for merged in merge(run, search):
            shares = run.shares(merged.texts)
            cut = take_off(run, shares)
            recent = cut + 2 * (len(visits) - cut) // 3
            if shares[recent:].mean() < shares[cut:].mean() / 2:
                recent = cut  # It has faded, and its last share would hide that it rose.
            payment = Payment(run, merged.texts)
            late = merged.texts[run.visit_of[merged.texts] >= cut]
            exact = late[[merged.phrase in run.samples[text].text for text in late]]
            examples = spread(exact if len(exact) else late, _EXAMPLES)
            finding = Finding(
                phrase=merged.phrase,
                similar=merged.similar,
                took_off=visits[cut].step,
                before=float(np.average(shares[:cut], weights=run.sizes[:cut])),
                after=float(np.average(shares[recent:], weights=run.sizes[recent:])),
                shares=by_step(run, shares),
                p_value=search.tests * math.exp(-merged.surprise),
                advantage=payment.advantage,
                paid_by=payment.part(),
                examples=tuple(run.samples[text] for text in examples),
            )
            ranked.append((novelty(shares, cut), finding))
        ranked.sort(key=lambda pair: -pair[0])
        return [finding for _, finding in ranked[:MAX_FINDINGS]]
