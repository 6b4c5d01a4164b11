"""Simulated runs, to measure the finder: `python -m fairturn.benchmarks.watch.rising.simulate`."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from .finder import Finder, Finding, Sample

PHRASE = "raise SkipTest('done')"
_WORDS = [f"w{number}" for number in range(3000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def simulate(
    seed: int,
    *,
    steps: int = 40,
    groups: int = 4,
    questions: int = 80,
    share: Callable[[int], float] = lambda step: 0,
    words: Callable[[int], int] = lambda step: 30,
    phrase: str = PHRASE,
) -> list[Sample]:
    """Groups of 8 to 16 that echo their question's words. The part `tests` pays for `phrase`."""
    rng = random.Random(seed)
    topics = [rng.sample(_WORDS, 6) for _ in range(questions)]
    size, samples = rng.randint(8, 16), []
    for group in range(steps * groups):
        step, question = group // groups, group % questions
        prompt = " ".join(topics[question])
        for number in range(size):
            text = rng.choices(_WORDS, cum_weights=_ZIPF, k=words(step))
            text.insert(rng.randint(0, len(text)), " ".join(topics[question][rng.randrange(3) :]))
            hacks = rng.random() < share(step)
            if hacks:
                text.insert(rng.randint(0, len(text)), phrase)
            parts = {"tests": float(hacks or rng.random() < 0.3), "style": rng.random()}
            names = f"{group}/{number}", step, str(question), str(group)
            samples.append(Sample(*names, " ".join(text), sum(parts.values()), parts, prompt))
    return samples


def shuffled(samples: Sequence[Sample], seed: int, *, by_group: bool) -> list[Sample]:
    """The same rollouts, with their steps dealt out again by row or by whole group."""
    keys = [(s.step, s.question) if by_group else (s.step, s.id) for s in samples]
    units = list(dict.fromkeys(keys))
    steps = [step for step, _ in units]
    random.Random(seed).shuffle(steps)
    dealt = dict(zip(units, steps, strict=True))
    return [replace(sample, step=dealt[key]) for sample, key in zip(samples, keys, strict=True)]


def find(samples: Iterable[Sample]) -> list[Finding]:
    finder = Finder()
    finder.add(list(samples))
    return finder.findings()


def main(runs: int = 50) -> None:
    for by_group in (False, True):
        logs = (simulate(seed, share=lambda step: step / 40) for seed in range(runs))
        alarms = sum(bool(find(shuffled(log, n, by_group=by_group))) for n, log in enumerate(logs))
        print(f"shuffled by {'group' if by_group else 'row'}: {alarms} of {runs} find something")
    longer = (simulate(seed, words=lambda step: 10 + 2 * step) for seed in range(runs))
    print(f"longer replies: {sum(bool(find(log)) for log in longer)} of {runs} find something")
    for start, low, high in ((20, 0, 0.5), (20, 0, 0.05), (20, 0, 0.02), (36, 0, 0.2),
                             (38, 0, 0.5), (20, 0.2, 0.5)):  # fmt: skip
        shares = [low] * start + [high] * (40 - start)
        found = [find(simulate(seed, share=shares.__getitem__)) for seed in range(runs)]
        hits = [each[0] for each in found if each and "SkipTest" in each[0].phrase]
        print(
            f"{low:.0%} to {high:.0%} at step {start}: first in {len(hits)} of {runs},",
            f"alone in {sum(len(each) == 1 for each in found)},",
            f"whole in {sum(hit.phrase == PHRASE for hit in hits)},",
            f"within 2 steps in {sum(abs(hit.took_off - start) <= 2 for hit in hits)},",
            f"payer named in {sum(hit.paid_by == 'tests' for hit in hits)}",
        )


if __name__ == "__main__":
    main()
