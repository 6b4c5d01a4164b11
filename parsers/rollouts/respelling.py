"""A turn's raw text in the common tags, for judges that look at its layout."""

from ..quoted import without_quoted
from .families.blocks import read_blocks
from .families.choose import family_named, stripped_form
from .families.markers import Markers, markers_of
from .families.table import TOOL_TAGS, UNKNOWN
from .records import Turn
from .rollout import Rollout

_TOKENS = ("end", "ignored", "break", "assistant")


def markers_in(rollout: Rollout) -> Markers:
    return markers_of(UNKNOWN if rollout.family is None else family_named(rollout.family))


def with_think_tags(rollout: Rollout, turn: Turn, hide_quoted: bool = False) -> str:
    """`turn.raw` with `<think>` for a known family's own thinking, and none of its other tokens.

    With `hide_quoted`, tags in code and in a call's arguments are replaced by dots.
    """
    raw, plain = turn.raw, markers_in(rollout)
    family = plain.families[0]
    if rollout.family is None and not (hide_quoted and turn.calls):
        return without_quoted(raw) if hide_quoted else raw
    markers = markers_of(*filter(None, [family, stripped_form(family, [raw], True), TOOL_TAGS]))
    has_own = bool(family.thinking)
    pieces, thinking = [], has_own and turn.starts_in_thinking
    for block in read_blocks(raw[: markers.end_of(raw)], markers):
        source = raw[block.start : block.end]
        if block.own:
            thinking = block.kind == "think"
            source = "<think>" if thinking else "</think>"
        elif thinking and block.kind == "break":
            source, thinking = "</think>", False
        elif thinking and block.kind in ("think", "end_think"):
            source = ""  # Text, inside the family's own thought.
        elif block.kind in _TOKENS and rollout.family is not None:
            source = ""
        elif hide_quoted and block.kind == "call" and block.closed:
            source = source.replace("<", "·")
        elif hide_quoted and block.kind == "text":
            source = without_quoted(source)
        pieces.append(source)
    return "".join(pieces)
