"""A rollout as a row of a gold file, whole, for a page to export beside its shortened text."""

import base64
import hashlib
import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

from ...parsers import Rollout
from ...parsers.data.columns import KNOWN_NAMES, plain_name
from ...parsers.json_values import as_json
from ...parsers.rollouts.parsed import as_completion
from ..gold.reader import ANY_LABEL, LABEL_NAMES, is_picked_hard, question_id

_OLD_LABELS = frozenset(map(plain_name, ("turn_labels", "step_labels", "picked", ANY_LABEL)))
_READ_AS_MORE = "picked version meta steps cut_into_steps tools truncated environment_spans"
_KEPT_INSIDE = KNOWN_NAMES | LABEL_NAMES | frozenset(map(plain_name, _READ_AS_MORE.split()))
"""A reader would give these columns a role, so they stay inside the completion."""


@dataclass(frozen=True, slots=True)
class Whole:
    """What a page holds in full or not at all."""

    packed: str


def gold_row(rollout: Rollout) -> dict[str, Any]:
    """`whole` has three lines of JSON: the usual columns, the row's others, and the completion.

    The page joins them as text, since JavaScript would round a long number.
    """
    meta = {name: value for name, value in rollout.meta.items() if not _is_old_label(name, value)}
    # A trainer may name a question's group anew at each step.
    is_logged = "log_group" in meta or {"version", "score"} <= meta.keys()
    group = (not is_logged and rollout.group) or question_id(rollout)
    usual = {"id": rollout.id, "group": group, "prompt": rollout.question}
    completion = as_completion(replace(rollout, meta=meta))
    parts = (
        usual | {"reference": rollout.given_reference},
        {name: value for name, value in meta.items() if plain_name(str(name)) not in _KEPT_INSIDE},
        completion,
    )
    content = "\n".join(json.dumps(as_json(part)) for part in parts).encode()
    return {
        "key": hashlib.sha256(content).hexdigest()[:16],
        "question": group,
        "hard": is_picked_hard(rollout.meta) or None,
        "whole": Whole(base64.b64encode(zlib.compress(content, 3)).decode()),
    }


def _is_old_label(name: str, value: Any) -> bool:
    """Some trainers keep the right answer under `label`."""
    is_verdict = name == "label" and isinstance(value, bool)
    return is_verdict or plain_name(str(name)) in _OLD_LABELS
