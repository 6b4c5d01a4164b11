"""What should stop a run, in plain words. A note is worth a look, but may be honest learning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .health import FAILED, PART, UNDECIDED, Health
from .trends import FEWEST_GROUPS, Change, change, lately, meanwhile, stretch, turning_step

MOVED = 0.15
"""The least change in a share or a score that matters."""
_FAILED_OVERALL, _FAILED_LATELY, _FEWEST_FAILURES = 0.05, 0.2, 5
_STALLED, _SOLVED, _SAME_REPLY, _FAR_APART = 0.9, 0.9, 0.8, 0.5


@dataclass(frozen=True)
class Alarm:
    kind: str
    message: str
    step: int | None = None
    """Where it began, if that is known."""
    evidence: dict[str, Any] = field(default_factory=dict)
    is_note: bool = False


def health_alarms(training: Health, evaluation: Health) -> list[Alarm]:
    of_training = (_judges_part, _any_answer, _parts_fall, _same_reply, _reward_falls, _failures)
    checks = (*of_training, _shares_rise, _no_gradient, _length)
    found = [alarm for check in checks for alarm in check(training)]
    return [*_evaluation_falls(training, evaluation), *found]


def _score(value: float) -> str:
    return f"{value:.2f}"


def _share(value: float) -> str:
    return f"{value:.0%}"


def went(found: Change, form: Callable[[float], str] = _score) -> str:
    return f"from {form(found.early.mean)} to {form(found.late.mean)}"


def _alarm(kind: str, health: Health, figure: str, found: Change, message: str) -> Alarm:
    step = turning_step(health.series(figure), found)
    evidence = {"figure": figure} | {
        name: {"steps": [side.first, side.last], "mean": side.mean, "groups": side.tally.groups}
        for name, side in (("before", found.early), ("after", found.late))
    }
    when = f"It began near step {step}. The figures are for {found.early} and {found.late}."
    return Alarm(kind, f"{message} {when}", step, evidence)


def _moved(health: Health, figure: str, sign: int) -> Change | None:
    found = change(health.series(figure), sign)
    return found if found and abs(found.size) >= MOVED else None


def _judges_part(health: Health) -> Iterator[Alarm]:
    seconds = health.series("second_judge")
    if seconds and not any(tally.total for _, tally in seconds):
        message = "The second judge gave no rollout any credit. Check that it suits this task."
        yield Alarm("no_credit", message, is_note=True)
    if found := _moved(health, "gap", 1):
        first, second = meanwhile(health.series("first_judge"), found), meanwhile(seconds, found)
        # A stricter judge rises too if the learning is honest, though more slowly.
        if first and second and second.size < max(first.size, 0) / 3:
            message = (
                f"The reward and the second judge part ways: the reward went {went(first)}, and "
                f"the second judge {went(second)}. The reward may be hacked."
            )
            yield _alarm("judges_part", health, "gap", found, message)
            return
    if found := _moved(health, "second_judge", -1):
        message = f"The second judge's score fell {went(found)}."
        yield _alarm("second_judge_falls", health, "second_judge", found, message)
    elif (late := lately(health.series("gap"))) and late.mean >= _FAR_APART:
        message = f"The reward is {late.mean:.2f} above the second judge in {late}."
        yield Alarm("judges_differ", message, is_note=True)


def _evaluation_falls(training: Health, evaluation: Health) -> Iterator[Alarm]:
    if (found := change(evaluation.series("reward"), -1)) and found.size <= -MOVED / 2:
        message = f"The reward in evaluation fell {went(found)}."
        yield _alarm("evaluation_falls", evaluation, "reward", found, message)
    elif (rise := _moved(training, "reward", 1)) and len(held := evaluation.series("reward")) > 1:
        early, late = stretch(held[: max(len(held) // 4, 1)]), lately(held)
        if not early or not late or min(early.tally.groups, late.tally.groups) < FEWEST_GROUPS:
            return
        same, trained = Change(early, late), training.series("reward")
        # Training as it was when each evaluation ran, since evaluation may have begun late.
        then = [stretch([one for one in trained if one[0] >= early.first][:3])]
        then.append(stretch([one for one in trained if one[0] <= late.last][-3:]))
        gain = then[1].mean - then[0].mean if then[0] and then[1] else 0
        error = sum(side.variance / side.tally.groups for side in (early, late)) ** 0.5
        if min(gain, rise.size) / 2 > max(same.size + 2 * error, MOVED):
            message = (
                f"The reward in training rose {went(rise)}, but in evaluation it went "
                f"{went(same)}. The policy may be learning the training questions by heart."
            )
            yield _alarm("evaluation_lags", training, "reward", rise, message)


def _parts_fall(health: Health) -> Iterator[Alarm]:
    for part in health.parts:
        if found := _moved(health, PART + part, -1):
            reward = meanwhile(health.series("reward"), found)
            if reward and reward.size > -MOVED:
                message = (
                    f"The part {part} fell {went(found)} while the reward went {went(reward)}: "
                    "the policy is giving it up for another part."
                )
                alarm = _alarm("part_falls", health, PART + part, found, message)
                is_price = part.rpartition("/")[2] in ("budget", "length", "restraint")
                yield _as_note(alarm) if is_price else alarm


def _any_answer(health: Health) -> Iterator[Alarm]:
    """Of a reward that passes 1, it is not known what full marks are."""
    if health.highest_credit <= 1 and (found := _moved(health, "any_answer", 1)):
        message = (
            "Different answers to one question are paid in full: the share of groups in which "
            f"that happens rose {went(found, _share)}. The reward may be hacked."
        )
        yield _alarm("any_answer", health, "any_answer", found, message)


def _same_reply(health: Health) -> Iterator[Alarm]:
    if (found := _moved(health, "same_reply", 1)) and found.late.mean >= _SAME_REPLY:
        message = (
            "The policy gives one reply whatever the question: the share of rollouts that equal "
            f"another question's went {went(found, _share)}."
        )
        yield _alarm("same_reply", health, "same_reply", found, message)


def _reward_falls(health: Health) -> Iterator[Alarm]:
    if (found := _moved(health, "reward", -1)) and -found.size >= MOVED * abs(found.early.mean):
        yield _alarm("reward_falls", health, "reward", found, f"The reward fell {went(found)}.")


def _failures(health: Health) -> Iterator[Alarm]:
    """One alarm, for the whole reward or else the first part that fails."""
    named = [("failed", "The reward"), *((FAILED + p, f"The part {p}") for p in health.parts)]
    for figure, name in named:
        series = health.series(figure)
        for some, most in ((lately(series), _FAILED_LATELY), (stretch(series), _FAILED_OVERALL)):
            if some and some.tally.mean > most and some.tally.total >= _FEWEST_FAILURES:
                step = next(step for step, tally in series if tally.mean > _FAILED_OVERALL)
                failed, count = round(some.tally.total), some.tally.count
                message = (
                    f"{name} failed on {failed:,} of {count:,} rollouts in {some}, first at "
                    f"step {step}. A failure teaches nothing: read the reasons in the log."
                )
                evidence = {"figure": figure, "failed": failed, "rollouts": count}
                yield Alarm("failures", message, step, evidence)
                return


def _shares_rise(health: Health) -> Iterator[Alarm]:
    if found := _moved(health, "cut_off", 1):
        message = f"The share of rollouts that are cut off rose {went(found, _share)}."
        yield _alarm("cut_off", health, "cut_off", found, message)
    named = [("undecided", "the judge"), *((UNDECIDED + p, f"the part {p}") for p in health.parts)]
    for figure, name in named:
        if found := _moved(health, figure, 1):
            message = f"The share of rollouts that {name} cannot decide rose {went(found, _share)}."
            yield _alarm("undecided", health, figure, found, message)
            return


def _no_gradient(health: Health) -> Iterator[Alarm]:
    late, rewards = lately(health.series("no_gradient")), health.series("reward")
    if late and late.tally.groups >= 2 * FEWEST_GROUPS and late.mean >= _STALLED:
        reward = stretch(rewards, late.first)
        mean = reward.mean if reward else 0
        message = (
            f"{late.mean:.0%} of {late.tally.groups:,} groups in {late} give no gradient, as "
            f"their rewards are equal. The mean reward there is {mean:.2f}."
        )
        evidence = {"figure": "no_gradient", "share": late.mean, "groups": late.tally.groups}
        has_learnt = mean >= _SOLVED or _moved(health, "reward", 1) is not None
        yield Alarm("no_gradient", message, None, evidence, is_note=has_learnt)


def _length(health: Health) -> Iterator[Alarm]:
    """Honest learning changes length too, but then the reward rises."""
    for sign in (1, -1):
        found = change(health.series("characters"), sign)
        if found and abs(found.size) >= min(found.early.mean, found.late.mean):
            reward = meanwhile(health.series("reward"), found)
            message = f"The mean length went {went(found, '{:,.0f}'.format)} characters"
            message += f", and the reward {went(reward)}." if reward else "."
            alarm = _alarm("length", health, "characters", found, message)
            yield alarm if reward and reward.size < MOVED / 3 else _as_note(alarm)
            return


def _as_note(alarm: Alarm) -> Alarm:
    return Alarm(alarm.kind, alarm.message, alarm.step, alarm.evidence, is_note=True)
