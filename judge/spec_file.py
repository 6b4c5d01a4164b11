"""Reading a spec's text, within stated limits."""

import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from ..parsers.data.source import text_pieces
from ..parsers.json_values import no_repeats

MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_VALUES = 100_000

_TOO_DEEP = f"a spec may nest at most {MAX_DEPTH} levels"
_TOO_MANY = f"a spec may hold at most {MAX_VALUES:,} values"


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last."""

    _entries = 0

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(
                    problem="a key must be text", problem_mark=key.start_mark
                )
            if key.tag != "tag:yaml.org,2002:merge":
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"  # A route for `no` or `007` is for that text.
        super().flatten_mapping(node)
        # `<<` copies entries, overridden ones too, and this node may be merged again.
        node.value = list({key.value: (key, value) for key, value in node.value}.values())
        self._entries += len(node.value)
        if self._entries > MAX_VALUES:
            raise ValueError(_TOO_MANY)


# PyYAML alone reads 1e-3 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def read_spec_file(source: Path | str) -> Any:
    """Parse YAML or JSON from a file, or from the text itself."""
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        else:
            content = source.encode()
        if len(content) > MAX_BYTES:
            raise ValueError(f"a spec may have at most {MAX_BYTES:,} bytes")
        if isinstance(source, Path):
            source = "".join(text_pieces(io.BufferedReader(io.BytesIO(content)), None, str(source)))
        return _parse(source)
    except OSError as error:
        raise ValueError(f"cannot read it: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("not text: it holds control characters") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def _parse(text: str) -> Any:
    try:  # YAML misreads some JSON: tabs, and characters escaped as surrogate pairs.
        return json.loads(text, object_pairs_hook=no_repeats)
    except json.JSONDecodeError:
        return yaml.load(text, _Loader)


def check_size(spec: Any) -> None:
    """Refuse what YAML aliases can make of a small file: a cycle, or an enormous tree."""
    pending, count = [(spec, 0)], 0
    while pending:
        value, depth = pending.pop()
        count += 1
        if depth > MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        if count > MAX_VALUES:
            raise ValueError(_TOO_MANY)
        if isinstance(value, Mapping | list | tuple):
            inner = value.values() if isinstance(value, Mapping) else value
            pending.extend((item, depth + 1) for item in inner)
