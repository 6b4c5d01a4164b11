"""What `llm` and `ranking` share: a verdict in a format of the model's own, and presets."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from ..._support.errors import suggest
from ..fence import Section
from ..imports import anchor, import_object, path_for_spec
from ..providers.base import Request
from ..settings import spec_folder
from .base import TranscriptJudge
from .formats.free_text import ParserForm, PatternForm, TextForm
from .formats.patterns import compiled
from .formats.scale import MOST_LABELS, Scale, as_label
from .formats.token_odds import grade_odds
from .markers import markers_of
from .presets import PRESETS, SPELLINGS, Preset
from .prompts import AnyForm, Case, placeholders

_FORMAT_FIELD = re.compile(r"\{\{|\}\}|(?<!\\boxed)(?<!\\text)\{([A-Za-z_]\w*)\}")
_DOUBLE_FIELD = re.compile(r"(?<!boxed)\{\{\s*(\w+)\s*\}\}")
_HARMLESS = {"prompt": "What is 1 + 1?", "question": "What is 1 + 1?"}
_OURS = {"prompt", "completion", "completions", "completion_a", "final_answer"}


def _labelled(given: Any) -> Any:
    return {as_label(k): v for k, v in given.items()} if isinstance(given, Mapping) else given


def _valid(pattern: str) -> str:
    compiled(pattern)
    return pattern


Choices = Annotated[
    dict[str, Annotated[float, Field(ge=0, le=1)]],
    Field(min_length=2, max_length=MOST_LABELS),
    BeforeValidator(_labelled),
]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_valid)]


class OwnFormatJudge(TranscriptJudge):
    """An LLM judge that can leave the form of the reply to the model."""

    preset: str | None = None
    """The name of a published judge, such as `prometheus-2`. The preset supplies the template, the
    pattern and the grades, unless the spec gives its own.
    """
    template_file: str | None = None
    """A file to read `template` from, relative to the spec. Its placeholders may have single
    braces, as for Python's `format`.
    """
    instructions_file: str | None = None
    """A file to read `instructions` from, relative to the spec."""
    texts: dict[str, str] = Field(default_factory=dict)
    """Fixed text for placeholders of the template, the same in every row. It is not fenced."""
    choices: Choices | None = None
    """From 2 to 101 labels, each with its value from 0 to 1: `{good: 1, fair: 0.5, bad: 0}`. Case
    is ignored. In `ranking`, the value is the first rollout's share of the win, and the labels are
    `{A: 1, B: 0, tie: 0.5}` unless you give others.
    """
    pattern: Pattern | None = None
    """A regular expression that finds the verdict in a reply of the model's own format. The verdict
    is the first group of the last match outside the model's thinking. A search that takes over 0.25
    seconds of CPU time finds nothing, and a warning says so.
    """
    parser: str | Callable[[str], Any] | None = None
    """A function that reads the verdict, or its place as `file.py:name`. It takes the reply without
    its thinking, and returns a grade, a mapping of grades, or `None`. An exception counts as
    `None`, with a warning. Keep it quick: it has no time limit, and runs a few dozen times for each
    reply, also on pieces of the reply.
    """
    fence: bool = False
    """Whether to fence the rollout even with a pattern, a parser or a preset. Without it, only a
    rollout with several speakers is fenced there.
    """

    pairwise: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _read_files(cls, given: Any, info: ValidationInfo) -> Any:
        """The judge holds their text, so that its hash follows an edit and its spec can travel."""
        for name in ("template", "instructions") if isinstance(given, Mapping) else ():
            if not isinstance(path := given.get(f"{name}_file"), str | Path):
                continue
            if given.get(name) is not None:
                raise ValueError(f"give {name} or {name}_file, not both")
            try:
                text = (spec_folder(info) / Path(path).expanduser()).read_text("utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise ValueError(f"{name}_file: cannot read it: {error}") from None
            if name == "template":
                text = _respelt(text, PRESETS.get(str(given.get("preset"))))
            given = {**given, f"{name}_file": None, name: text}
        return given

    @field_validator("preset")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        if name is not None and name not in PRESETS:
            raise ValueError(f"unknown preset {name!r}; {suggest(name, PRESETS)}")
        if name is not None and PRESETS[name].pairwise != cls.pairwise:
            raise ValueError(f"{name} needs type: {'llm' if cls.pairwise else 'ranking'}")
        return name

    @field_validator("parser")
    @classmethod
    def _can_be_called(cls, parser: Any, info: ValidationInfo) -> Any:
        if isinstance(parser, str):
            parser = anchor(parser, spec_folder(info))
            if not callable(import_object(parser)):
                raise ValueError(f"{parser} is not a function")
        return parser

    @field_serializer("parser")
    def _as_path(self, parser: Any) -> str | None:
        return parser and path_for_spec(parser)

    def _check_format(self) -> None:
        if self.pattern and self.parser:
            raise ValueError("give pattern or parser, not both")
        if self._sent_as == "raw" and (self.tools or self._has_examples or self.instructions):
            raise ValueError(f"{self.preset} takes no tools, examples or instructions")
        if self._sent_as == "chat" and (self.template or self._has_examples):
            raise ValueError(f"{self.preset} takes no template or examples: its model has its own")
        lacks_logprobs = self.parser or self.provider == "hf" or self._sent_as == "raw"
        if self.probabilities and self._is_free_text and lacks_logprobs:
            raise ValueError(
                "probabilities need the JSON verdict, or a pattern and a chat server that gives "
                "logprobs: a parser, hf/ and a raw prompt do not show where the grade stands"
            )

    @property
    def _has_examples(self) -> bool:
        return bool(getattr(self, "examples", ()))

    @property
    def _preset(self) -> Preset | None:
        return PRESETS[self.preset] if self.preset else None

    @property
    def _sent_as(self) -> str:
        return self._preset.sent_as if self._preset else "prompt"

    @property
    def _is_free_text(self) -> bool:
        return bool(self.pattern or self.parser or self.preset)

    @property
    def _template(self) -> str:
        if self.template is None and (preset := self._preset):
            section = preset.reference if self.show_reference else ""
            return preset.template.replace("{{reference?}}", section)
        return super()._template

    @property
    def _instructions(self) -> str:
        return (self.instructions or "") if self._is_free_text else super()._instructions

    @property
    def _shows_reference(self) -> bool:
        if self.pairwise and not self._is_free_text:
            return self.show_reference
        return "reference" in placeholders(self._template)

    @property
    def _markers(self) -> tuple[str, ...] | None:
        """What no rollout may write, or None if it is fenced."""
        if self.fence or not self._is_free_text:
            return None
        if not (preset := self._preset):
            return markers_of(self._template)
        # The model knows the sections that this template leaves out, too.
        whole = preset.template.replace("{{reference?}}", preset.reference)
        return markers_of(f"{self._template}\n{whole}") + preset.markers

    def _form(self) -> AnyForm:
        raise NotImplementedError

    def _text_form(self, scales: Mapping[str, Scale], own: Mapping[str, str | None]) -> TextForm:
        if self.parser:
            parser = import_object(self.parser) if isinstance(self.parser, str) else self.parser
            return ParserForm(scales, parser)
        shared = self.pattern or (self._preset.pattern if self._preset else "")
        return PatternForm(scales, {name: own.get(name) or shared for name in scales})

    def _requests(self) -> Callable[[Case], Request]:
        usual = super()._requests()
        if not self._is_free_text:
            return usual
        self._warn_of_wording()

        def messages(case: Case) -> Sequence[Mapping[str, Any]]:
            *opening, question = usual(case).messages
            return [*opening, *(case.conversation() if self._sent_as == "chat" else [question])]

        def request_for(case: Case) -> Request:
            # Only this prompt says what form the verdict takes, so a harmless request needs it too.
            slots = {name: [Section(name.upper(), _HARMLESS.get(name, "2"))] for name in case.slots}
            request = replace(
                usual(case),
                messages=messages(case),
                harmless=messages(replace(case, slots=slots)),
                raw=self._sent_as == "raw" or None,
            )
            if not (self.probabilities and isinstance(form := case.form, PatternForm)):
                return request
            asked = [(name, form.patterns[name], s.labels) for name, s in form.scales.items()]
            return replace(request, weigh=partial(grade_odds, form), weighed_by=json.dumps(asked))

        return request_for

    def _warn_of_wording(self) -> None:
        if (preset := self._preset) and preset.source and self.template is None:
            self._warn_once(
                f"wording of {self.preset}",
                f"gets the layout of {self.preset} with fairturn's wording, and may judge worse "
                f"than published. Save its own prompt ({preset.source}) and set template_file.",
            )

    @model_validator(mode="after")
    def _texts_are_used(self) -> Self:
        if unused := sorted(self.texts.keys() - placeholders(self._template)):
            raise ValueError(f"texts: the template has no {{{{{unused[0]}}}}}")
        return self


def _respelt(text: str, preset: Preset | None) -> str:
    """A file's template with our placeholders. It may be written for Python's `format`."""
    names = {**SPELLINGS, **preset.spellings} if preset else {}
    if preset and "question" in placeholders(preset.template):
        del names["question"]  # A verifier reads the question without the system prompt.

    def ours(name: str) -> str:
        return "{{" + names.get(name.lower(), name) + "}}"

    if any(names.get(name.lower(), name) in _OURS for name in placeholders(text)):
        return _DOUBLE_FIELD.sub(lambda m: ours(m[1]), text)
    return _FORMAT_FIELD.sub(lambda m: ours(m[1]) if m[1] else m[0][0], text)
