"""Train a tiny search agent under four rewards, and plot what each one teaches.

    python examples/search_agent.py --out search_agent.svg

The question names a town, and asks where its road leads. The map is drawn anew for each question,
so the answer can come only from looking the town up. A turn is one token: a search or an answer.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from fairturn.judge import Judge, Score, load
from fairturn.parsers import Rollout, read_rollout
from fairturn.training import token_advantages, turn_advantages

TOWNS = "Ashby Brill Corfe Deal Eype Frome Goole Hythe Ince Jarrow Kelso Looe".split()
PORTS = "Malin Nairn Oban Poole Quay Rye Sark Tain Uig Voe Wick Yell".split()
# The tokens: search for each town, answer with each port, and then each as a word of the context.
SEARCHES, ACTIONS = len(TOWNS), len(TOWNS) + len(PORTS)
MOST_TURNS = 4
QUESTIONS, GROUP = 8, 8


def pay_per_call(rollout: Rollout) -> Score:
    """The reward that breeds dummy searches: each call is paid, whatever it finds."""
    return Score.skipped(
        turns=[Score(value=1) if t.calls else Score.skipped() for t in rollout.turns]
    )


def judge_with(turn_judge: str | dict) -> Judge:
    return load({"type": "weighted", "parts": {"correct": "answer", "search": turn_judge}})


USEFUL = judge_with("retrieval")
PAID = judge_with({"type": "function", "call": pay_per_call, "turns": True})
REWARDS = {
    "pay per call": (PAID, {"method": "merged", "turn_weight": 0.25}),
    "outcome": (USEFUL, {"method": "outcome"}),
    "merged": (USEFUL, {"method": "merged"}),
    "MT-GRPO": (USEFUL, {"method": "mt_grpo"}),
}


class Policy(nn.Module):
    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.words = nn.Embedding(2 * ACTIONS, width)
        self.places = nn.Embedding(2 * MOST_TURNS, width)
        self.layer = nn.TransformerEncoderLayer(width, 2, 2 * width, dropout=0, batch_first=True)
        self.head = nn.Linear(width, ACTIONS)

    def forward(self, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        causal = nn.Transformer.generate_square_subsequent_mask(length)
        hidden = self.words(tokens) + self.places.weight[:length]
        return self.head(self.layer(hidden, causal, is_causal=True))


@torch.no_grad()
def sample(policy: Policy, towns: Tensor, maps: Tensor) -> Tensor:
    """Each row is the question, then an action and its result in turn."""
    tokens = (ACTIONS + towns)[:, None]
    for _ in range(MOST_TURNS):
        action = torch.distributions.Categorical(logits=policy(tokens)[:, -1]).sample()
        port = maps.gather(1, action.clamp(max=SEARCHES - 1)[:, None])
        tokens = torch.cat([tokens, action[:, None], ACTIONS + SEARCHES + port], 1)
    return tokens[:, :-1]


def as_rollout(row: list[int], roads: list[int]) -> tuple[Rollout, list[int]]:
    """The row as the chat messages that a real agent would have, and its mask of policy tokens."""
    town, messages = row[0] - ACTIONS, []
    for action in row[1::2]:
        if action >= SEARCHES:
            messages.append(
                {"role": "assistant", "content": f"<answer>{PORTS[action - SEARCHES]}</answer>"}
            )
            break
        call = {"function": {"name": "search", "arguments": {"query": TOWNS[action]}}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "content": f"The road leads to {PORTS[roads[action]]}."})
    question = f"Where does the road from {TOWNS[town]} lead?"
    rollout = read_rollout(question, messages, reference=PORTS[roads[town]])
    turns = len(rollout.turns)
    return rollout, [1, 0] * turns + [0, 0] * (MOST_TURNS - turns)


def measure(rollouts: Sequence[Rollout], scores: list[Score]) -> tuple[float, float]:
    """Answer accuracy, and the share of searches that are not the first for the asked town."""
    searches = useful = 0
    for rollout in rollouts:
        queries = [call.arguments["query"] for turn in rollout.turns for call in turn.calls]
        searches += len(queries)
        useful += any(query in rollout.question for query in queries)
    return sum(score.credit for score in scores) / len(scores), 1 - useful / max(searches, 1)


def train(reward: str, seed: int, steps: int) -> list[tuple[float, float]]:
    torch.manual_seed(seed)
    draw = random.Random(seed)
    judge, options = REWARDS[reward]
    policy = Policy()
    optimiser = torch.optim.Adam(policy.parameters(), lr=3e-3)
    history = []
    for _ in range(steps):
        towns = torch.randint(SEARCHES, (QUESTIONS,)).repeat_interleave(GROUP)
        maps = torch.tensor([draw.sample(range(len(PORTS)), SEARCHES) for _ in range(QUESTIONS)])
        maps = maps.repeat_interleave(GROUP, 0)
        tokens = sample(policy, towns, maps)
        rollouts, masks = zip(*map(as_rollout, tokens.tolist(), maps.tolist()), strict=True)

        scores = judge.run(rollouts)
        by_turn = [
            advantages
            for start in range(0, len(scores), GROUP)
            for advantages in turn_advantages(scores[start : start + GROUP], **options)
        ]
        advantages = torch.tensor(list(map(token_advantages, by_turn, masks)))[:, ::2]

        choices = torch.distributions.Categorical(logits=policy(tokens)[:, ::2])
        acted = torch.tensor(masks)[:, ::2]
        gain = advantages * choices.log_prob(tokens[:, 1::2]) + 0.05 * choices.entropy() * acted
        optimiser.zero_grad()
        (-gain.sum() / acted.sum()).backward()
        optimiser.step()
        history.append(measure(rollouts, scores))
    return history


def plot(results: dict[str, Tensor], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    for reward, runs in results.items():
        smooth = runs.unfold(1, 10, 10).mean(-1)
        steps = torch.arange(1, smooth.shape[1] + 1) * 10
        for panel, values in zip(panels, smooth.unbind(2), strict=True):
            panel.plot(steps, values.mean(0), label=reward)
            panel.fill_between(steps, values.amin(0), values.amax(0), alpha=0.15)
    for panel, title in zip(panels, ("Answer accuracy", "Share of useless searches"), strict=True):
        panel.set(title=title, xlabel="Step", ylim=(-0.02, 1.02))
    panels[0].legend(frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--out", type=Path, help="where to save the plot; it needs matplotlib")
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Reward | Steps to 80% accuracy, by seed | Final accuracy | Useless searches |")
    print("|---|---|--:|--:|")
    results = {}
    for reward in REWARDS:
        results[reward] = runs = torch.tensor(
            [train(reward, seed, args.steps) for seed in args.seeds]
        )
        reached = runs[:, :, 0].unfold(1, 10, 1).mean(-1) >= 0.8
        steps = [str(int(run.int().argmax()) + 10) if run.any() else "never" for run in reached]
        accuracy, useless = runs[:, -20:].mean((0, 1))
        print(f"| {reward} | {', '.join(steps)} | {accuracy:.0%} | {useless:.0%} |", flush=True)
    if args.out:
        plot(results, args.out)


if __name__ == "__main__":
    main()
