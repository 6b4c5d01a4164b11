"""Whether a judge's prompt is still the one that stored scores, or a fitted curve, came from."""

import json
from collections.abc import Iterable

from ...parsers.data.reader import short_hash
from ...parsers.json_values import spelt_out
from .base import LLMJudge
from .turn_questions import FIRST, READY
from .turns import Turns

OLD_WORDING = "For the wording that used to be the default, set `question: v1` on the turns judge."


def prompt_hash(judges: Iterable[LLMJudge]) -> str | None:
    """Of what the judges say to their models, whether a spec or a default supplies it."""
    prompts = [judge._prompt_parts() for judge in judges]
    return short_hash(json.dumps(prompts, default=spelt_out, sort_keys=True)) if prompts else None


def reworded(judges: Iterable[LLMJudge]) -> list[LLMJudge]:
    """Those with a wording that the first release, which recorded no prompts, did not have."""
    later = [wording for wording in READY.values() if wording != FIRST]
    return [judge for judge in judges if isinstance(judge, Turns) and judge._wording in later]
