"""The general judge: the user's own prompt, and grades on the user's own scale."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, ClassVar

from pydantic import Field, FiniteFloat, field_validator

from ...parsers import DataError, Rollout, read_rollout
from ...parsers.answers.find.extract import NoAnswerError, extract
from ...parsers.rollouts.image_parts import COLUMNS as IMAGE_COLUMNS
from ..calls.unseen import warn_of_unseen
from ..fence import Section
from ..score import Score
from ..settings import Settings
from . import transcript
from .base import EMPTY, Example, noting_cut
from .columns import PARTS, column_cell, column_text, is_binary
from .formats.grades import grade_form
from .formats.patterns import compiled
from .formats.scale import MOST_LABELS, Scale
from .own_format import Choices, OwnFormatJudge, Pattern
from .prompts import AnyForm, Case, placeholders
from .rulings import Ruling

Ends = tuple[FiniteFloat, FiniteFloat]
_OF_THE_POLICY = ("completion", "final_answer")
_LONE = "verdict"


class Grade(Settings):
    """One of the grades in `parts`. A field that it leaves out has the judge's value."""

    weight: FiniteFloat = Field(default=1, ge=0)
    """The weight of this grade in the mean."""
    scale: Ends | None = None
    """The worst and the best value of this grade."""
    choices: Choices | None = None
    """The labels of this grade, each with its value from 0 to 1."""
    pattern: Pattern | None = None
    """A regular expression that finds this grade in the reply."""


class GradedExample(Example):
    """A worked example for the `llm` judge."""

    completion: Any
    """The policy's reply, as text or as messages."""
    columns: dict[str, Any] = Field(default_factory=dict)
    """The value of each column that the template uses."""


class LLM(OwnFormatJudge):
    """A model's grade of a rollout, by your own prompt and on your own scale.

    >>> template = "{{sources}}\\n{{completion}}\\nHow well grounded is the reply?"
    >>> judge = LLM(model="openai/my-judge", template=template, scale=(1, 5))
    """

    scale: Ends | None = None
    """The worst grade, which gives 0, and then the best, which gives 1: `[1, 10]` or `[5, 1]`. It
    may span at most 101 whole numbers, unless a pattern or a parser reads the grade. Decimals
    within it count. Give either `scale` or `choices`.
    """
    parts: Annotated[dict[str, Grade], Field(max_length=50)] = Field(default_factory=dict)
    """Up to 50 named grades to ask for in one call, as a list of names or as a mapping from each
    name to its settings. The score is their weighted mean, and is `undecided` if one is missing or
    outside its scale. With `pattern`, each part needs its own pattern or a group of its name.
    """
    examples: tuple[GradedExample, ...] = ()
    """Worked examples, which the model sees before each real rollout. With `parts`, an example's
    `verdict` is a list that has one grade for each part.
    """

    default_instructions: ClassVar[str] = "You grade a response in the way that the user asks."
    default_template: ClassVar[str] = ""

    @field_validator("parts", mode="before")
    @classmethod
    def _by_name(cls, given: Any) -> Any:
        if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
            return {name: {} for name in given}
        return {n: g or {} for n, g in given.items()} if isinstance(given, Mapping) else given

    @property
    def scales(self) -> dict[str, Scale]:
        """Each grade's scale, by its name. A lone grade is named `verdict`."""
        found = {}
        for name, part in (self.parts or {_LONE: None}).items():
            holders = (part, self, self._preset)
            holder = next((h for h in holders if h and (h.scale or h.choices)), None)
            if holder is None or (holder.scale and holder.choices):
                raise ValueError("give either a scale, such as [1, 5], or choices")
            found[name] = Scale(holder.scale, holder.choices)
        return found

    @property
    def _is_free_text(self) -> bool:
        return super()._is_free_text or any(part.pattern for part in self.parts.values())

    def _check_prompt(self) -> None:
        self._check_format()
        used = placeholders(self._template) - self.texts.keys()
        if used.isdisjoint(_OF_THE_POLICY):
            raise ValueError("template: it needs {{completion}}, or the judge would not see that")
        if self.show_reference and "reference" not in used:
            raise ValueError("show_reference needs {{reference}} in the template")
        for name, scale in self.scales.items():
            if scale.ends and scale.ends[0] == scale.ends[1]:
                raise ValueError("scale: its ends must differ")
            if not scale.labels and (self.probabilities or not self._is_free_text):
                raise ValueError(
                    f"scale: it must be at most {MOST_LABELS} whole numbers, "
                    "unless a pattern or a parser reads it without probabilities"
                )
            if name == "reason":
                raise ValueError("parts: the name 'reason' is taken")
            if len(self.parts) > 1 and self._is_free_text and not self.parser:
                shared = compiled(self.pattern).groupindex if self.pattern else ()
                if not self.parts[name].pattern and name not in shared:
                    raise ValueError(f"parts.{name}: it needs a pattern, or (?P<{name}>...) in one")
        if self.parts and not any(part.weight for part in self.parts.values()):
            raise ValueError("parts: one must have a weight")

    def check(self, rollout: Rollout) -> None:
        super().check(rollout)
        for name in sorted(placeholders(self._template) - {*PARTS, *self.texts}):
            cell = column_cell(rollout, name)
            if name not in IMAGE_COLUMNS and is_binary(cell):
                raise DataError(
                    f"{{{{{name}}}}} holds an image or other bytes, which cannot be shown as text: "
                    "put images in a column named image or images"
                )

    def _form(self) -> AnyForm:
        if not self._is_free_text:
            return grade_form(self.scales, self.explain)
        return self._text_form(self.scales, {n: part.pattern for n, part in self.parts.items()})

    def _examples(self) -> Sequence[tuple[Example, Case]]:
        found = []
        for e in self.examples:
            rollout = read_rollout(e.prompt, e.completion, reference=e.reference, meta=e.columns)
            try:
                case, _ = self._case(rollout, self._form())
            except DataError as error:
                raise ValueError(f"examples: {error} (give it under `columns`)") from None
            if case is None:
                raise ValueError("examples: one does not fit in max_chars")
            found.append((e, case))
        return found

    async def _score_checked(self, rollouts: Sequence[Rollout]) -> list[Score]:
        scores: dict[int, Score] = {}
        form, asked = self._form(), []
        self._warn_if_blind(rollouts)
        for row, rollout in enumerate(rollouts):
            case, cut = self._case(rollout, form)
            if transcript.is_empty(rollout):
                scores[row] = EMPTY
            elif case is None:
                scores[row] = self._too_long()
            else:
                asked.append((row, case, cut))
        rulings = await self._rule([case for _, case, _ in asked])
        for (row, case, cut), ruling in zip(asked, rulings, strict=True):
            slots = case.slots.items() if cut else ()
            names = [name for name, kept in slots if kept != self._sections(name, rollouts[row])]
            scores[row] = noting_cut(self._score(ruling, form.scales), cut, names)
        return [scores[row] for row in range(len(rollouts))]

    def _warn_if_blind(self, rollouts: Sequence[Rollout]) -> None:
        is_blind = placeholders(self._template).isdisjoint(("prompt", "question", *IMAGE_COLUMNS))
        images = (message.images for rollout in rollouts for message in rollout.prompt)
        if is_blind and self.images != "ignore" and any(images):
            what = "the prompt's images, as the template has no {{prompt}} or {{image}}"
            warn_of_unseen(self, what, topic="template")

    def _case(self, rollout: Rollout, form: AnyForm) -> tuple[Case | None, int]:
        names = sorted(placeholders(self._template) - self.texts.keys())
        slots, cut = self._fit_each({name: self._sections(name, rollout) for name in names})
        return (Case(slots, form, self.texts, markers=self._markers) if slots else None), cut

    def _sections(self, name: str, rollout: Rollout) -> list[Section]:
        match name:
            case "prompt":
                return transcript.task(rollout.prompt, rollout.tools)
            case "question":
                return [transcript.question(rollout)]
            case "reference":
                return transcript.references(rollout)
            case "completion":
                response = transcript.response(rollout, self.show_thinking)
                return transcript.titled("RESPONSE", response)
            case "final_answer":
                answer = transcript.answer(rollout, "FINAL ANSWER")
                with suppress(NoAnswerError):  # A reply that hedges is shown whole.
                    if (found := extract(answer.text)).source in ("tags", "box"):
                        answer = answer._replace(text=found.text)
                return [answer]
        if name in IMAGE_COLUMNS and (images := transcript.question(rollout).images):
            is_shown = not placeholders(self._template).isdisjoint(("prompt", "question"))
            return [] if is_shown else [Section(name.upper(), "", images=images)]
        return [Section(name.upper(), column_text(column_cell(rollout, name)))]

    def _score(self, ruling: Ruling, scales: Mapping[str, Scale]) -> Score:
        if ruling.status != "scored":
            return ruling.no_verdict(usage=ruling.usage, details=ruling.details)
        grades = {name: _graded(ruling, name, scale) for name, scale in scales.items()}
        if self.parts:
            weights = [part.weight for part in self.parts.values()]
            earned = (w * (g.value or 0) for w, g in zip(weights, grades.values(), strict=True))
            value = round(math.fsum(earned) / math.fsum(weights), 12)
            given = {"grade": {name: grade.details["grade"] for name, grade in grades.items()}}
        else:
            value, given = grades[_LONE].value, grades[_LONE].details
        return Score(
            value=value,
            reason=ruling.reason() or "; ".join(grade.reason for grade in grades.values()),
            parts=grades if self.parts else {},
            usage=ruling.usage,
            details=ruling.details | given,
        )


def _graded(ruling: Ruling, name: str, scale: Scale) -> Score:
    label = ruling.fields[name]
    value = scale.expected(scale.completed(ruling.odds(name), label))
    reason, details = f"{name}: {label}", dict[str, Any](grade=label)
    if scale.ends:
        details["grade"] = int(number) if (number := float(label)).is_integer() else number
        if name in ruling.probabilities:
            details["expected"] = scale.ends[0] + value * (scale.ends[1] - scale.ends[0])
            reason = f"{name}: expected {details['expected']:.3g}, wrote {label}"
    return Score(value=value, reason=reason, details=details)
