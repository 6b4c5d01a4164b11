"""A trained reward model against sentence-transformers' `CrossEncoder`, on the same weights.

python -m fairturn.calibration.speed FOLDER GOLD

It scores the test part of GOLD, a file of labelled answers.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

from ..benchmarks import read_gold
from ..benchmarks.gold.split import select
from ..parsers import Rollout
from .model.encoding import as_pair
from .model.reward_model import RewardModel
from .model.texts import texts_of

_ROUNDS = 3
_PEER = "`CrossEncoder.predict`"


def main() -> None:
    from sentence_transformers import CrossEncoder
    from torch.nn import Sigmoid

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("gold", metavar="GOLD")
    args = parser.parse_args()
    cases = select(read_gold(args.gold), "test").cases
    rollouts, labels = [c.rollouts[0] for c in cases], [bool(c.labels[0]) for c in cases]
    judge = RewardModel(model=args.folder, device="cpu")
    peer = CrossEncoder(
        args.folder, max_length=judge.max_length, device="cpu", activation_fn=Sigmoid()
    )
    pairs = [as_pair(texts_of(rollout, judge.use_reference)) for rollout in rollouts]

    runs: dict[str, Callable[[], list[float]]] = {_PEER: lambda: peer.predict(pairs).tolist()}
    for dtype in ("float32", "int8"):
        own = judge.model_copy(update={"dtype": dtype})
        own.run(rollouts[:1])  # Loading is not timed.
        runs[f"`reward_model`, `{dtype}`"] = partial(_values, own, rollouts)
    peer.predict(pairs[:1])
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


def _values(judge: RewardModel, rollouts: Sequence[Rollout]) -> list[float]:
    return [score.credit or 0.0 for score in judge.run(rollouts)]


if __name__ == "__main__":
    main()
