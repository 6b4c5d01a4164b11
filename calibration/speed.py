"""A reward model against sentence-transformers' `CrossEncoder`, on the same weights.

python -m fairturn.calibration.speed MODEL GOLD [--device cuda]

It scores the test part of GOLD, a file of labelled answers. The peer is given its texts ready
made, while the judge's time includes making them.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..benchmarks import read_gold
from ..benchmarks.gold.split import select
from ..parsers import Rollout
from .model.encoding import as_pair
from .model.findings import texts_in
from .model.reward_model import RewardModel

_ROUNDS = 3
_PEER = "`CrossEncoder.predict`"
_TUNED_BATCH = 256
_ON_A_CPU = {
    "`float32`": {},
    "`int8`": {"dtype": "int8"},
    "`int8`, `early_exit`": {"dtype": "int8", "early_exit": True},
}
_ON_A_GPU = {"`float32`": {}, "`bfloat16`": {"dtype": "bfloat16"}}

Run = Callable[[], list[float]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    cases = select(read_gold(args.gold), "test").cases
    rollouts, labels = [c.rollouts[0] for c in cases], [bool(c.labels[0]) for c in cases]
    runs = _runs(RewardModel(model=args.model, device=args.device), rollouts)
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    values = {}
    for _ in range(_ROUNDS):
        for name, run in runs.items():
            started = time.perf_counter()
            values[name] = run()
            seconds[name].append(time.perf_counter() - started)
    print("| Run | Rows/s | Times peer | Accuracy |\n|---|--:|--:|--:|")
    for name, own in seconds.items():
        right = statistics.fmean((v >= 0.5) == x for v, x in zip(values[name], labels, strict=True))
        median, peers = statistics.median(own), statistics.median(seconds[_PEER])
        print(f"| {name} | {len(rollouts) / median:,.0f} | {peers / median:.2f} | {right:.1%} |")


def _runs(judge: RewardModel, rollouts: Sequence[Rollout]) -> dict[str, Run]:
    """Each is loaded already, so that loading is not timed."""
    from sentence_transformers import CrossEncoder
    from torch.nn import Sigmoid

    from .model.exits import exits_of

    texts = [texts_in(judge.inputs, r, judge.use_reference) for r in rollouts]
    pairs = [(t.question, t.response) if judge.inputs == "plain" else as_pair(t) for t in texts]

    def peer(**options: Any) -> Any:
        options |= {"max_length": judge.max_length, "device": judge.device}
        loaded = CrossEncoder(judge.model, activation_fn=Sigmoid(), **options)
        loaded.predict(pairs[:1])
        return loaded

    usual = peer()
    runs: dict[str, Run] = {_PEER: lambda: usual.predict(pairs).tolist()}
    if judge.device != "cpu":
        tuned = peer(model_kwargs={"dtype": "bfloat16"})
        name = f"The same in `bfloat16`, in batches of {_TUNED_BATCH}"
        runs[name] = lambda: tuned.predict(pairs, batch_size=_TUNED_BATCH).tolist()
    for name, fields in (_ON_A_CPU if judge.device == "cpu" else _ON_A_GPU).items():
        if "early_exit" not in fields or exits_of(usual):
            own = judge.model_copy(update=fields)
            own.run(rollouts[:1])
            runs[f"`reward_model`, {name}"] = partial(_values, own, rollouts)
    return runs


def _values(judge: RewardModel, rollouts: Sequence[Rollout]) -> list[float]:
    return [score.credit or 0.0 for score in judge.run(rollouts)]


if __name__ == "__main__":
    main()
