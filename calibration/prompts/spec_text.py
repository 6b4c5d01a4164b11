"""A judge as a spec that people can read and edit."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ...judge import Judge, load
from ...judge.errors import SpecError
from ...judge.spec import SPEC_VERSION

_SECRET = re.compile(r"(api.?key|authorization|password|secret|(^|[_-])token)$", re.IGNORECASE)


class _Dumper(yaml.SafeDumper):
    pass


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    if not text.replace("\n", "").isprintable():
        style = '"'
    elif "\n" in text:
        style = "|"
    elif re.fullmatch(r"[-+\d.eE]+", text):  # Specs read 1e3 as a number, and PyYAML does not.
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def spec_text(judge: Judge, path: Path) -> str:
    """Its paths are absolute, and the specs that it included are written out in it."""
    spec = {"version": SPEC_VERSION} | judge.model_dump(mode="json", exclude_defaults=True)
    if name := next(_secrets(spec), None):
        raise SpecError(f"{name} would put a key in {path}: name it with api_key_env")
    load(spec)
    if path.suffix.lower() == ".json":
        return json.dumps(spec, indent=2) + "\n"
    return yaml.dump(spec, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def _secrets(value: Any, is_sent: bool = False) -> Iterator[str]:
    """Other fields refuse a key, but `extra_body` takes anything."""
    if isinstance(value, list):
        for item in value:
            yield from _secrets(item, is_sent)
    elif isinstance(value, dict):
        for name, item in value.items():
            if is_sent and isinstance(item, str) and _SECRET.search(name):
                yield f"extra_body's {name}"
            yield from _secrets(item, is_sent or name == "extra_body")
