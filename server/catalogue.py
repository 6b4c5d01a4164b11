"""The judges that a server offers, by name."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ..calibration.model.reward_model import RewardModel
from ..judge import Judge, SpecError, load
from ..judge.files.lines import judge_hash
from ..judge.files.rewrite import rewrite
from ..judge.remote.protocol import ServedJudge
from ..judge.settings import Settings
from ..judge.spec import Spec
from ..parsers import Message, Rollout, Turn

Kind = TypeVar("Kind", bound=Settings)

Judges = Spec | Sequence[Spec]
"""One spec, several, or a mapping from names to specs."""

_NAME = r"[A-Za-z0-9][\w.-]{0,63}"
_NAMED = re.compile(rf"({_NAME})=(.+)", re.ASCII | re.DOTALL)
_SAMPLE = Rollout(
    prompt=(Message("user", "Ready?"),), turns=(Turn(text="Yes", reply="Good"),), reference="Yes"
)


def load_judges(judges: Judges) -> dict[str, Judge]:
    """Text may be `NAME=SPEC`. Else a file gives its own name, and another spec its judge's."""
    if isinstance(judges, Mapping) and "type" not in judges:
        pairs = [(name, load(spec)) for name, spec in judges.items()]
    elif isinstance(judges, Sequence) and not isinstance(judges, str):
        pairs = [_named(spec) for spec in judges]
    else:
        pairs = [_named(judges)]
    if not pairs:
        raise SpecError("there is no judge to serve")
    named: dict[str, Judge] = {}
    for name, judge in pairs:
        if not re.fullmatch(_NAME, name, re.ASCII):
            raise SpecError(f"{name!r} cannot name a judge in a URL: write NAME=SPEC")
        if name in named:
            raise SpecError(f"two judges are called {name!r}: write NAME=SPEC")
        named[name] = judge
    return named


def _named(spec: Spec) -> tuple[str, Judge]:
    if isinstance(spec, str) and (found := _NAMED.fullmatch(spec)) and not _path(spec):
        return found[1], load(found[2])
    judge = load(spec)
    if spec != judge.name and (path := _path(spec)):
        return path.resolve().name if path.is_dir() else path.stem, judge
    return judge.name, judge


def _path(spec: object) -> Path | None:
    try:
        path = Path(spec).expanduser() if isinstance(spec, str | Path) else None
        return path if path and path.exists() else None
    except (OSError, RuntimeError):  # An inline spec may be too long for a name.
        return None


def described(name: str, judge: Judge) -> ServedJudge:
    return ServedJudge(
        name=name,
        type=judge.name,
        hash=judge_hash(judge),
        needs_reference=judge.needs_reference,
        needs_groups=judge.needs_groups,
        scores_outcome=judge.scores_outcome,
        scores_turns=judge.scores_turns,
    )


def warm_up(judge: Judge) -> None:
    """Load each reward model. No other judge is run, as that could cost money."""
    for model in settings_in(judge, RewardModel):
        model.run([_SAMPLE])


def settings_in(judge: Judge, kind: type[Kind]) -> list[Kind]:
    """The judges, models or tools of one kind, at every depth."""
    found: list[Settings] = []
    rewrite(judge, lambda settings: found.append(settings) or settings)
    return [settings for settings in found if isinstance(settings, kind)]
