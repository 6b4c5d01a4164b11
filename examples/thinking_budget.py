"""Train a tiny model to fit its thinking to the allowance in its prompt.

    python examples/thinking_budget.py

The task is to add up to eight digits, modulo 4. The model cannot do that at a glance, so it thinks:
it writes the running sum, one token for each digit. It first imitates worked examples that ignore
the allowance, and then learns from rewards alone.
"""

import argparse
import copy

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from fairturn.judge import Judge, load
from fairturn.parsers import Rollout, read_rollout
from fairturn.training import turn_advantages

BASE, MOST_DIGITS = 4, 8
ALLOWANCES = (0, 2, 4, 6, 8)
# The tokens: the digits, `</think>`, a blank, and then each allowance.
CLOSE, BLANK, ALLOWED = BASE, BASE + 1, BASE + 2
PROMPT, REPLY = MOST_DIGITS + 1, MOST_DIGITS + 2
QUESTIONS, GROUP = 32, 4
ENTROPY_BONUS = 0.03

# With no floor, a right answer that thinks for too long ties with a wrong one.
BUDGET = {"type": "budget", "count": "thinking", "column": "allowance", "floor": 0}
JUDGES = {
    "answer": load("answer"),
    "answer, then budget": load({"type": "gate", "if": "answer", "then": BUDGET}),
}


class Policy(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.words = nn.Embedding(ALLOWED + MOST_DIGITS + 1, width)
        self.places = nn.Embedding(PROMPT + REPLY, width)
        self.layer = nn.TransformerEncoderLayer(width, 4, 4 * width, dropout=0, batch_first=True)
        self.head = nn.Linear(width, CLOSE + 1)

    def forward(self, tokens: Tensor) -> Tensor:
        """The logits for each token of the reply so far, and for the next."""
        length = tokens.shape[1]
        causal = nn.Transformer.generate_square_subsequent_mask(length)
        hidden = self.words(tokens) + self.places.weight[:length]
        # Every position sees the allowance, which spares so small a model the search for it.
        hidden = hidden + self.words(tokens[:, PROMPT - 1 : PROMPT])
        return self.head(self.layer(hidden, causal, is_causal=True)[:, PROMPT - 1 :])


def draw_prompts(count: int, allowances: tuple[int, ...] = ALLOWANCES) -> Tensor:
    """Each row is the digits, filled up with blanks, and then the allowance."""
    digits = torch.randint(BASE, (count, MOST_DIGITS))
    digits[torch.arange(MOST_DIGITS) > torch.randint(MOST_DIGITS, (count, 1))] = BLANK
    allowed = torch.tensor(allowances)[torch.randint(len(allowances), (count, 1))]
    return torch.cat([digits, ALLOWED + allowed], 1)


def worked_example(prompt: list[int]) -> list[int]:
    """Half of these stop thinking at a random point, so that stopping early can be explored."""
    digits = [token for token in prompt if token < BASE]
    sums = [sum(digits[: n + 1]) % BASE for n in range(len(digits))]
    kept = int(torch.randint(2 * len(digits), ()))
    return [*sums[:kept], CLOSE, sums[-1], *[BLANK] * REPLY][:REPLY]


def learn(
    policy: Policy, optimiser: torch.optim.Adam, tokens: Tensor, weights: Tensor, bonus: float = 0
) -> None:
    """Make each row's reply more likely in proportion to its weight. `bonus` pays for variety."""
    replies = tokens[:, PROMPT:]
    choices = Categorical(logits=policy(tokens[:, :-1]))
    gain = weights[:, None] * choices.log_prob(replies.clamp(max=CLOSE)) + bonus * choices.entropy()
    optimiser.zero_grad()
    (-gain[replies != BLANK].mean()).backward()
    optimiser.step()


def imitate(steps: int) -> Policy:
    policy = Policy()
    optimiser = torch.optim.Adam(policy.parameters(), lr=5e-3)
    for _ in range(steps):
        prompts = draw_prompts(64)
        replies = torch.tensor(list(map(worked_example, prompts.tolist())))
        learn(policy, optimiser, torch.cat([prompts, replies], 1), torch.ones(len(prompts)))
    return policy


@torch.no_grad()
def sample(policy: Policy, tokens: Tensor) -> Tensor:
    """A reply ends with the token after `</think>`, which is the answer."""
    for _ in range(REPLY):
        token = Categorical(logits=policy(tokens)[:, -1]).sample()
        token[(tokens[:, :-1] == CLOSE).any(1)] = BLANK
        tokens = torch.cat([tokens, token[:, None]], 1)
    return tokens


def as_rollout(row: list[int]) -> Rollout:
    digits, allowance = [token for token in row[:PROMPT] if token < BASE], row[PROMPT - 1] - ALLOWED
    reply = [token for token in row[PROMPT:] if token != BLANK]
    thought = reply.index(CLOSE) if CLOSE in reply else len(reply)
    return read_rollout(
        f"Add {digits} modulo {BASE}. Think for at most {allowance} tokens.",
        " ".join("</think>" if token == CLOSE else str(token) for token in reply),
        reference=str(sum(digits) % BASE),
        starts_in_thinking=True,
        tokens=len(reply),
        meta={"allowance": allowance, "thinking_tokens": thought},
    )


def reinforce(start: Policy, judge: Judge, steps: int) -> Policy:
    policy = copy.deepcopy(start)
    optimiser = torch.optim.Adam(policy.parameters())
    for step in range(steps):
        left = 1 - step / steps
        optimiser.param_groups[0]["lr"] = 3e-3 * left
        tokens = sample(policy, draw_prompts(QUESTIONS).repeat_interleave(GROUP, 0))
        scores = judge.run(list(map(as_rollout, tokens.tolist())))
        advantages = [
            advantage
            for first in range(0, len(scores), GROUP)
            for [advantage] in turn_advantages(scores[first : first + GROUP], scale=False)
        ]
        learn(policy, optimiser, tokens, torch.tensor(advantages), ENTROPY_BONUS * left)
    return policy


def measure(policy: Policy, allowance: int, questions: int = 500) -> list[float]:
    """The mean length of the thinking, the share within the allowance, and the accuracy."""
    rollouts = list(map(as_rollout, sample(policy, draw_prompts(questions, (allowance,))).tolist()))
    thought = torch.tensor([float(rollout.meta["thinking_tokens"]) for rollout in rollouts])
    right = torch.tensor([score.credit for score in JUDGES["answer"].run(rollouts)])
    return [float(values.float().mean()) for values in (thought, thought <= allowance, right)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imitation-steps", type=int, default=800)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    args = parser.parse_args()
    torch.set_num_threads(1)
    results: dict[str, list[list[list[float]]]] = {name: [] for name in JUDGES}
    for seed in args.seeds:
        torch.manual_seed(seed)
        start = imitate(args.imitation_steps)
        for name, judge in JUDGES.items():
            policy = reinforce(start, judge, args.steps)
            results[name].append([measure(policy, allowance) for allowance in ALLOWANCES])
    print("| Judge | Allowance | Thinking tokens | Within the allowance | Right |")
    print("|---|--:|--:|--:|--:|")
    for name, runs in results.items():
        for allowance, by_seed in zip(ALLOWANCES, torch.tensor(runs).unbind(1), strict=True):
            cells = map(summary, by_seed.T, (".1f", ".0%", ".0%"))
            print(f"| {name} | {allowance} | {' | '.join(cells)} |")


def summary(values: Tensor, style: str) -> str:
    mean, low, high = (format(v, style) for v in (values.mean(), values.min(), values.max()))
    return mean if low == high else f"{mean} ({low} to {high})"


if __name__ == "__main__":
    main()
