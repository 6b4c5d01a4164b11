"""A judge as the function that a trainer calls."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NoReturn

from .._support.warn import warn_once
from ..judge import Judge, JudgeError, Score, SpecError, load
from ..judge.base import require_declared_turns
from ..judge.spec import Spec
from ..parsers import DataError, Rollout
from ..parsers.data.model_columns import model_columns
from ..parsers.data.step_columns import CUT, step_columns
from ..parsers.rollouts.families.choose import FamilySpec, family_named, find_family
from ..parsers.rollouts.families.family import Family
from .batch import Row, assign_roles, find_groups, read_columns, read_row
from .group_rewards import Groups, fill_neutral, level_ties, merge_turns
from .log import append_rows
from .log_rows import compared, log_row
from .metrics import summarise
from .options import RewardOptions
from .policy import Policy, load_tokenizer
from .trainer_call import Generation, trainer_policy, trl_trainer


def reward_function(
    judge: Spec = "answer",
    *,
    name: str | None = None,
    reference_column: str | None = None,
    group_size: int | None = None,
    group_column: str | None = None,
    messages_column: str | None = None,
    on_failure: float | None = None,
    tolerance: float = 0.0,
    turns: Literal["merged", "outcome"] | None = None,
    turn_weight: float = 1.0,
    trust_inline: bool = False,
    log: str | os.PathLike[str] | None = None,
    tokenizer: Any = None,
    chat_template_kwargs: Mapping[str, Any] | None = None,
    family: FamilySpec | None = None,
    starts_in_thinking: bool | None = None,
    steps: bool | str | None = None,
) -> "RewardFunction":
    """Turn a judge into a reward function for TRL or for your own training loop.

    >>> reward = reward_function("answer")
    >>> reward(prompts=["Half of 1?"] * 2, completions=["0.5", "2"], answer=["1/2"] * 2)
    [1.0, 0.0]

    Args:
        judge: A judge, or any spec that `load` accepts.
        name: The function's `__name__`, and the prefix of its metrics. By default it is the judge's
            name. TRL averages the metrics of functions that share a name.
        reference_column: The column that holds the right answer, if it has none of the usual names.
            `a.b` reads the key `b` of a mapping in the column `a`.
        group_size: The number of consecutive rollouts in a group. A call that does not divide into
            whole groups raises. Without this or `group_column`, consecutive rollouts with the same
            prompt and reference form a group.
        group_column: The column that names each rollout's group. The rollouts of a group may then
            be anywhere in the call. If you also set `group_size`, each group must have exactly that
            many rollouts.
        messages_column: A column of messages to judge in place of `completions`. Use it with TRL's
            `rollout_func`, which hands over a multi-turn rollout as one message.
        on_failure: The reward for a rollout on which the judge failed, when no other score can
            supply a neutral reward. Without it, that case raises `JudgeError`. With it, no outage
            stops the run, however long the outage lasts.
        tolerance: If the rewards of a group differ by at most this much, each rollout gets the
            group's mean. Set it to the noise of a judge that gives continuous scores.
        turns: What to do with the scores of a judge that scores turns. "merged" adds them to the
            outcome, so the reward can exceed 1. "outcome" drops them, and is refused if the judge
            never scores the outcome. Under "merged", an undecided or skipped turn adds 0, and a
            failed turn adds the mean of what that turn adds in the rest of the group. A skipped
            outcome counts as the mean outcome of the group, or as 0 if there is none. A failed
            outcome makes the whole reward neutral.
        turn_weight: The weight of the sum of the turn scores under `turns="merged"`.
        trust_inline: Whether to assume that the environment, and not the policy, wrote the tool
            results that stand inside the completion's text.
        log: A JSON Lines file to which each rollout is appended, with its score and reward.
        tokenizer: The policy's tokenizer, or its name or folder. It identifies the model family,
            shows whether the chat template opens a thinking block, and decodes `completion_ids`.
            Under TRL, the trainer's tokenizer is found automatically.
        chat_template_kwargs: The keyword arguments that the trainer passes to the chat template. It
            needs `tokenizer`.
        family: The model family, as a name, a description or the path of a description. By default
            the tokenizer or the prompt identifies it.
        starts_in_thinking: Whether the chat template opens a thinking block. By default the
            tokenizer or the prompt shows this.
        steps: Cut each reply into steps, for a judge that scores turns. Pass a separator, or True
            to use the `steps` column if there is one and blank lines otherwise. Under
            `turns="merged"`, only the worst step counts.
    """
    if isinstance(tokenizer, os.PathLike) or (
        isinstance(tokenizer, str) and os.path.isdir(tokenizer)
    ):
        tokenizer = os.path.abspath(tokenizer)
    if not (tokenizer is None or isinstance(tokenizer, str) or hasattr(tokenizer, "decode")):
        got = type(tokenizer).__name__
        raise SpecError(f"tokenizer must be a transformers tokenizer, or its name; got {got}")
    if chat_template_kwargs and tokenizer is None:
        raise SpecError("chat_template_kwargs goes with tokenizer: pass that too")
    options = RewardOptions(
        reference_column=reference_column,
        group_size=group_size,
        group_column=group_column,
        messages_column=messages_column,
        on_failure=on_failure,
        tolerance=tolerance,
        turns=turns,
        turn_weight=turn_weight,
        trust_inline=trust_inline,
        # Absolute, since a worker may have another working directory.
        log=None if log is None else Path(log).expanduser().absolute(),
        family=None if family is None else find_family(family).name,
        starts_in_thinking=starts_in_thinking,
        steps=step_columns(steps).get(CUT),
        chat_template_kwargs=None if chat_template_kwargs is None else dict(chat_template_kwargs),
    )
    return RewardFunction(load(judge), options, name, tokenizer)


class RewardFunction:
    """The function that `reward_function` returns. Make one with that function.

    Call it as `reward(prompts=..., completions=..., **columns)`, with a list for each column. It
    returns one float for each completion, and never None. A completion of None is an empty answer.
    TRL's `trainer_state`, `log_metric`, `log_extra` and `environments` are not read as columns. The
    function can be pickled, and runs in any thread or event loop.

    >>> reward_function("answer")(prompts=["2+2?"] * 2, completions=["4", "5"], answer=["4"] * 2)
    [1.0, 0.0]

    Args:
        judge: The loaded judge.
        options: The checked options of `reward_function`.
        name: The function's `__name__`. By default it is the judge's name.
        tokenizer: The policy's tokenizer, or its name or folder.
    """

    def __init__(
        self, judge: Judge, options: RewardOptions, name: str | None = None, tokenizer: Any = None
    ) -> None:
        options.check_fit(judge)
        self.judge = judge
        self.options = options
        self.__name__ = name or judge.name
        self._tokenizer = tokenizer
        self._policy: Policy | None = None
        self._own_policy()  # A tokenizer that cannot be loaded should stop us now, too.
        if options.log:
            append_rows(options.log, [])  # A bad path should stop us before the model is loaded.

    def __repr__(self) -> str:
        return f"<reward function {self.__name__}>"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_policy": None}

    @property
    def family(self) -> Family | None:
        """The one that the user named."""
        return None if self.options.family is None else family_named(self.options.family)

    def _own_policy(self) -> Policy | None:
        if self._policy is None and self._tokenizer is not None:
            template = self.options.chat_template_kwargs
            tokenizer = load_tokenizer(self._tokenizer)
            self._policy = Policy(tokenizer, family=self.family, template=template)
        return self._policy

    def __call__(
        self, /, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
    ) -> list[float]:
        rows = read_columns(prompts, completions, columns)
        if not rows:
            return []
        rollouts, groups = self.read(rows, columns, self.options.group_size)
        with self.options.calling():
            scores = self.judge.run(rollouts)
        return self.finish(rows, scores, groups, columns)

    def rollouts(self, rows: list[Row], extras: Mapping[str, Any] | None = None) -> list[Rollout]:
        """The rows as rollouts. For the log, each gains its reference and what its tokens show."""
        options = self.options
        assign_roles(
            rows,
            needs_reference=self.judge.needs_reference,
            reference=options.reference_column,
            group=options.group_column,
            messages=options.messages_column,
        )
        self._add_model_columns(rows, extras or {})
        by_column = options.group_column is not None
        rollouts = []
        for index, row in enumerate(rows):
            try:
                rollouts.append(read_row(row, trust_inline=options.trust_inline, grouped=by_column))
            except DataError as error:
                raise DataError(f"rollout {index}: {error}") from None
        return rollouts

    def _add_model_columns(self, rows: list[Row], extras: Mapping[str, Any]) -> None:
        options, trainer = self.options, trl_trainer(extras)
        given = model_columns(options.family, options.starts_in_thinking)
        given |= step_columns(options.steps)
        for row in rows:
            row |= given
        policy = self._own_policy()
        # The trainer also knows the settings of the template, and the tokens that it stops on.
        if trainer is not None and not options.chat_template_kwargs:
            policy = trainer_policy(trainer, self.family)
        if policy is not None:
            is_users = options.messages_column is not None
            Generation(policy, trainer).complete(rows, extras.get("completion_ids"), is_users)

    def read(
        self, rows: list[Row], extras: Mapping[str, Any], group_size: int | None
    ) -> tuple[list[Rollout], Groups]:
        """The rows as rollouts that know their group, and the positions of each group."""
        by_column = self.options.group_column is not None
        rollouts = self.rollouts(rows, extras)
        groups = find_groups(
            rollouts, size=group_size, by_column=by_column, must_be_whole=self.judge.needs_groups
        )
        if not by_column:
            for number, group in enumerate(groups):
                for index in group:
                    rollouts[index] = replace(rollouts[index], group=str(number))
        return rollouts, groups

    def finish(
        self, rows: Sequence[Row], scores: Sequence[Score], groups: Groups, extras: dict[str, Any]
    ) -> list[float]:
        """The rewards, once they are reported. Raises if a rollout has none."""
        rewards = self.rewards(scores, groups)
        places = compared(rewards, groups, trl_trainer(extras)) if self.options.log else None
        self.report(rows, scores, rewards, extras, places)
        return [
            self._refuse(index, scores) if reward is None else reward
            for index, reward in enumerate(rewards)
        ]

    def rewards(self, scores: Sequence[Score], groups: Groups) -> list[float | None]:
        """Each rollout's reward, or None where any number would be a false advantage."""
        options = self.options
        if options.turns is None:
            require_declared_turns(self.judge, scores)
        if options.turns == "merged":
            values = merge_turns(scores, groups, options.turn_weight)
        else:
            values = [score.credit for score in scores]
        values = fill_neutral(level_ties(values, groups, options.tolerance), groups)
        return [options.on_failure if value is None else value for value in values]

    def report(
        self,
        rows: Sequence[Row],
        scores: Sequence[Score],
        rewards: Sequence[float | None],
        extras: dict[str, Any],
        places: Sequence[Row] | None = None,
    ) -> None:
        """Tell the log file and the trainer's hooks. `places` has the groups and advantages."""
        if self.options.log:
            step = getattr(extras.get("trainer_state"), "global_step", None)
            when = {} if step is None else {"step": step}
            places = places or [{}] * len(rows)
            lines = (
                log_row(row, {"score": score, "reward": reward} | when, place)
                for row, score, reward, place in zip(rows, scores, rewards, places, strict=True)
            )
            try:
                append_rows(self.options.log, lines)
            except OSError as error:  # The run is worth more than its log.
                warn_once(
                    f"The log {self.options.log} cannot be written: {error.strerror or error}. "
                    "Training goes on, and rows are left out of the log while this lasts."
                )
        if log_metric := extras.get("log_metric"):
            for metric, value in summarise(scores, self.__name__).items():
                log_metric(metric, value)
        if log_extra := extras.get("log_extra"):
            # The trainer saves these as Parquet, which has no place for a lone surrogate.
            reasons = [score.reason.encode("utf-8", "replace").decode() for score in scores]
            log_extra(f"{self.__name__}/reason", reasons)

    def _refuse(self, index: int, scores: Sequence[Score]) -> NoReturn:
        score = scores[index]
        cause = next((s for s in (score, *score.turns) if s.status == "failed"), score)
        if all(other.credit is None for other in scores):
            problem = "nothing else in the call was scored"
        else:
            problem = "it has no group-mate in the call"
        raise JudgeError(
            f"{self.__name__} {cause.status} on rollout {index} ({cause.reason or 'no reason'}), "
            f"and {problem}, so no reward is neutral. To go on regardless, give on_failure a number"
        )
