"""What the LLM judges share: they make cases, and turn the model's rulings into scores."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..._support.runtime import shared
from ..._support.warn import warn_once
from ...parsers import Rollout
from ..base import Judge, as_seen_by
from ..calls.ask import ask
from ..calls.context import current_mode
from ..fence import FENCE_RULE, Section
from ..providers.base import Request
from ..score import Score
from ..settings import Settings
from ..tools.loop import consult
from ..tools.settings import ToolSettings
from .formats.json_object import Form
from .formats.scale import as_label
from .images import ask_with_images, without_images
from .prompts import Case, check_template, placeholders
from .rulings import Ruling, read_ruling
from .shorten import shorten, size
from .transcript import references, task

EMPTY = Score(value=0, reason="no answer")
RECORD = "record"
"""The key in `details` of a request and its ruling, while the mode is `recording`."""

_FEWEST_TO_WARN = 8
_REMEMBERED = 32
_PROMPT_FIELDS = {"explain", "examples", "criteria", "mode", "show_thinking", "show_reference"}
_PROMPT_FIELDS |= {"texts", "fence", "scale", "choices", "parts"}
_MEDIUM = re.compile(r"\[\w{0,20}(audio|video|input_file)\w{0,20}\]")


class Example(Settings):
    """A case with the right reply, which the model sees before each real one."""

    prompt: str
    """The task that the policy was given."""
    reference: str | None = None
    """The reference answer, if the judge's template shows one."""
    reason: str = ""
    """The reason that the model should give for the verdict. Give one when `explain` is on."""
    verdict: list[str] = Field(min_length=1)
    """The right verdict. It is a list if the judge asks for several verdicts in one request."""
    reply: str | None = None
    """The model's whole reply, which must contain the verdict. Give it when a `pattern` or a
    `parser` is too intricate for fairturn to make up a reply that fits it.
    """

    @field_validator("verdict", mode="before")
    @classmethod
    def _as_labels(cls, given: Any) -> Any:
        """YAML reads a bare yes as true, and a bare 1 as a number."""
        labels = given if isinstance(given, list | tuple) else [given]
        return list(map(as_label, labels))


class LLMJudge(ToolSettings, Judge):
    """What every judge that asks a model shares: the model, its limits, its tools and its prompt.

    >>> from fairturn.judge import Reference
    >>> isinstance(Reference(model="openai/my-judge", explain=False), LLMJudge)
    True
    """

    explain: bool = True
    """Whether to ask for a short reason before each verdict. A bare verdict is quicker and cheaper.
    """
    probabilities: bool = False
    """Whether to weigh each possible verdict by its probability, which needs a model that gives
    logprobs. GRPO turns the small differences that result into full-size advantages, so also set a
    `tolerance` in training.
    """
    instructions: str | None = Field(default=None, min_length=1)
    """The system prompt, which replaces the default guidance on how to judge. The rule about fences
    and the form of the reply are still added, except with a pattern, a parser or a preset.
    """
    template: str | None = None
    """The message that presents a rollout to the model. Each `{{name}}` in it is a placeholder, and
    any other brace is plain text.
    """
    max_chars: int = Field(default=100_000, ge=2000)
    """The most characters of rollout text in one request. The fences count, but the instructions,
    criteria and examples do not. Set it to about three times the model's context in tokens.
    """
    overlong: Literal["shorten", "undecided"] = "shorten"
    """What happens to a rollout that is longer than `max_chars`. `shorten` removes the middle of
    its longest sections. `undecided` removes nothing, and gives the rollout no credit.
    """

    default_instructions: ClassVar[str]
    default_template: ClassVar[str]

    @model_validator(mode="after")
    def _prompt_can_be_built(self) -> Self:
        self._check_prompt()
        self._lessons()
        return self

    def _check_prompt(self) -> None:
        if self.template is not None:
            known = placeholders(self.default_template)
            check_template(self.template, known, known - self._optional_placeholders)

    @property
    def _template(self) -> str:
        return self.template or self.default_template

    @property
    def _optional_placeholders(self) -> set[str]:
        return set()

    @property
    def _instructions(self) -> str:
        return self.instructions or self.default_instructions

    def _prompt_parts(self) -> dict[str, Any]:
        """What decides the prompt's words, with the default wording spelt out."""
        chosen = self.model_dump(include=_PROMPT_FIELDS, exclude_defaults=True)
        return chosen | {"instructions": self._instructions, "template": self._template}

    def _examples(self) -> Sequence[tuple[Example, Case]]:
        return ()

    def _lessons(self) -> list[dict[str, str]]:
        messages = []
        for number, (example, case) in enumerate(self._examples()):
            try:
                answer = case.answer(example.verdict, example.reason, example.reply)
            except ValueError as error:
                raise ValueError(f"examples.{number}: {error}") from None
            question = case.fill(self._template)
            messages += [
                {"role": "user", "content": question},
                {"role": "assistant", "content": answer},
            ]
        return messages

    def _fit(self, sections: list[Section], limit: int) -> tuple[list[Section] | None, int]:
        """The sections within the limit, if they can be, and how many characters that cost."""
        if (length := size(sections)) <= limit:
            return sections, 0
        kept = shorten(sections, limit) if self.overlong == "shorten" else None
        return kept, length - size(kept or [])

    def _too_long(self) -> Score:
        return Score.undecided(f"it does not fit in max_chars ({self.max_chars:,})")

    def _requests(self) -> Callable[[Case], Request]:
        """What puts a case to the model."""
        instructions, template, lessons = self._instructions, self._template, self._lessons()
        sample = current_mode().sample or None  # The first shares its verdicts with a lone judge.

        def request_for(case: Case) -> Request:
            system = [instructions, FENCE_RULE if case.markers is None else ""]
            if isinstance(case.form, Form):
                system.append(f"Reply with one JSON object and nothing else: {case.form.wording}")
            opening = "\n".join(filter(None, system))
            return Request(
                messages=[
                    *([{"role": "system", "content": opening}] if opening else []),
                    *lessons,
                    {"role": "user", "content": case.fill(template)},
                ],
                schema=case.form.schema,
                probabilities=self.probabilities or None,
                sample=sample,
                read=case.form.find,
            )

        return request_for

    async def _rule(self, cases: Sequence[Case]) -> list[Ruling]:
        """Put each case to the model, and read what it ruled."""
        if not cases:
            return []
        request_for, mode = self._requests(), current_mode()
        asking = consult if self.tools else ask
        outcomes = zip(cases, await ask_with_images(self, asking, cases, request_for), strict=True)
        if not mode.recording:
            return [read_ruling(self.model, c, o, self.probabilities) for c, o in outcomes]
        # A student learns the verdict that was written, so that is the one to score.
        rulings = [read_ruling(self.model, c, o, probabilities=False) for c, o in outcomes]
        for case, ruling in zip(cases, rulings, strict=True):
            asked = {
                "messages": request_for(without_images(case)).messages,
                "schema": case.form.schema,
            }
            ruling.details[RECORD] = asked | {"turns": list(case.turns), "fields": ruling.fields}
        return rulings

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        for rollout in rollouts:
            self.check(rollout)
            if medium := next(filter(None, (_MEDIUM.search(m.text) for m in rollout.prompt)), None):
                self._warn_once(
                    "media", f"is sent no audio, video or files, and grades without {medium[0]}."
                )
        scores = await self._score_checked(as_seen_by(self, rollouts))
        if current_mode().tally is None:  # A dry run asks for no verdicts.
            self._warn_if_useless([score for score in scores if score is not EMPTY])
        return scores

    async def _score_checked(self, rollouts: Sequence[Rollout]) -> list[Score]:
        raise NotImplementedError

    def _warn_if_useless(self, scores: Sequence[Score]) -> None:
        """A low `max_tokens` or a short context would otherwise zero every reward in silence."""
        key = ("recently without a verdict", self.name, self.model, self.base_url)
        recent: deque[str | None] = shared(key, lambda: deque(maxlen=_REMEMBERED))
        batch = [
            score.reason if score.status in ("undecided", "failed") else None for score in scores
        ]
        recent.extend(batch)
        for window in (batch, list(recent)):
            reasons = [reason for reason in window if reason is not None]
            if len(reasons) >= _FEWEST_TO_WARN and 2 * len(reasons) > len(window):
                self._warn_once(
                    "no verdicts",
                    f"gave no verdict on {len(reasons)} of {len(window)} recent rollouts. "
                    f"The first: {reasons[0]}.",
                )

    def _warn_once(self, topic: str, message: str) -> None:
        warn_once(
            f"{self.name}: {self.model} {message}", (topic, self.name, self.model, self.base_url)
        )


class TranscriptJudge(LLMJudge):
    """An LLM judge that reads the whole conversation."""

    show_thinking: bool = False
    """Whether the model sees the policy's thinking. Showing it puts training pressure on it."""
    show_reference: bool = False
    """Whether the model sees the reference answer, which every row must then have."""

    @property
    def needs_reference(self) -> bool:
        return self._shows_reference

    @property
    def _shows_reference(self) -> bool:
        return self.show_reference

    @property
    def _optional_placeholders(self) -> set[str]:
        return set() if self.show_reference else {"reference"}

    def _reference(self, rollout: Rollout) -> list[Section]:
        return references(rollout) if self._shows_reference else []

    def _fit_slots(
        self, rollout: Rollout, completion: list[Section]
    ) -> tuple[dict[str, list[Section]] | None, int]:
        """As `_fit`, for what the usual placeholders stand for."""
        slots = {
            "prompt": task(rollout.prompt, rollout.tools),
            "reference": self._reference(rollout),
            "completion": completion,
        }
        return self._fit_each(slots)

    def _fit_each(
        self, slots: dict[str, list[Section]]
    ) -> tuple[dict[str, list[Section]] | None, int]:
        kept, cut = self._fit([s for slot in slots.values() for s in slot], self.max_chars)
        if kept is None:
            return None, 0
        rest = iter(kept)
        return {name: list(islice(rest, len(slot))) for name, slot in slots.items()}, cut

    @model_validator(mode="after")
    def _reference_is_shown(self) -> Self:
        if "reference" in placeholders(self.template or "") and not self._shows_reference:
            raise ValueError("template: {{reference}} needs show_reference: true")
        return self


def noting_cut(score: Score, cut: int, names: Sequence[str] = ()) -> Score:
    """The score, saying how much of the rollout the judge did not see."""
    if not cut:
        return score
    where = f", in {' and '.join(names)}" if names else ""
    reason = f"{score.reason} (shortened by {cut:,} characters{where})"
    return score.model_copy(
        update={"reason": reason, "details": score.details | {"shortened": cut}}
    )
