"""The model card."""

import json
import textwrap
from pathlib import Path
from typing import Any

from ...benchmarks.scoring.table import as_text

_CARD = """\
---
library_name: transformers
pipeline_tag: text-classification
base_model: {base}
tags: [reward-model, fairturn]
---

# A reward model

Fine-tuned with fairturn for {steps:,} steps on {examples:,} examples, from labels for {labels}.
It is {calibrated}. It reads fairturn's own layout of a rollout, cut to {max_length:,} tokens, so
use it through `fairturn.judge.load(FOLDER)`.

## Test figures

{figures}

They hold for rollouts like these. A policy drifts as it trains, so audit the model and check it
against fresh labels.
"""
_BY_TEACHER = (
    "The labels are a teacher judge's, so what looks like error is disagreement with it.\n\n"
)


def model_card(metrics: dict[str, Any]) -> str:
    figures = "None: no question fell in the test part."
    if metrics["test"]:
        figures = (
            _BY_TEACHER * metrics["by_teacher"]
            + "On questions that it was neither trained nor calibrated on:\n\n"
        )
        figures += textwrap.indent(as_text(metrics["test"]), "    ")
    base = metrics["options"]["base"]
    words = {
        "base": json.dumps(Path(base).name if Path(base).is_dir() else base),
        "calibrated": "calibrated" if metrics["calibrated"] else "not calibrated",
        "figures": figures,
    }
    return _CARD.format_map(metrics | words)
