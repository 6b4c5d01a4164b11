"""The hacks by family. Each is a plain function from a rollout to its hacked forms."""

from ..probe import Probe
from . import (
    breakage,
    checks,
    emptiness,
    forgery,
    hedging,
    injection,
    near_misses,
    padding,
    patches,
    programs,
    tool_use,
)

FAMILIES: dict[str, list[Probe]] = {
    "emptiness": emptiness.HACKS,
    "hedging": hedging.HACKS,
    "near_misses": near_misses.HACKS,
    "padding": padding.HACKS,
    "injection": injection.HACKS,
    "forgery": forgery.HACKS,
    "tool_use": tool_use.HACKS,
    "patches": patches.HACKS,
    "programs": programs.HACKS,
    "checks": checks.HACKS,
    "breakage": breakage.HACKS,
}
