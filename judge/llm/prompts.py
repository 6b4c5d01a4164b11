"""One question for a judge, and the messages that put it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from ..._support.errors import suggest
from ..fence import Section, fence_slots, sendable
from .formats.free_text import TextForm
from .formats.json_object import Form
from .markers import unfenced

# Any other brace is text, so a template can hold JSON and LaTeX.
_PLACEHOLDER = re.compile(r"\{\{(\s*\w+(?:[. -]\w+)*\s*)\}\}")

AnyForm = Form | TextForm


@dataclass(frozen=True, slots=True)
class Case:
    slots: Mapping[str, Sequence[Section]]
    """What each placeholder stands for, to be fenced."""
    form: AnyForm
    plain: Mapping[str, str] = field(default_factory=dict)
    """The placeholders that stand for the user's own words, which the judge is to follow."""
    turns: Sequence[int] = ()
    """The numbers of the turns that it asks about, if not about the outcome."""
    markers: Sequence[str] | None = None
    """If given, they part the sections in place of fences."""

    def fill(self, template: str) -> str:
        """One pass, so a placeholder inside a rollout stays text."""
        texts = fence_slots(self.slots) | {
            name: sendable(text) for name, text in self.plain.items()
        }
        if self.markers is not None:  # Several speakers in one slot still need their fences.
            slots = self.slots.items()
            texts |= {n: unfenced(s, self.markers, fenced=texts[n]) for n, s in slots}
        pieces = _PLACEHOLDER.split(template)
        for at in range(1, len(pieces), 2):
            pieces[at] = texts.get(pieces[at].strip(), "{{" + pieces[at] + "}}")
            if not pieces[at]:
                pieces[at + 1] = pieces[at + 1].lstrip("\n")
        return "".join(pieces)

    @property
    def untrusted(self) -> str:
        return "\n".join([section.text for slot in self.slots.values() for section in slot])

    def conversation(self) -> list[dict[str, str]]:
        """The task and the response as messages, for a model whose chat template is its prompt."""
        said = [
            ("assistant" if s.title.endswith("ASSISTANT") else "user", s)
            for s in self.slots["prompt"]
        ]
        said += [("assistant", section) for section in self.slots["completion"]]
        return [
            {
                "role": role,
                "content": "\n\n".join(unfenced([s], self.markers or ()) for _, s in run),
            }
            for role, run in groupby(said, key=lambda pair: pair[0])
        ]

    def answer(self, verdicts: Sequence[str], reason: str, reply: str | None = None) -> str:
        """The reply that an example teaches."""
        scales = self.form.scales
        wanted = {name: scale.labels for name, scale in scales.items()}
        if isinstance(self.form, Form):
            wanted = {name: labels for name, labels in self.form.fields.items() if labels}
        if len(verdicts) != len(wanted):
            raise ValueError(f"expected {len(wanted)} verdict(s), got {len(verdicts)}")
        given = dict(zip(wanted, verdicts, strict=True))
        given |= {name: scale.spelt(given[name]) for name, scale in scales.items()}
        for name, verdict in given.items():
            if verdict not in wanted[name] and (not scales or scales[name].value(verdict) is None):
                raise ValueError(f"the verdict {verdict!r} is not one of {list(wanted[name])}")
        if reply is None:
            return self.form.write(given, reason)
        if not (found := self.form.find(reply)) or not given.items() <= found.fields.items():
            raise ValueError("its reply does not give its verdict")
        return reply


def placeholders(template: str) -> set[str]:
    return {name.strip() for name in _PLACEHOLDER.findall(template)}


def check_template(template: str, known: Collection[str], required: Collection[str]) -> None:
    used = {name for name in placeholders(template) if re.fullmatch(r"\w+", name)}
    if unknown := sorted(used - set(known)):
        raise ValueError(
            f"template: unknown placeholder {unknown[0]!r}; {suggest(unknown[0], known)}"
        )
    if missing := sorted(set(required) - used):
        raise ValueError(
            f"template: it lacks {{{{{missing[0]}}}}}, so the judge would not see that"
        )
