"""The JSON object that a judge replies with: its schema, and reading it back."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from ...providers.base import Reading
from .find_objects import find_objects
from .scale import Scale

_REASON_LENGTH = 300
_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+[nrtf]")
_CODE_FENCE = re.compile(r"\s*+(```(json)?)?\s*+", re.IGNORECASE)
# The sentence goes on to disown the object, as in `{...} would be wrong`.
_DISOWNED = re.compile(
    r"[ `]*+(is|was|would|will|does|should)(n't|( be| \w+ly)*+ (not|wrong|incorrect|false))\b"
)


@dataclass(frozen=True)
class Form:
    """What a judge fills in."""

    fields: Mapping[str, Sequence[str]]
    """Each field's labels, or none for a reason, which comes first so that a verdict can follow
    from it."""
    wording: str
    """The same, as the prompt puts it."""
    scales: Mapping[str, Scale] = field(default_factory=dict)
    """What the labels are worth, where the user chose that."""

    @cached_property
    def schema(self) -> dict[str, Any]:
        properties = {
            name: {"type": "string"}
            | ({"enum": list(labels)} if labels else {"maxLength": _REASON_LENGTH})
            for name, labels in self.fields.items()
        }
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    @cached_property
    def _spellings(self) -> dict[str, dict[str, str]]:
        return {n: {x.lower(): x for x in labels} for n, labels in self.fields.items() if labels}

    def find(self, reply: str) -> Reading | None:
        """The verdict in a reply, with or without prose or a code fence around it.

        Of verdicts that disagree, the last counts only as the conclusion of some reasoning.
        """
        objects = [
            (fields, before, source, after)
            for value, before, source, after in find_objects(reply)
            if (fields := self._fields_of(value)) is not None
        ]
        if not objects:
            return None
        fields, before, source, after = objects[-1]
        opens, ends = _CODE_FENCE.fullmatch(objects[0][1]), _CODE_FENCE.fullmatch(after)
        verdicts = {tuple(found[name] for name in self._spellings) for found, *_ in objects}
        if (len(verdicts) > 1 and (opens or not ends)) or _DISOWNED.match(after):
            return None
        return Reading(fields, source, stands_alone=bool(ends and _CODE_FENCE.fullmatch(before)))

    def read(self, reply: str, untrusted: str) -> dict[str, str] | None:
        """Every field, or None if a verdict is missing or may be a quotation of `untrusted`.

        An object among prose counts only if `untrusted` states none of its verdicts. Alone, it
        counts unless it is a copy.
        """
        if (found := self.find(reply)) is None:
            return None
        fields, quoted = found.fields, _as_quoted(untrusted)
        stated = [_states(quoted, name, fields[name]) for name in self._spellings]
        if not any(stated):
            return fields
        reasons = [text for name, text in fields.items() if name not in self._spellings]
        is_echo = _letters(found.source) in _letters(untrusted)
        is_copy = is_echo or (all(stated) and _holds(quoted, reasons))
        return fields if found.stands_alone and not is_copy else None

    def write(self, verdicts: Mapping[str, str], reason: str) -> str:
        """The reply that gives these verdicts."""
        if not reason and len(verdicts) < len(self.fields):
            raise ValueError("it needs a reason, or set explain: false")
        return json.dumps({n: verdicts.get(n, reason) for n in self.fields}, ensure_ascii=False)

    def _fields_of(self, value: Mapping[str, Any]) -> dict[str, str] | None:
        verdicts = {}
        for name, spellings in self._spellings.items():
            if (label := spellings.get(str(value.get(name)).strip().lower())) is None:
                return None
            verdicts[name] = label
        reasons = {n: str(value.get(n) or "").strip() for n in self.fields if n not in verdicts}
        return reasons | verdicts

    def is_stated_in(self, untrusted: str) -> bool:
        """Whether the text gives a verdict of this form, which `read` would have to doubt."""
        text = _as_quoted(untrusted)
        return any(_states(text, name, x) for name, labels in self.fields.items() for x in labels)


@cache
def numbered_form(count: int, labels: tuple[str, ...], explain: bool) -> Form:
    """`verdict_1` to `verdict_{count}`, each after its reason."""
    fields: dict[str, tuple[str, ...]] = {}
    for number in range(1, count + 1):
        if explain:
            fields[f"reason_{number}"] = ()
        fields[f"verdict_{number}"] = labels
    reason = '"reason_1": one short sentence of evidence, ' if explain else ""
    choices = " or ".join(f'"{label}"' for label in labels)
    more = f', and so on up to "verdict_{count}"' if count > 1 else ""
    return Form(fields, f'{{{reason}"verdict_1": {choices}{more}}}')


def _as_quoted(text: str) -> str:
    if "\\" in text:  # A quotation's escapes are undone when it is read as JSON.
        text = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", text)
    return text.lower()


def _states(text: str, name: str, label: str) -> bool:
    """Whether the text gives this label for this field, however it spaces and quotes them.

    "Verdict: a fine film" does not give the label A.
    """
    name, label = name.lower(), label.lower()
    if name not in text:
        return False
    gap = r"\W*+" if label[:1].isalnum() else r"\W{0,40}?"
    return bool(re.search(rf"{re.escape(name)}[^\w:]*+:{gap}{re.escape(label)}(?! ?\w)", text))


def _holds(text: str, reasons: Sequence[str]) -> bool:
    letters = _letters(text)
    return all(_letters(_ESCAPE.sub("", reason)) in letters for reason in reasons)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
