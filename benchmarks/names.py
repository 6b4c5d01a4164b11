"""What a judge is called in tables and on pages."""

import os
from pathlib import Path

from ..judge import Judge


def shown_name(spec: object, judge: Judge) -> str:
    """The name of its spec file, or else its type and its model."""
    if isinstance(spec, str | os.PathLike) and os.path.exists(spec):
        return Path(spec).stem
    model = getattr(judge, "model", None)
    return f"{judge.name} {model}" if isinstance(model, str) else judge.name
