"""Train a tiny agent on a search of several hops, under each method of credit and three judges.

    python examples/search_hops.py --out search_hops.svg

The question names a town. Looking it up tells where its road leads: to another town, or after two
to five hops to a port, which is the answer. A turn is one token, and there may be 15. Like a
language model, the agent starts out able to do the task badly: it has imitated a careless teacher.
"""

import argparse
import copy
import random
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from zlib import crc32

import torch
from torch import Tensor, nn

from fairturn.judge import Judge, Score, load
from fairturn.parsers import Rollout, read_rollout
from fairturn.training import turn_advantages

TOWNS = "Ashby Brill Corfe Deal Eype Frome Goole Hythe Ince Jarrow Kelso Looe".split()
PORTS = "Malin Nairn Oban Poole Quay Rye Sark Tain Uig Voe Wick Yell".split()
# An action looks up a town or answers with a port. What comes back is a place, or nothing.
PLACES = TOWNS + PORTS
NOTHING = START = len(PLACES)
MOST_TURNS = 15
QUESTIONS, GROUP = 8, 8
METHODS = ("outcome", "mt_grpo", "progress", "gigpo")
WRONG_VERDICTS = 0.2
OPTIMISERS = {"sgd": partial(torch.optim.SGD, lr=0.3), "adam": partial(torch.optim.Adam, lr=3e-3)}

Road = list[int]
"""The towns on the way, and then the port."""


def draw_road(draw: random.Random) -> Road:
    return [*draw.sample(range(len(TOWNS)), draw.randint(2, 5)), draw.randrange(len(TOWNS), START)]


def useful_calls(rollout: Rollout) -> list[bool]:
    """For each call, whether it found a road."""
    return ["leads" in turn.results[0].text for turn in rollout.turns if turn.calls]


def verdicts(rollout: Rollout, values: Sequence[bool]) -> Score:
    answers = [Score.skipped()] * (len(rollout.turns) - len(values))
    return Score.skipped(turns=[*(Score(value=value) for value in values), *answers])


def exact(rollout: Rollout) -> Score:
    return verdicts(rollout, useful_calls(rollout))


def noisy(rollout: Rollout) -> Score:
    draw = random.Random(crc32(rollout.id.encode()))
    return verdicts(rollout, [x != (draw.random() < WRONG_VERDICTS) for x in useful_calls(rollout)])


def judge_with(turn_judge: dict | Callable) -> Judge:
    if callable(turn_judge):
        turn_judge = {"type": "function", "call": turn_judge, "turns": True}
    return load({"type": "weighted", "parts": {"correct": "answer", "search": turn_judge}})


SEARCH = {"name": "search", "parameters": {"properties": {"query": {"type": "string"}}}}
JUDGES = {
    "exact": judge_with(exact),
    "noisy": judge_with(noisy),
    "any sound call": judge_with({"type": "tool_calls", "tools": [SEARCH]}),
}


class Policy(nn.Module):
    """Reads its last action and what came back, and remembers the rest."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.did = nn.Embedding(START + 1, width)
        self.saw = nn.Embedding(NOTHING + 1, width)
        self.memory = nn.GRU(width, width, batch_first=True)
        self.head = nn.Linear(width, len(PLACES))

    def forward(self, inputs: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        hidden, state = self.memory(self.did(inputs[..., 0]) + self.saw(inputs[..., 1]), state)
        return self.head(hidden), state


def play(roads: list[Road], act: Callable[[Tensor, list[int]], list[int]]) -> tuple[Tensor, ...]:
    """Each turn's input and action, and whether it was played. `act` is told the right ones."""
    reached, playing = [0] * len(roads), [True] * len(roads)
    inputs, turns = [[START, road[0]] for road in roads], []
    for _ in range(MOST_TURNS + 1):  # The last holds only the last call's result.
        right = [road[at] for road, at in zip(roads, reached, strict=True)]
        actions = act(torch.tensor(inputs), right)
        turns.append((inputs, actions, playing))
        playing = [on and action < len(TOWNS) for on, action in zip(playing, actions, strict=True)]
        inputs = [[action, NOTHING] for action in actions]
        for row, road in enumerate(roads):
            if playing[row] and actions[row] == right[row]:
                reached[row] += 1
                inputs[row][1] = road[reached[row]]
    inputs, actions, played = (torch.tensor(p).transpose(0, 1) for p in zip(*turns, strict=True))
    return inputs, actions[:, :-1], played[:, :-1]


@cache
def imitator(seed: int) -> Policy:
    """Its teacher takes the right step in 3 turns of 20, guesses a port in 1, and else any town."""
    torch.manual_seed(seed)
    draw, policy = random.Random(seed), Policy()

    def teacher(_: Tensor, right: list[int]) -> list[int]:
        towns, ports = range(len(TOWNS)), range(len(TOWNS), START)
        return [draw.choice(draw.choices([[x], towns, ports], [3, 16, 1])[0]) for x in right]

    optimiser = torch.optim.Adam(policy.parameters(), lr=1e-2)
    for _ in range(400):
        inputs, actions, played = play([draw_road(draw) for _ in range(128)], teacher)
        optimiser.zero_grad()
        nn.functional.cross_entropy(policy(inputs[:, :-1])[0][played], actions[played]).backward()
        optimiser.step()
    return policy


@torch.no_grad()
def sample(policy: Policy, roads: list[Road]) -> tuple[Tensor, ...]:
    state = None

    def act(inputs: Tensor, _: list[int]) -> list[int]:
        nonlocal state
        logits, state = policy(inputs[:, None], state)
        return logits[:, 0].softmax(-1).multinomial(1)[:, 0].tolist()

    return play(roads, act)


def as_rollout(road: Road, inputs: list[list[int]], turns: int, name: str) -> Rollout:
    """The row as the chat messages that a real agent would have."""
    messages = []
    for action, seen in inputs[1 : turns + 1]:
        if action >= len(TOWNS):
            messages.append({"role": "assistant", "content": f"<answer>{PLACES[action]}</answer>"})
            break
        call = {"function": {"name": "search", "arguments": {"query": PLACES[action]}}}
        result = "Nothing new." if seen == NOTHING else f"The road leads to {PLACES[seen]}."
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "content": result})
    question = f"At which port does the road from {PLACES[road[0]]} end?"
    return read_rollout(question, messages, reference=PLACES[road[-1]], id=name)


def train(
    judge: str, method: str, seed: int, steps: int, optimiser_name: str = "sgd"
) -> list[tuple[float, ...]]:
    """For each step: accuracy, and the wasted turns and all the turns of a rollout."""
    policy = copy.deepcopy(imitator(seed))
    torch.manual_seed(seed)
    draw = random.Random(f"questions {seed}")
    optimiser = OPTIMISERS[optimiser_name](policy.parameters())
    history = []
    for step in range(steps):
        roads = [road for _ in range(QUESTIONS) for road in [draw_road(draw)] * GROUP]
        inputs, actions, played = sample(policy, roads)
        rows = enumerate(zip(roads, inputs.tolist(), played.sum(1).tolist(), strict=True))
        rollouts = [as_rollout(*row, name=f"{seed} {step} {index}") for index, row in rows]

        scores = JUDGES[judge].run(rollouts)
        groups = [slice(start, start + GROUP) for start in range(0, len(scores), GROUP)]
        advantages = [
            advantage
            for rows in groups
            for turns in turn_advantages(scores[rows], method=method, rollouts=rollouts[rows])
            for advantage in turns
        ]

        choices = torch.distributions.Categorical(logits=policy(inputs[:, :-1])[0][played])
        optimiser.zero_grad()
        (-torch.tensor(advantages) * choices.log_prob(actions[played])).mean().backward()
        optimiser.step()
        wasted = sum(useful_calls(rollout).count(False) for rollout in rollouts)
        right = sum(score.credit for score in scores)
        history.append(tuple(total / len(scores) for total in (right, wasted, len(advantages))))
    return history


def plot(results: dict[tuple[str, str], Tensor], path: Path) -> None:
    import matplotlib.pyplot as plt

    judges = list(dict.fromkeys(judge for judge, _ in results))
    figure, panels = plt.subplots(
        2, len(judges), figsize=(10, 5), layout="constrained", sharey="row", squeeze=False
    )
    for (judge, method), runs in results.items():
        smooth = runs.unfold(1, 5, 5).mean(-1)
        steps, column = torch.arange(1, smooth.shape[1] + 1) * 5, panels[:, judges.index(judge)]
        for panel, values in zip(column, smooth.unbind(2), strict=False):
            panel.plot(steps, values.mean(0), label=method)
            panel.fill_between(steps, values.amin(0), values.amax(0), alpha=0.15)
        column[0].set_title(f"Judge: {judge}")
        column[1].set_xlabel("Step")
    panels[0, 0].set_ylabel("Answer accuracy")
    panels[1, 0].set_ylabel("Wasted turns of a rollout")
    panels[0, 0].legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--optimiser", choices=OPTIMISERS, default="sgd")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--out", type=Path, help="where to save the plot; it needs matplotlib")
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Judge | Method | Steps to 90%, by seed | Final accuracy | Turns | Wasted turns |")
    print("|---|---|---|--:|--:|--:|")
    results = {}
    for judge in JUDGES:
        for method in METHODS:
            runs = results.get(("exact", method)) if method == "outcome" else None
            if runs is None:  # The outcome is the same under every judge.
                each = [train(judge, method, s, args.steps, args.optimiser) for s in args.seeds]
                runs = torch.tensor(each)
            results[judge, method] = runs
            reached = runs[:, :, 0].unfold(1, 10, 1).mean(-1) >= 0.9
            steps = [str(int(run.int().argmax()) + 10) if run.any() else "never" for run in reached]
            accuracy, wasted, turns = runs[:, -20:].mean((0, 1))
            figures = f"{', '.join(steps)} | {accuracy:.0%} | {turns:.2f} | {wasted:.2f}"
            print(f"| {judge} | `{method}` | {figures} |", flush=True)
    if args.out:
        plot(results, args.out)


if __name__ == "__main__":
    main()
