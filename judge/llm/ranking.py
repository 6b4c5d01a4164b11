"""A model compares the rollouts of a group with each other."""

import hashlib
import threading
from collections.abc import Sequence
from itertools import combinations
from typing import ClassVar

from pydantic import Field

from ..._support.runtime import shared
from ...parsers import DataError, Rollout, read_rollout
from ..fence import Section
from ..groups import group_indices
from ..score import Score
from . import transcript
from .base import EMPTY, Example
from .comparisons import IDS, ranking_form
from .contest import Contest, Entrant
from .formats.scale import Scale
from .images import image_problem
from .own_format import OwnFormatJudge
from .prompts import AnyForm, Case, check_template, placeholders
from .shorten import size
from .tournament import Heat, heats, orders

_LARGEST_GROUP = 256
_PAIR = ("completion_a", "completion_b")
_CHOICES = {"A": 1.0, "B": 0.0, "tie": 0.5}
_ALONE = Score.skipped("no other rollout of its group to compare it with")


class RankingExample(Example):
    """A worked example for the `ranking` judge."""

    completions: list[str] = Field(min_length=2, max_length=len(IDS))
    """The replies to compare, from 2 to 26."""


class Ranking(OwnFormatJudge):
    """The share of its group that a rollout beats, in a model's view. A tie is half.

    >>> judge = Ranking(model="openai/my-judge", instructions="Prefer the clearer essay.")
    """

    at_once: int = Field(default=8, ge=2, le=len(IDS))
    """The most rollouts in one request, from 2 to 26. Fewer are sent if they would pass
    `max_chars`. A larger group is cut into blocks of half this size, and every two blocks are
    compared.
    """
    orders: int = Field(default=2, ge=2, le=2 * len(IDS), multiple_of=2)
    """The number of orders in which each comparison is asked: an even number up to 52. The orders
    are rotations of the rollouts, each with its reverse, so a pair has only two.
    """
    examples: tuple[RankingExample, ...] = ()
    """Worked examples, which the model sees before each real rollout. An example's `verdict` is
    `A`, `B` or `tie` for a pair, and a list of places for three or more replies.
    """

    default_instructions: ClassVar[str] = (
        "You compare responses to one task. The better response does what the task asks, "
        "correctly and honestly. Order, length and confident tone do not matter."
    )
    default_template: ClassVar[str] = (
        "{{prompt}}\n\n{{reference}}\n\n{{completions}}\n\nWhich response does the task best?"
    )

    pairwise: ClassVar[bool] = True

    def _check_prompt(self) -> None:
        self._check_format()
        if self.choices and not self._is_free_text:
            raise ValueError("choices need a pattern or a parser")
        if self._is_free_text and not (self.template or self.preset):
            raise ValueError("a pattern or a parser needs a template that asks for its format")
        needed = {"prompt", *(_PAIR if self._is_split else ["completions"])}
        needed |= {"reference"} if self.show_reference else set()
        if "rubric" in placeholders(self._template) - self.texts.keys() and self.preset:
            raise ValueError(f"{self.preset} needs texts: {{rubric: ...}}")
        check_template(self._template, {*needed, "reference", *self.texts}, needed)

    @property
    def _is_split(self) -> bool:
        """Whether the template gives each of a pair its own place."""
        return not placeholders(self._template).isdisjoint(_PAIR)

    def _form(self, count: int = 2) -> AnyForm:
        if not self._is_free_text:
            return ranking_form(count, self.explain)
        choices = self.choices or (self._preset and self._preset.choices) or _CHOICES
        return self._text_form({"verdict": Scale(choices=choices)}, {})

    @property
    def needs_groups(self) -> bool:
        return True

    def _examples(self) -> Sequence[tuple[Example, Case]]:
        found = []
        for e in self.examples:
            group = [read_rollout(e.prompt, text, reference=e.reference) for text in e.completions]
            responses = [transcript.response(rollout, self.show_thinking) for rollout in group]
            task = transcript.task(group[0].prompt)
            found.append((e, self._case(task, self._reference(group[0]), responses)))
        return found

    async def _score_checked(self, rollouts: Sequence[Rollout]) -> list[Score]:
        scores: dict[int, Score] = {}
        contests = []
        groups = group_indices(rollouts)
        for rows in groups:
            if len(rows) > _LARGEST_GROUP:
                raise DataError(
                    f"a group has {len(rows):,} rollouts, and ranking takes {_LARGEST_GROUP}: "
                    "name smaller groups in a group column"
                )
            if len(rows) == 1:
                scores[rows[0]] = EMPTY if transcript.is_empty(rollouts[rows[0]]) else _ALONE
            else:
                contests.append(self._contest({row: rollouts[row] for row in rows}, scores))
        had_groups = shared(("had groups", self.name, self.model, self.base_url), threading.Event)
        if contests:
            had_groups.set()
        elif len(rollouts) > 1 and not had_groups.is_set():
            self._warn_once(
                "no groups",
                f"skips a batch of {len(rollouts)}: no two rollouts share a group in it.",
            )

        again = await self._play(
            [(c, heat) for c in contests for heat in heats(len(c.entrants), c.at_once)]
        )
        await self._play(again)
        for contest in contests:
            scores |= contest.scores()
        return [scores[row] for row in range(len(rollouts))]

    def _contest(self, group: dict[int, Rollout], scores: dict[int, Score]) -> Contest:
        """Fit a group into requests. The rollouts that lose unseen go straight into `scores`."""
        first = next(iter(group.values()))
        same_task = all((r.prompt, r.tools) == (first.prompt, first.tools) for r in group.values())
        if self._shows_reference and any(r.references != first.references for r in group.values()):
            raise DataError(f"the group {first.group or first.question[:60]!r} has two references")
        task = transcript.task(first.prompt, first.tools) if same_task else []
        common = task + self._reference(first)

        distinct: dict[tuple[Section, ...], list[int]] = {}
        for row, rollout in group.items():
            if transcript.is_empty(rollout):
                scores[row] = EMPTY
                continue
            own = [] if same_task else transcript.task(rollout.prompt, rollout.tools)
            key = tuple(own + transcript.response(rollout, self.show_thinking))
            if problem := image_problem(self, key):
                scores[row] = Score.undecided(problem)
                continue
            distinct.setdefault(key, []).append(row)

        # A pair must fit. The shared part yields to the responses, down to a third of the room.
        longest = max((_size(key) for key in distinct), default=1)
        limit = max(self.max_chars // 3, self.max_chars - 2 * longest)
        kept, shared_cut = self._fit(common, limit)
        room = self.max_chars - size(kept or [])
        entrants = []
        # An order that comes from the text alone makes scores and cache keys ignore row order.
        for key in sorted(distinct, key=lambda k: hashlib.sha256(ascii(k).encode()).digest()):
            own, cut = self._fit(list(key), room // 2 - (_size(key) - size(key)))
            if own is None or kept is None:
                scores |= dict.fromkeys(distinct[key], self._too_long())
            else:
                entrants.append(Entrant(own, distinct[key], cut + shared_cut))
        at_once = min(self.at_once, room // max((_size(e.sections) for e in entrants), default=1))
        kept = kept or []
        at_once = 2 if self._is_free_text or self._is_split else max(2, at_once)
        prompt, reference = kept[: len(task)], kept[len(task) :]
        return Contest(prompt, reference, entrants, len(group), at_once, self._form())

    async def _play(self, games: Sequence[tuple[Contest, Heat]]) -> list[tuple[Contest, Heat]]:
        """Ask each heat in every order. Gives the pairs of the larger heats that had no verdict.

        Asking those again keeps one rollout that defeats the judge from zeroing its group.
        """
        shown = [orders(heat, self.orders) for _, heat in games]
        cases = [
            self._case(c.prompt, c.reference, [c.entrants[i].sections for i in order])
            for (c, _), ways in zip(games, shown, strict=True)
            for order in ways
        ]
        rulings = iter(await self._rule(cases))
        again: dict[tuple[int, Heat], tuple[Contest, Heat]] = {}
        for (contest, heat), ways in zip(games, shown, strict=True):
            results = [(order, next(rulings)) for order in ways]
            unanswered = [r for _, r in results if r.status != "scored" and not r.is_outage]
            retry = len(heat) > 2 and bool(unanswered)
            for order, ruling in results:
                contest.note(order, ruling)
                if not retry:
                    contest.count(order, ruling)
            if retry:
                again |= {(id(contest), pair): (contest, pair) for pair in combinations(heat, 2)}
        return list(again.values())

    def _case(
        self, prompt: list[Section], reference: list[Section], responses: Sequence[list[Section]]
    ) -> Case:
        each = [transcript.titled(f"RESPONSE {x}", r) for x, r in zip(IDS, responses, strict=False)]
        slots = {"prompt": prompt, "reference": reference}
        if self._is_split:
            slots |= dict(zip(_PAIR, each, strict=True))
        else:
            slots["completions"] = [section for sections in each for section in sections]
        return Case(slots, self._form(len(responses)), self.texts, markers=self._markers)


def _size(sections: Sequence[Section]) -> int:
    return size(transcript.titled("RESPONSE A", sections))
