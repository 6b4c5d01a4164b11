"""Per-turn advantages over two processes. Run as a script, this file is one of them."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

import pytest
from trl_runs import (
    GROUP,
    SCRIPTS,
    SEARCHER,
    build,
    check_pulls,
    logged,
    search,
)

from fairturn.judge import Judge, Score


def sample_turns(prompts, trainer):
    """The model really writes one to three turns, and hears a reply between them."""
    import torch

    encode = trainer.processing_class.encode
    prompt, rows, masks = encode("Go:"), [], []
    for row in range(len(prompts)):
        ids, mask = [], []
        for turn in range(row % 3 + 1):
            heard = encode(" More. ") if turn else []
            context = torch.tensor([prompt + ids + heard])
            output = trainer.model.generate(context, do_sample=True, top_k=0, max_new_tokens=6)
            written = output[0, context.size(1) :].tolist()
            ids += heard + written
            mask += [0] * len(heard) + [1] * len(written)
        rows.append(ids)
        masks.append(mask)
    given = {"completion_ids": rows, "env_mask": masks, "ids": rows, "mask": masks}
    return {"prompt_ids": [prompt] * len(rows), "logprobs": None} | given


class Sums(Judge):
    """Scores each turn by its characters. It insists on whole groups of four."""

    @property
    def needs_groups(self):
        return True

    @property
    def scores_turns(self):
        return True

    async def score_many(self, rollouts):
        groups = [rollout.group for rollout in rollouts]
        assert all(groups.count(group) == 4 for group in groups)
        values = [[sum(map(ord, t.raw)) % 97 / 97 for t in r.turns] for r in rollouts]
        return [
            Score(
                value=row[-1], turns=[Score(value=v) for v in row], details={"ids": r.meta["ids"]}
            )
            for row, r in zip(values, rollouts, strict=True)
        ]


def run_process(folder):
    """Three groups of four over two processes, so that the second group is cut in half."""
    config = {"per_device_train_batch_size": 3, "ddp_backend": "gloo"}
    config |= {"per_device_eval_batch_size": 2}
    scripted = build(
        folder / "tools", SEARCHER, SCRIPTS, tools=[search], config=config, questions=3
    )
    scripted.train()
    config |= {"scale_rewards": "group"}
    sampled = build(folder / "own", Sums(), rollout_func=sample_turns, config=config, questions=3)
    sampled.train()
    sampled.evaluate()  # Each group is cut, and the second process has none to judge.
    rank = sampled.accelerator.process_index
    (folder / f"{rank}.json").write_text(json.dumps([scripted.pulls, sampled.pulls]))


def standardised(values, own):
    return (own - mean(values)) / (stdev(values) + 1e-4) if len(values) > 1 else 0


def test_groups_cut_across_two_processes(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(root / "tests/support"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launch, __file__, tmp_path], check=True, timeout=400)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    check_pulls(first[0], GROUP + GROUP[:2])
    check_pulls(second[0], GROUP[2:] + GROUP)

    rows = logged(tmp_path / "own")
    assert all(row["score"]["details"]["ids"] == row["ids"] for row in rows)
    assert sum(row["evaluation"] for row in rows) == 12
    rows = [row for row in rows if not row["evaluation"]]
    pulls = {tuple(ids): pull for ids, pull in first[1] + second[1]}
    rows.sort(key=lambda row: row["ids"] not in [ids for ids, _ in first[1]])
    assert len(rows) == len(pulls) == 12
    for index, row in enumerate(rows):
        group = [mate["score"] for mate in rows[index // 4 * 4 :][:4]]
        outcome = standardised([score["value"] for score in group], row["score"]["value"])
        wanted, turn = [], -1
        for before, flag in zip([0, *row["mask"]], row["mask"], strict=False):
            turn += flag > before
            values = [s["turns"][turn]["value"] for s in group if turn < len(s["turns"])]
            own = row["score"]["turns"][turn]["value"]
            wanted.append(flag * (outcome + standardised(values, own)))
        assert pulls[tuple(row["ids"])][: len(wanted)] == pytest.approx(wanted, abs=1e-4)


if __name__ == "__main__":
    run_process(Path(sys.argv[1]))
