"""Reading a spec's text, within stated limits."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml

MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:merge":
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"  # A route for `no` or `007` is for that text.
        return super().construct_mapping(node, deep)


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
        return _parse(content)
    except OSError as error:
        raise ValueError(f"cannot read it: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("not UTF-8 or UTF-16 text") from None
    except RecursionError:
        raise ValueError(f"a spec may nest at most {MAX_DEPTH} levels") from None


def _parse(content: bytes) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError:
        if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b"\t" in content:
            # JSON may be indented with tabs, which YAML forbids, and has none inside its strings.
            return _parse(content.replace(b"\t", b" "))
        raise


def check_size(spec: Any) -> None:
    """Refuse what YAML aliases can make of a small file: a cycle, or an enormous tree."""
    pending, count = [(spec, 0)], 0
    while pending:
        value, depth = pending.pop()
        count += 1
        if depth > MAX_DEPTH:
            raise ValueError(f"a spec may nest at most {MAX_DEPTH} levels")
        if count > MAX_VALUES:
            raise ValueError(f"a spec may hold at most {MAX_VALUES:,} values")
        if isinstance(value, Mapping | list | tuple):
            inner = value.values() if isinstance(value, Mapping) else value
            pending.extend((item, depth + 1) for item in inner)
