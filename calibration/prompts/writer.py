"""The model that rewrites a judge's instructions, and gives the reasons of its examples."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice, zip_longest
from typing import Any

from ..._support.runtime import run_sync
from ...benchmarks.gold.records import Kind
from ...judge.calls.ask import ask
from ...judge.errors import SpecError
from ...judge.fence import FENCE_RULE, sendable
from ...judge.llm.base import LLMJudge
from ...judge.llm.formats.find_objects import find_objects
from ...judge.providers.base import Reading, Request
from ...judge.providers.settings import ModelSettings
from ...judge.spec_file import read_spec_file
from .marks import Judged
from .rewrites import fault_of, longest
from .showing import sections_of, shown
from .target import fixed_wording, markers_in, reworded, wording

_MISTAKES_SHOWN, _RIGHT_SHOWN = 6, 2
_LEAST_TOKENS = 1024
_LONGEST_REASON = 300

_REWRITE = (
    "You improve the prompt of a model that judges responses. You are given the prompt, and cases "
    "with the truth and what the judge said. Find the general rules that it missed, and write the "
    "whole prompt anew, so that it would judge other cases well too. Keep what already works, "
    "every placeholder in double braces, and whatever it says of the reply's form. Do not quote "
    "the cases or name their subjects or answers. Use at most {limit:,} characters."
)
_EXPLAIN = (
    "You are given the prompt of a model that judges responses, and a case with the truth. Say why "
    "the truth is so, in one short sentence of evidence, as that judge should."
)


class RejectedError(Exception):
    """Why a change is dropped."""


class CallFailedError(RejectedError):
    """A call broke, which the exit status should show."""


class Writer:
    def __init__(self, given: str | Mapping[str, Any] | None, llm: LLMJudge, kind: Kind) -> None:
        self._model, self._original = _model(given, llm), wording(llm)
        self._kind: Kind = kind

    def rewrite(self, llm: LLMJudge, seen: Sequence[Judged], number: int) -> LLMJudge:
        rows = []
        for is_wrong, most in ((True, _MISTAKES_SHOWN), (False, _RIGHT_SHOWN)):
            some = [judged for judged in seen if judged.is_mistake(self._kind) == is_wrong]
            fitted = ((judged, sections_of(llm, judged)) for judged in by_turns(some))
            rows += islice(((judged, found) for judged, found in fitted if found), most)
        if not any(judged.is_mistake(self._kind) for judged, _ in rows):
            raise RejectedError("no mistake is short enough to show to the writer")
        cases = [shown(sections, self._kind, judged) for judged, sections in rows]
        task = _REWRITE.format(limit=longest(self._original))
        if markers := markers_in(llm, self._original):
            task += f" Keep these markers where they are: {', '.join(sorted(markers))}"
        text = self._ask(task, llm, cases, "instructions", number)
        if fault := fault_of(text, self._original, [s for _, sections in rows for s in sections]):
            raise RejectedError(fault)
        if lost := markers - markers_in(llm, text):
            raise RejectedError(f"it loses the marker {min(lost)}")
        if text == wording(llm).strip():
            raise RejectedError("it changes nothing")
        try:
            return reworded(llm, text)
        except SpecError:
            raise RejectedError("it is no valid prompt") from None

    def reason(self, llm: LLMJudge, judged: Judged) -> str:
        case = shown(sections_of(llm, judged) or [], self._kind, judged, with_verdict=False)
        task = _EXPLAIN + " Do not use the words BETTER and WORSE." * (self._kind == "pairs")
        return " ".join(self._ask(task, llm, [case], "reason").split())[:_LONGEST_REASON]

    def _ask(
        self, task: str, llm: LLMJudge, cases: list[str], field: str, sample: int | None = None
    ) -> str:
        def read(reply: str) -> Reading | None:
            for found in reversed(find_objects(reply)):
                if isinstance(text := found.value.get(field), str) and text.strip():
                    return Reading({field: sendable(text.strip())}, found.source, True)
            return None

        form = f'Reply with one JSON object and nothing else: {{"{field}": your text}}'
        numbered = [f"Case {number}:\n{case}" for number, case in enumerate(cases, 1)]
        if fixed := fixed_wording(llm):
            numbered.append(f"The judge is also told this, which stays as it is:\n{fixed}")
        request = Request(
            messages=[
                {"role": "system", "content": f"{task}\n{FENCE_RULE}\n{form}"},
                {
                    "role": "user",
                    "content": "\n\n".join([*numbered, f"The prompt:\n{wording(llm)}"]),
                },
            ],
            schema={
                "type": "object",
                "properties": {field: {"type": "string"}},
                "required": [field],
                "additionalProperties": False,
            },
            sample=sample,
            read=read,
        )
        [outcome] = run_sync(ask(self._model, [request]))
        if outcome.reply is None:
            is_outage = outcome.ours and not outcome.is_garbled
            error = CallFailedError if is_outage else RejectedError
            raise error(f"the writer failed ({outcome.cause})")
        if outcome.reply.stop != "done" or not (found := read(outcome.reply.text)):
            why = "unreadable" if outcome.reply.stop == "done" else outcome.reply.stop
            raise RejectedError(f"the writer's reply is of no use ({why})")
        return found.fields[field]


def by_turns(rows: Sequence[Judged]) -> list[Judged]:
    """One of each label in turn, so that the commonest does not crowd out the rest."""
    labels: dict[float, list[Judged]] = defaultdict(list)
    for judged in rows:
        if known := [mark.label for mark in judged.marks if mark.said is not None]:
            labels[round(4 * min(known))].append(judged)
    return [judged for some in zip_longest(*labels.values()) for judged in some if judged]


def _model(given: str | Mapping[str, Any] | None, llm: LLMJudge) -> ModelSettings:
    if given is None:
        fields = {name: getattr(llm, name) for name in ModelSettings.model_fields}
        if llm.max_tokens:  # Enough for a verdict is too little for a prompt.
            fields["max_tokens"] = llm.max_tokens + _LEAST_TOKENS
        return ModelSettings.checked(fields)
    try:
        fields = read_spec_file(given) if isinstance(given, str) else given
        # The judge's address and key are not lent to another model.
        fields = dict(fields) if isinstance(fields, Mapping) else {"model": given}
        return ModelSettings.checked({"cache": llm.cache} | fields)
    except ValueError as error:
        raise SpecError(f"writer: {error}") from None
