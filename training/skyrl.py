"""A judge's rewards in SkyRL, in place of the environment's: `Outcome` or `TurnCredit`.

Both wrap the generator. An environment cannot do this work: a rollout that runs out of length
never reaches `done`, so the environment learns that it has ended only when its rewards are fixed.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

from ..judge import Score, SpecError
from ..judge.groups import group_indices
from ..judge.spec import Spec
from ..parsers import DataError, Rollout
from .adapter import Adapter, Rewarded
from .batch import Row
from .log_rows import places_in
from .policy import Policy
from .token_rows import Sampled, as_text
from .turn_credit import marked_advantages, read_settings
from .verl_marks import Marked, extras_for, read_marks, room_for, write_marks

__all__ = ["Outcome", "TurnCredit"]

_ESTIMATOR = "fairturn"
_FILLER = re.compile(r"pad\d+")
"""The group of a row that SkyRL copied to fill the batch."""

Output = dict[str, Any]
"""SkyRL's `GeneratorOutput`, with a list for each field."""


class _Judged(NamedTuple):
    rows: list[Row]
    rollouts: list[Rollout]
    scores: list[Score]
    extras: dict[str, Any]


class _Rewards:
    """Judges a generator's batch. A subclass says what the scores become."""

    _adapter: Adapter

    def wrap(self, generator: Any, cfg: Any, tokenizer: Any) -> Any:
        """Wrap a generator so that it gives the judge's rewards. Return it from `get_generator`.

        Args:
            generator: SkyRL's own generator.
            cfg: The training config. `step_wise_trajectories` and `zero_reward_on_non_stop` are
                refused.
            tokenizer: The policy's tokenizer.
        """
        self._check(cfg)
        return _JudgedGenerator(generator, self, self._adapter.policy(tokenizer))

    def _check(self, cfg: Any) -> None:
        if cfg.generator.step_wise_trajectories:
            raise SpecError("a judge needs whole rollouts: unset generator.step_wise_trajectories")
        if cfg.generator.zero_reward_on_non_stop:
            raise SpecError(
                "the judge's rewards would overrule generator.zero_reward_on_non_stop: unset it, "
                "as the judge is told which rollouts were cut off"
            )

    async def rescore(self, batch: Mapping[str, Any], output: Output, policy: Policy) -> None:
        ids = batch.get("trajectory_ids")
        groups = [one.instance_id for one in ids] if ids else list(map(repr, batch["prompts"]))
        extras = batch.get("env_extras") or [{}] * len(groups)
        rows = [_row(own, output, index, policy) for index, own in enumerate(extras)]
        rollouts = [
            replace(rollout, group=str(group))
            for rollout, group in zip(self._adapter.rollouts(rows), groups, strict=True)
        ]
        scores = await self._adapter.scores_of(rollouts)
        for index, reason in enumerate(output.get("stop_reasons") or ()):
            if reason == "abort":
                scores[index] = _aborted(scores[index])
        about = batch.get("batch_metadata")
        if phase := getattr(about, "training_phase", None):
            rows = [row | {"log_evaluation": phase == "eval"} for row in rows]
        state = {"trainer_state": about}
        output["rewards"] = self._rewards(_Judged(rows, rollouts, scores, state), output, policy)
        flags = [Rewarded(0.0, score).flags for score in scores]
        output["rollout_metrics"] = (output.get("rollout_metrics") or {}) | {
            f"fairturn/{name}": sum(own[name] for own in flags) / len(flags) for name in flags[0]
        }

    def _rewards(self, judged: _Judged, output: Output, policy: Policy) -> list[Any]:
        raise NotImplementedError


class Outcome(_Rewards):
    """Give each SkyRL rollout one reward from a judge. It works with any advantage estimator.

    The judge sees the data set's columns, the keys of `extra_info`, and `environment_reward`, which
    is the sum of the environment's own rewards. A rollout that the engine aborted is neutral. A
    rollout that `apply_overlong_filtering` masked is judged as an empty reply.
    For Search-R1's nested reference, pass `reference_column="ground_truth.target"`.

    Args:
        judge: A judge, or any spec that `load` accepts.
        **options: The options of `fairturn.training.reward_function`, except `group_size` and
            `group_column`.
    """

    def __init__(self, judge: Spec = "answer", **options: Any) -> None:
        self._adapter = Adapter(judge, **{"reference_column": "ground_truth", **options})

    def _rewards(self, judged: _Judged, output: Output, policy: Policy) -> list[float]:
        rows, rollouts, scores, extras = judged
        return self._adapter.function.finish(rows, scores, group_indices(rollouts), extras)


class TurnCredit(_Rewards):
    """Give each turn of a SkyRL rollout its own advantage.

    The turn scores travel in the token rewards, and `estimator` reads them back. A response with
    too few tokens to carry them is padded with masked tokens. `use_kl_in_reward`, any other
    estimator and `steps` are refused.

    Args:
        judge: A judge, or any spec that `load` accepts.
        **settings: `reference_column`, `family` and `log` as for `reward_function`, and `method`,
            `turn_weight`, `discount`, `tolerance`, `require_tool` and `gdpo` as for
            `turn_advantages`. `trainer.algorithm.grpo_norm_by_std` sets `scale`.
    """

    def __init__(self, judge: Spec, **settings: Any) -> None:
        if settings.get("steps"):
            raise SpecError(
                "SkyRL's rewards cannot mark the steps of one reply: "
                "use Outcome with steps and turns='merged'"
            )
        settings = {"reference_column": "ground_truth", **settings}
        self._adapter, self._options = read_settings(judge, settings)

    def _check(self, cfg: Any) -> None:
        super()._check(cfg)
        if cfg.trainer.algorithm.advantage_estimator != _ESTIMATOR:
            raise SpecError(
                f"the turn scores would be lost: register `estimator` as {_ESTIMATOR!r}, and set "
                f"trainer.algorithm.advantage_estimator={_ESTIMATOR}"
            )
        if cfg.trainer.algorithm.use_kl_in_reward:
            raise SpecError(
                "trainer.algorithm.use_kl_in_reward would overwrite the turn scores: "
                "use trainer.algorithm.use_kl_loss instead"
            )

    def _rewards(self, judged: _Judged, output: Output, policy: Policy) -> list[list[float]]:
        rows, rollouts, scores, state = judged
        places = places_in(group_indices(rollouts), len(rows))
        self._adapter.function.report(rows, scores, [s.credit for s in scores], state, places)
        rewards, masks = [], output["loss_masks"]
        for index, (rollout, score) in enumerate(zip(rollouts, scores, strict=True)):
            extras = extras_for(self._options, score, rollout)
            # The last token is the outcome's alone, since SkyRL counts anything there as a pass.
            length = max(room_for(extras, masks[index]), 2)
            _pad(output, index, length, policy.tokenizer.eos_token_id)
            rewards.append(write_marks(score, masks[index], extras))
        return rewards

    def estimator(
        self,
        token_level_rewards: Any,
        response_mask: Any,
        index: Sequence[Any],
        grpo_norm_by_std: bool = True,
        **_: Any,
    ) -> tuple[Any, Any]:
        """Compute the advantages. Register this with `register_advantage_estimator("fairturn")`.

        Args:
            token_level_rewards: The rewards of the wrapped generator, which hold the turn scores.
            response_mask: A 1 for each token that is trained on.
            index: The group of each rollout.
            grpo_norm_by_std: Whether to divide by the standard deviation.
        """
        rows = {
            place: _read(token_level_rewards[place])
            for place, group in enumerate(index)
            if not _FILLER.fullmatch(str(group))
        }
        options = replace(self._options, scale=grpo_norm_by_std)
        advantages = marked_advantages(rows, index, options, token_level_rewards)
        advantages *= response_mask
        return advantages, advantages


class _JudgedGenerator:
    def __init__(self, generator: Any, rewards: _Rewards, policy: Policy) -> None:
        self._generator, self._rewards, self._policy = generator, rewards, policy

    async def generate(self, input_batch: Mapping[str, Any], disable_tqdm: bool = False) -> Output:
        # SkyRL looks for this argument by its name, and not every generator takes it.
        takes_it = "disable_tqdm" in signature(self._generator.generate).parameters
        quiet = {"disable_tqdm": disable_tqdm} if takes_it else {}
        output = await self._generator.generate(input_batch, **quiet)
        await self._rewards.rescore(input_batch, output, self._policy)
        return output


def _row(extras: Mapping[str, Any], output: Output, index: int, policy: Policy) -> Row:
    # From the tokens, since an environment may have rewritten the data set's prompt.
    prompt = policy.decode(output["prompt_token_ids"][index])
    ids, mask = output["response_ids"][index], output["loss_masks"][index]
    reward, reasons = output["rewards"][index], output.get("stop_reasons")
    return {
        **(extras.get("extra_info") or {}),
        **extras,
        "prompt": prompt,
        "ground_truth": (extras.get("reward_spec") or {}).get("ground_truth"),
        "environment_reward": sum(reward) if isinstance(reward, list) else reward,
        "truncated": bool(reasons) and reasons[index] == "length",
        **as_text(policy, Sampled(ids, mask, policy.opens_thinking(prompt))),
    }


def _read(rewards: Any) -> Marked:
    if marked := read_marks(rewards.tolist()):
        return marked
    raise DataError("a rollout has no turn scores: pass the generator to TurnCredit.wrap")


def _aborted(score: Score) -> Score:
    """The engine cut the rollout short, which says nothing about the policy."""
    failed = Score.failed("the engine aborted the rollout")
    fields = {"parts": score.parts, "details": score.details, "usage": score.usage}
    return failed.model_copy(update={"turns": [failed] * len(score.turns), **fields})


def _pad(output: Output, index: int, length: int, token: int) -> None:
    """A reply of a few tokens gets masked ones, to carry its scores."""
    if (missing := length - len(output["response_ids"][index])) <= 0:
        return
    for field, filler in (("response_ids", token), ("loss_masks", 0), ("rollout_logprobs", 0.0)):
        if rows := output.get(field):
            rows[index] = [*rows[index], *[filler] * missing]
    if rows := output.get("rollout_sample_support"):
        rows[index] = rows[index].concat([rows[index], rows[index].empty_like(missing)])
