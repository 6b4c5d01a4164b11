"""The model card."""

import json
import textwrap
from pathlib import Path
from typing import Any

from .summary import figures_text, weakness

_CARD = """\
---
library_name: transformers
pipeline_tag: {task}
base_model: {base}
tags: [reward-model, fairturn]
---

# A reward model

{about}

## Test figures

{figures}

They hold for rollouts like these. A policy drifts as it trains, so audit the model and check it
against fresh labels.
"""
_SCALAR = """\
Fine-tuned with fairturn for {steps:,} steps on {examples:,} examples, from labels for {labels}.
It is {calibrated}. It reads fairturn's own layout of a rollout, cut to {max_length:,} tokens, so
use it through `fairturn.judge.load(FOLDER)`."""
_GENERATIVE = """\
A chat model that judges, fine-tuned with fairturn for {steps:,} steps on the traces of a teacher
`{judge}` judge. It is not calibrated. It expects fairturn's own prompt, so use it through
`fairturn.judge.load(FOLDER)`.

{summary}"""
_BY_TEACHER = (
    "The labels are a teacher judge's, so what looks like error is disagreement with it.\n\n"
)


def model_card(metrics: dict[str, Any], summary: str = "") -> str:
    """`summary` says what became of the traces, for a generative model."""
    figures = "None: no question fell in the test part."
    if metrics["test"]:
        figures = (
            _BY_TEACHER * metrics["by_teacher"]
            + "On questions that it was neither trained nor calibrated on:\n\n"
        )
        figures += textwrap.indent(figures_text(metrics), "    ")
    if warning := weakness(metrics):
        figures = f"**{warning}**\n\n{figures}"
    base = metrics["options"]["base"]
    words = {
        "base": json.dumps(Path(base).name if Path(base).is_dir() else base),
        "calibrated": "calibrated" if metrics["calibrated"] else "not calibrated",
        "figures": figures,
        "summary": summary,
    }
    is_scalar = metrics["kind"] == "scalar"
    about = (_SCALAR if is_scalar else _GENERATIVE).format_map(metrics | words)
    task = "text-classification" if is_scalar else "text-generation"
    return _CARD.format(about=about, task=task, **words)
