"""The judges that a server offers, by name."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._support.errors import FairturnError
from ..calibration.model.reward_model import RewardModel
from ..judge import Judge, JudgeError, SpecError, load
from ..judge.files.lines import judge_hash
from ..judge.files.rewrite import settings_in
from ..judge.providers.base import open_provider
from ..judge.providers.settings import ModelSettings
from ..judge.remote.protocol import ServedJudge
from ..judge.settings import Settings
from ..judge.spec import Spec
from ..parsers import Message, Rollout, Turn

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


def warm_up(judges: Mapping[str, Judge]) -> str | None:
    """Load the reward models, and say why any judge cannot score. It calls no paid model."""
    for model in settings_in(dict(judges), RewardModel):
        model.run([_SAMPLE])
    problems = []
    for name, judge in judges.items():
        try:
            _check_keys(judge)
        except FairturnError as error:
            problems.append(f"the judge {name} cannot score: {error}")
    return "; ".join(problems) or None


def _check_keys(judge: Judge) -> None:
    for settings in settings_in(judge, Settings):
        variable = getattr(settings, "api_key_env", None)
        if variable and not os.environ.get(variable, "").strip():
            raise JudgeError(f"no API key: set {variable} in the environment")
        # Only a provider knows its default key. Opening an `hf/` one could download the model.
        if isinstance(settings, ModelSettings) and settings.provider != "hf":
            open_provider(settings).check_key()
