"""One question for a judge, and the messages that put it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..._support.errors import suggest
from ..fence import Section, fence_slots, sendable
from .formats.json_object import Form

# Any other brace is text, so a template can hold JSON and LaTeX.
_PLACEHOLDER = re.compile(r"\{\{(\s*\w+\s*)\}\}")


@dataclass(frozen=True, slots=True)
class Case:
    slots: Mapping[str, Sequence[Section]]
    """What each placeholder stands for, to be fenced."""
    form: Form
    plain: Mapping[str, str] = field(default_factory=dict)
    """The placeholders that stand for the user's own words, which the judge is to follow."""
    turns: Sequence[int] = ()
    """The numbers of the turns that it asks about, if not about the outcome."""

    def fill(self, template: str) -> str:
        """One pass, so a placeholder inside a rollout stays text."""
        texts = fence_slots(self.slots) | {
            name: sendable(text) for name, text in self.plain.items()
        }
        pieces = _PLACEHOLDER.split(template)
        for at in range(1, len(pieces), 2):
            pieces[at] = texts[pieces[at].strip()]
            if not pieces[at]:
                pieces[at + 1] = pieces[at + 1].lstrip("\n")
        return "".join(pieces)

    @property
    def untrusted(self) -> str:
        return "\n".join([section.text for slot in self.slots.values() for section in slot])

    def answer(self, verdicts: Sequence[str], reason: str) -> str:
        """The reply that an example teaches."""
        wanted = {name: labels for name, labels in self.form.fields.items() if labels}
        if len(verdicts) != len(wanted):
            raise ValueError(f"expected {len(wanted)} verdict(s), got {len(verdicts)}")
        given = dict(zip(wanted, verdicts, strict=True))
        for name, verdict in given.items():
            if verdict not in wanted[name]:
                raise ValueError(f"the verdict {verdict!r} is not one of {list(wanted[name])}")
        if not reason and len(given) < len(self.form.fields):
            raise ValueError("it needs a reason, or set explain: false")
        return json.dumps({n: given.get(n, reason) for n in self.form.fields}, ensure_ascii=False)


def placeholders(template: str) -> set[str]:
    return {name.strip() for name in _PLACEHOLDER.findall(template)}


def check_template(template: str, known: Collection[str], required: Collection[str]) -> None:
    used = placeholders(template)
    if unknown := sorted(used - set(known)):
        raise ValueError(
            f"template: unknown placeholder {unknown[0]!r}; {suggest(unknown[0], known)}"
        )
    if missing := sorted(set(required) - used):
        raise ValueError(
            f"template: it lacks {{{{{missing[0]}}}}}, so the judge would not see that"
        )
