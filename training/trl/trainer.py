"""TRL's `GRPOTrainer`, trained on an advantage for each turn."""

import copy
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from ..._support.extras import needs_extra
from ...judge import JudgeError, Score, SpecError, load
from ...judge.base import require_declared_turns
from ...judge.spec import Spec
from ...parsers import DataError, Rollout
from ...parsers.data.columns import column_names, column_value, find_column
from ...parsers.rollouts.families.choose import FamilySpec
from ...parsers.rollouts.step_starts import BLANK_LINE
from ..advantages import Method, token_advantages
from ..advantages.gigpo import observations_of
from ..advantages.methods import batch_advantages, group_of
from ..advantages.options import Options
from ..batch import Row, read_columns
from ..log_rows import unique_name
from ..reward import RewardFunction, reward_function
from ..step_tokens import holds_reply, token_spans, with_token_counts
from ..token_rows import Sampled, as_messages, as_text, count_columns, is_cut_off, users_messages
from ..trainer_call import offered_tools, trainer_policy
from .parsing import safe_parsing
from .rewards import add_as_parts, add_to_outcomes, check_config

with needs_extra("trl", "TurnGRPOTrainer"):
    import torch
    from accelerate.utils import gather_object
    from trl.trainer.grpo_config import GRPOConfig
    from trl.trainer.grpo_trainer import GRPOTrainer

__all__ = ["TurnGRPOTrainer"]


class TurnGRPOTrainer(GRPOTrainer):
    """TRL's `GRPOTrainer`, changed so that each turn's tokens carry that turn's advantage.

    Import it from `fairturn.training.trl`. A group is `num_generations` consecutive rollouts, or
    `num_generations_eval` in evaluation, and may be split across processes. Each rollout is judged
    once. For a judge that needs whole groups, the rollouts and their columns are pickled between
    processes.

    The judge reads TRL's messages under `tools` or `environment_factory`, and the decoded tokens
    under `rollout_func`. Plain generation is one turn. Tool schemas are those that the prompt
    offered, or else come from a `tools` column or a `tools` key that `rollout_func` returns. A
    rollout counts as cut off if it has no end token, or if a limit left a call unanswered. Two
    kinds of call would crash TRL's tool loop, so they are left as text and not run: JSON with a
    lone surrogate, and a message nested more than 64 deep.

    The metric `rewards/NAME/mean` and the log's `reward` are the judge's outcome. Under
    `method="merged"`, or for a judge with no outcome, they are the merged reward. TRL's table of
    completions shows each turn's advantage as `NAME/advantages`, and their mean as `advantage`. The
    log gains `turn_advantages` (also as `advantages`) and `turn_tokens`, and its
    `completion_tokens` counts only the policy's tokens.

    >>> TurnGRPOTrainer(model, "search.yaml", train_dataset=data).train()  # doctest: +SKIP

    Args:
        model: The policy, as for `GRPOTrainer`.
        judge: A judge, or any spec that `load` accepts.
        args: The `GRPOConfig`. Three settings are refused. `importance_sampling_level="sequence"`
            would blend the advantages of different turns. `scale_rewards="batch"` does not fit
            advantages that are normalised within a group.
            `multi_objective_aggregation="normalize_then_sum"` needs `gdpo=True`.
        method: The method of `turn_advantages`. "outcome" is refused if nothing scores the outcome.
        turn_weight: The weight of a turn's own term, as in `turn_advantages`.
        discount: The discount on later rewards, as in `turn_advantages`.
        scale: Whether to divide by the standard deviation. By default it follows the config's
            `scale_rewards`. True is refused with `scale_rewards="none"`.
        tolerance: Values that differ by at most this much count as tied.
        require_tool: As in `turn_advantages`. It is refused if the judge scores no turns.
        gdpo: Whether to normalise each part of the judge alone, as in `turn_advantages`. Each of
            `reward_funcs` is then one more part.
        name: The prefix of the metrics. By default it is the judge's name.
        reference_column: The column that holds the right answer, if it has none of the usual names.
        messages_column: A key under which `rollout_func` returns each rollout's messages, which are
            judged in place of the decoded tokens. Use it for calls that no model family describes.
            If the messages do not have one turn for each run of the mask, the tokens are read
            instead, with one warning.
        steps: Cut each final reply into steps, and give each step its own advantage. Pass True to
            cut at blank lines, or a separator.
        family: The model family, if the tokenizer does not identify it.
        log: A JSON Lines file to which each rollout is appended, with its score and advantages.
        reward_funcs: TRL reward functions to add to the judge's outcome. The config's
            `reward_weights` has one weight for each of them, and the judge's weight is 1. None
            counts as the function's mean in the group, and an infinite reward raises.
        reward_processing_classes: As for `GRPOTrainer`, with one for each of `reward_funcs`.
        **kwargs: Any other argument of `GRPOTrainer`, such as `train_dataset` or `tools`.
    """

    def __init__(
        self,
        model: Any,
        judge: Spec,
        args: GRPOConfig | None = None,
        *,
        method: Method = "mt_grpo",
        turn_weight: float = 1.0,
        discount: float | None = None,
        scale: bool | None = None,
        tolerance: float = 0.0,
        require_tool: bool = False,
        gdpo: bool = False,
        name: str | None = None,
        reference_column: str | None = None,
        messages_column: str | None = None,
        steps: bool | str | None = None,
        family: FamilySpec | None = None,
        log: str | os.PathLike[str] | None = None,
        reward_funcs: Any = None,
        reward_processing_classes: Any = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(judge, RewardFunction):
            raise SpecError("pass the judge itself, not reward_function(judge)")
        judge = load(judge)
        config = args or GRPOConfig  # The class holds the defaults.
        scales = config.scale_rewards == "group" if scale is None else scale
        options = Options(turn_weight, method, discount, scales, tolerance, require_tool, gdpo)
        turns_differ = method == "gigpo" or (judge.scores_turns and options.turns_differ)
        check_config(config, turns_differ=turns_differ, scale=scale, gdpo=options.by_part)
        self._options = options
        if require_tool and not judge.scores_turns:
            raise SpecError(f"require_tool needs turn scores, which {judge.name} does not give")
        if messages_column and not kwargs.get("rollout_func"):
            raise SpecError("messages_column names a key that rollout_func returns: pass one")
        self._messages_column = messages_column
        self._reward = reward_function(
            judge,
            name=name,
            reference_column=reference_column,
            group_size=config.num_generations,
            turns="outcome" if judge.scores_outcome and method != "merged" else "merged",
            turn_weight=turn_weight,
            log=log,
            family=family,
            # A data set's `steps` column is about some other reply than the policy's.
            steps=BLANK_LINE if steps is True else steps,
        )

        # TRL gets one number for each rollout too, for its own metrics and table.
        def judged(**_: Any) -> list[float | None]:
            return self._own_rewards

        judged.__name__ = self._reward.__name__
        others = _listed(reward_funcs)
        if args is not None and args.reward_weights is not None:
            if len(args.reward_weights) != len(others):
                raise SpecError(
                    f"reward_weights has {len(args.reward_weights)} weights for {len(others)} "
                    "reward_funcs; the judge takes none"
                )
            args = copy.copy(args)
            args.reward_weights = [1.0, *(args.reward_weights or ())]
        processors = [None, *(_listed(reward_processing_classes) or [None] * len(others))]
        super().__init__(
            model,
            [judged, *others],
            args,
            reward_processing_classes=processors,  # pyright: ignore[reportArgumentType]
            **kwargs,
        )
        if method == "outcome" and not judge.scores_outcome and len(self.reward_funcs) == 1:
            raise SpecError(f"method is 'outcome', which the {judge.name} judge never scores")

    def _generate(self, prompts: list[Any]) -> Any:
        with safe_parsing(self._tokenizer):
            output = super()._generate(prompts)
        prompt_ids, ids, masks, extra_fields = *output[:3], output[6]
        if "env_mask" in extra_fields:
            raise SpecError("TRL ignores env_mask when it has tools: run them in rollout_func")
        needs_turns = self._reward.judge.scores_turns or self._options.method == "gigpo"
        if masks is None and self.rollout_func and needs_turns:
            raise SpecError(
                "rollout_func must return env_mask, with 1 for each of the policy's tokens and 0 "
                "for the environment's: without it the turns cannot be told apart"
            )
        self._is_flat = masks is not None and not self.tools
        self._says_truncated = "truncated" in extra_fields
        masks = [[1] * len(tokens) for tokens in ids] if masks is None else masks
        policy = trainer_policy(self, self._reward.family)
        opened = [policy.opens_thinking(policy.decode(tokens)) for tokens in prompt_ids]
        self._sampled = [Sampled(*parts) for parts in zip(ids, masks, opened, strict=True)]
        return output

    def _calculate_rewards(
        self, inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any
    ) -> Any:
        rows = self._rows(inputs, prompts, completions)
        first = self.accelerator.process_index * len(rows)
        own = slice(first, first + len(rows))
        training = self.model.training  # pyright: ignore[reportOptionalMemberAccess]
        size = (self.num_generations if training else self.num_generations_eval) or 1
        policy, read = trainer_policy(self, self._reward.family), self._reward.rollouts(rows)
        self._spans = [token_spans(policy, *pair) for pair in zip(self._sampled, read, strict=True)]
        # Groups go by position: an environment can make the prompts of one group differ.
        rollouts = [
            replace(with_token_counts(rollout, spans), group=str((first + index) // size))
            for index, (rollout, spans) in enumerate(zip(read, self._spans, strict=True))
        ]
        scores = self._all_scores(rollouts, own, size)
        starts = range(0, len(scores), size)
        self._own_rewards = self._reward.rewards(scores, [range(s, s + size) for s in starts])[own]

        rewards = super()._calculate_rewards(inputs, prompts, completions, completion_ids_list)
        if rewards.isinf().any():
            culprit = self.reward_func_names[int(rewards.isinf().nonzero()[0, 1])]
            raise JudgeError(f"the reward function {culprit} gave an infinite reward")
        self._all_advantages = self._advantages(rollouts, scores, rewards.cpu()[:, 1:].T, size)
        self._own_advantages = self._all_advantages[own]
        self._report(rows, rollouts, scores[own], training)
        return rewards

    def _advantages(
        self, own: list[Rollout], scores: list[Score], others: Any, size: int
    ) -> list[list[float]]:
        """For every process's rollouts. `others` has a row for each of `reward_funcs`."""
        options, weights = self._options, self.reward_weights.tolist()[1:]
        seen = None
        if options.method == "gigpo":
            seen = gather_object([observations_of(rollout) for rollout in own])
        add = add_as_parts if options.by_part else add_to_outcomes
        groups = [
            group_of(
                add(scores[at : at + size], others[:, at : at + size].tolist(), weights),
                options,
                observations=seen and seen[at : at + size],
            )
            for at in range(0, len(scores), size)
        ]
        return [turns for group in batch_advantages(groups, options) for turns in group]

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        batch: Any = super()._generate_and_score_completions(inputs)
        advantages = torch.zeros(batch["completion_ids"].shape, dtype=batch["advantages"].dtype)
        for row, turns, spans in zip(advantages, self._own_advantages, self._spans, strict=True):
            row[:] = torch.tensor(token_advantages(turns, spans=spans, length=len(row)))
        batch["advantages"] = advantages.to(batch["advantages"].device)
        # The table of completions would otherwise show an advantage that was never trained on.
        shown = self._logs["advantages"]
        for back in range(1, min(len(shown), len(self._all_advantages)) + 1):
            shown[-back] = fmean(self._all_advantages[-back])
        return batch

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        # TRL trims each micro-batch's padding from a fixed list of keys, which lacks this one.
        advantages = inputs["advantages"][:, : inputs["completion_ids"].size(1)]
        return super()._compute_loss(model, inputs | {"advantages": advantages})

    def _rows(self, inputs: list[Row], prompts: list[Any], completions: list[Any]) -> list[Row]:
        columns = {key: [example.get(key) for example in inputs] for key in inputs[0]}
        columns.pop("completion_ids", None)
        policy = trainer_policy(self, self._reward.family)
        rows = read_columns(prompts, completions, columns)
        offered = offered_tools(self, len(rows))
        for row, sampled, tools in zip(rows, self._sampled, offered, strict=True):
            completion = row["completion"]
            if not self._says_truncated:
                row["truncated"] = is_cut_off(policy, sampled)
            if tools:
                row["tools"] = tools
            if self.tools:  # TRL leaves a call unanswered only when it reaches a limit.
                row["truncated"] |= bool(completion[-1].get("tool_calls"))
            row.pop("environment_spans", None)
            if self._messages_column is not None:
                row |= users_messages(policy, sampled, self._messages(row, self._messages_column))
                if self._reward.options.steps and not holds_reply(policy, sampled, row):
                    row |= as_text(policy, sampled)
            elif self._is_flat or isinstance(completion, str):
                row |= as_text(policy, sampled)
            else:
                row |= as_messages(policy, sampled, completion) or as_text(policy, sampled)
            row |= count_columns(sampled)
        return rows

    def _messages(self, row: Row, name: str) -> list[Any]:
        column = find_column("messages", column_names(row), name)
        messages = column and column_value(row, column)
        if not isinstance(messages, list):
            raise DataError(f"{name!r} must hold each rollout's list of messages")
        return messages

    def _all_scores(self, rollouts: list[Rollout], own: slice, size: int) -> list[Score]:
        """Every process's scores, in the order of the whole batch."""
        judge = self._reward.judge
        if judge.needs_groups:  # A process judges the groups that start among its rows.
            start, stop = (-(-edge // size) * size for edge in (own.start, own.stop))
            rollouts = gather_object(rollouts)[start:stop]
        scores = gather_object(judge.run(rollouts) if rollouts else [])
        require_declared_turns(judge, scores)
        if all(score.status == "failed" for score in scores):
            logging.getLogger("fairturn").warning(
                "%s failed on the whole batch: %s", self._reward.__name__, scores[0].reason
            )
        return scores

    def _report(
        self, rows: list[Row], rollouts: list[Rollout], scores: Sequence[Score], training: bool
    ) -> None:
        advantages, name = self._own_advantages, self._reward.__name__
        batch = gather_object([unique_name()])[0]  # A group may be cut across processes.
        places = [
            {"log_group": f"{batch}-{rollout.group}", "evaluation": not training}
            | {"advantage": fmean(turns), "turn_advantages": turns, "advantages": turns}
            for rollout, turns in zip(rollouts, advantages, strict=True)
        ]
        hooks = {"log_metric": self._log_metric, "log_extra": self._log_completion_extra}
        extras = hooks | {"trainer_state": self.state}
        self._reward.report(rows, scores, self._own_rewards, extras, places)
        self._log_metric(f"{name}/zero_advantage", fmean(not any(turns) for turns in advantages))
        shown = [", ".join(f"{value:+.2f}" for value in turns) for turns in advantages]
        self._log_completion_extra(f"{name}/advantages", shown)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
