"""The JSON object that a judge replies with: its schema, and reading it back."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

_REASON_LENGTH = 300
_CODE_BLOCK = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+[nrtf]")
_MOST_STARTS = 20


@dataclass(frozen=True)
class Form:
    """What a judge fills in."""

    fields: Mapping[str, Sequence[str]]
    """Each field's labels, or none for a reason, which comes first so that a verdict can follow
    from it. Labels must start differently: a local model picks one by its first token."""
    wording: str
    """The same, as the prompt puts it."""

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

    def read(self, reply: str, untrusted: str) -> dict[str, str] | None:
        """Every field, or None if a verdict is missing or may be a quotation of `untrusted`.

        Where a server ignores the schema, the object may follow some prose. It then counts only
        if `untrusted` states none of its verdicts. Alone, it counts unless it is a copy.
        """
        if not reply.startswith(("{", "```")) and reply.count("</think>") == 1:
            reply = reply.partition("</think>")[2].strip()
        elif reply.startswith("<think>"):
            return None
        block = _CODE_BLOCK.fullmatch(reply)
        alone = _parse(block[1] if block else reply)
        found = alone or _last_object(reply) or {}
        verdicts = {}
        for name, spellings in self._spellings.items():
            if (label := spellings.get(str(found.get(name)).strip().lower())) is None:
                return None
            verdicts[name] = label
        reasons = {n: str(found.get(n) or "").strip() for n in self.fields if n not in verdicts}

        untrusted = _as_quoted(untrusted)
        stated = [_states(untrusted, name, label) for name, label in verdicts.items()]
        if any(stated) and (not alone or (all(stated) and _holds(untrusted, reasons))):
            return None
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


def _states(text: str, field: str, label: str) -> bool:
    """Whether the text gives this label for this field, however it spaces and quotes them.

    "Verdict: a fine film" does not give the label A.
    """
    field = field.lower()
    if field not in text:
        return False
    return bool(re.search(rf"{field}[^\w:]*+:\W*+{label.lower()}\b(?! \w)", text))


def _holds(text: str, reasons: Mapping[str, str]) -> bool:
    letters = _letters(text)
    return all(_letters(_ESCAPE.sub("", reason)) in letters for reason in reasons.values())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _last_object(reply: str) -> dict[str, Any] | None:
    reply = reply.rstrip("` \n")
    start = len(reply)
    for _ in range(_MOST_STARTS):
        if (start := reply.rfind("{", 0, start)) < 0:
            break
        if found := _parse(reply[start:]):
            return found
    return None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A quotation that breaks out of the reason's string would give a second verdict."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_no_repeats, strict=False)


def _parse(text: str) -> dict[str, Any] | None:
    try:
        found = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
