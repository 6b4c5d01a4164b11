"""Text that the policy is known not to have written: tools' results, and the user's replies."""

import re
from collections.abc import Iterator

from ..scanning import skip
from .draft import Draft
from .families.blocks import BARE_ROLE
from .families.family import Family
from .families.markers import HEADERS, STEP, Marker, Markers, markers_of
from .families.result_syntaxes import read_outputs
from .families.table import SEARCH_TAGS, TOOL_TAGS

_OBSERVATION = re.compile(rf"Observation{STEP}")
_BARE_ASSISTANT_LAST = re.compile(r'(?<=[\n">])(?:assistant|model)\Z')


def environment_markers(families: tuple[Family, ...]) -> Markers:
    """The environment may use any result tag, whatever the policy has written."""
    return markers_of(*dict.fromkeys([*families, TOOL_TAGS, *SEARCH_TAGS.values()]))


def split_messages(text: str, markers: Markers) -> Iterator[tuple[str, str]]:
    """Each message's role and its text without tokens. What comes before any has the role ""."""
    role, position = "", 0
    for header in markers.of(*HEADERS).all(text):
        yield role, _trimmed(text[position : header.start], markers)
        role, position = header.marker.role, header.end
    yield role, _trimmed(text[position:], markers)


def _trimmed(text: str, markers: Markers) -> str:
    """Without the template's tokens at either end."""
    text = markers.without_ends(text)
    marks = markers.of("end", "break", "ignored").all(text)
    start, end = 0, len(text)
    while marks and not text[marks[-1].end : end].strip():
        end = marks.pop().start
    for mark in marks:
        if text[start : mark.start].strip():
            break
        start = mark.end
    return text[start:end].strip()


def add_environment_text(draft: Draft, text: str, markers: Markers, role: str = "") -> None:
    """Add results, a reply or both. Without a `role`, untagged text answers any open call."""
    if draft.finished and draft.open_call() is None:
        return
    messages = list(split_messages(text, markers))
    for index, (own_role, body) in enumerate(messages):
        if index == len(messages) - 1:
            body = _without_next_turn(body, markers)
        if draft.calls and (bare := BARE_ROLE.match(body)):
            own_role, body = "user" if bare[1] == "user" else "tool", body[bare.end() :]
        if body or own_role == "tool" or len(messages) == 1:
            is_result = "tool" in (role, own_role) or (not role and bool(body))
            _add_message(draft, body, markers, is_result)


def _without_next_turn(text: str, markers: Markers) -> str:
    """The template's opening of the next turn: a bare role, an open thought or an empty one."""
    for mark in reversed(markers.of("think", "end_think").all(text)[-2:]):
        if not text[mark.end :].strip():
            text = text[: mark.start].rstrip()
    return _BARE_ASSISTANT_LAST.sub("", text).rstrip()


def _add_message(draft: Draft, text: str, markers: Markers, is_result: bool) -> None:
    bodies, rest = tagged_results(text, markers) if draft.calls else ([], text)
    call = None if bodies else draft.open_call()
    label = _OBSERVATION.match(rest)
    expected = draft.awaits_observation or is_result
    if call is not None and (label or (expected and draft.calls[call].valid)):
        bodies, rest = [rest[label.end() if label else 0 :]], ""
    for body in bodies:
        for output in read_outputs(markers.result_syntax, body):
            draft.result(output.text, trusted=True, is_error=output.is_error)
    if rest:
        draft.replies.append(rest)


def tagged_results(text: str, markers: Markers) -> tuple[list[str], str]:
    """The inside of each result that the text begins with, and what follows them."""
    own = [result for family in markers.families for result in family.message_results]
    first = tuple(Marker("result", result.opens, result=result) for result in own)
    openers = markers.of("result", "ignored", first=first)
    bodies, position = [], 0
    # Where the policy stopped on the opening token, the first result has only its closing one.
    lone = markers.of("result", "stray").search(text)
    closers = [result.closes for result in markers.families[0].results]
    if lone and lone.marker.kind == "stray" and lone.marker.spelling in closers:
        bodies, position = [text[: lone.start]], lone.end
    while mark := openers.match(text, skip(text, position)):
        position = mark.end
        if result := mark.marker.result:
            closer = markers.of(first=(Marker("text", result.closes),)).search(text, position)
            bodies.append(text[position : closer.start if closer else None])
            position = closer.end if closer else len(text)
    return bodies, text[position:].strip()
