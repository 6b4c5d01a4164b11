"""Finds a family: by its name, in a templated prompt, or by the signs in a completion."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ...._support.errors import suggest
from ...errors import DataError
from ...quoted import without_quoted
from .family import Family
from .markers import HEADERS, Finder, Marker, markers_of
from .table import FAMILIES, OTHER_NAMES

FamilySpec = str | os.PathLike[str] | Mapping[str, Any]
"""A family's name, its description, or the path of a YAML or JSON file that holds one."""

_TOKEN = re.compile(r"\s*(?:<[^<>\s]{1,30}>|\[(?:gMASK|/?INST)\]|\]~!b\[|〈\|EOS\|〉)")


def find_family(spec: FamilySpec) -> Family:
    """Raises `DataError` for an unknown name or a faulty description."""
    if isinstance(spec, os.PathLike) or (
        isinstance(spec, str) and spec.lower().endswith((".yaml", ".yml", ".json"))
    ):
        return _from_file(Path(spec).expanduser())
    return family_named(spec)


def family_named(spec: Any) -> Family:
    """As `find_family`, but it opens no file, so that a row may be trusted with it."""
    if isinstance(spec, Mapping):
        spec = json.dumps(dict(spec), default=repr)
    if not isinstance(spec, str):
        raise DataError(f"family must be a name or a description, got {type(spec).__name__}")
    return _named(spec.strip())


@lru_cache(maxsize=64)
def _named(name: str) -> Family:
    if name.startswith("{"):
        from .description import described

        try:
            description = json.loads(name)
        except (ValueError, RecursionError) as error:
            raise DataError(f"the family's description is not valid JSON: {error}") from None
        return described(description, _by_prefix)
    return _by_prefix(name)


def _by_prefix(name: str) -> Family:
    """`Qwen/Qwen3-8B` and `gemma_4` will do."""
    names = {_without_separators(key): key for key in FAMILIES}
    names |= {_without_separators(key): family for key, family in OTHER_NAMES.items()}
    given = _without_separators(name.rpartition("/")[2].lower().removeprefix("meta-"))
    if fitting := [key for key in names if given.startswith(key)]:
        return FAMILIES[names[max(fitting, key=len)]]
    raise DataError(f"there is no model family {name[:60]!r}; {suggest(name[:60], FAMILIES)}")


def _without_separators(name: str) -> str:
    return re.sub(r"[\s_-]", "", name)


def _from_file(path: Path) -> Family:
    import yaml

    try:
        description = yaml.safe_load(path.read_bytes())
        if not isinstance(description, dict):
            raise DataError("expected a mapping that describes a family")
        return family_named(description)
    except (OSError, yaml.YAMLError, DataError) as error:
        raise DataError(f"{path}: {error}") from None


def family_of_prompt(prompt: str, evidence: str = "") -> Family | None:
    """The family whose chat template made the prompt, if one did.

    Signs in the prompt or in `evidence` decide among families that share their headers.
    """
    if not (first := _any_header().search(prompt)):
        return None
    fitting = [
        family
        for family in FAMILIES.values()
        if _headers(family).match(prompt, first.start) and is_templated(prompt, family)
    ]
    return _by_signs(fitting, f"{prompt}\n{evidence}")


def family_of_tokens(tokens: str) -> Family | None:
    """The family whose assistant header a vocabulary's added tokens spell, as a base model's do."""
    fitting = [
        family
        for family in FAMILIES.values()
        if (pieces := _TOKEN.findall(_assistant_header(family)))
        and all(f"\n{piece}\n" in f"\n{tokens}\n" for piece in pieces)
    ]
    return _by_signs(fitting, tokens)


def _assistant_header(family: Family) -> str:
    """The shortest one, since some have a part that only a few of the family's models write."""
    own = [header for header, role in family.headers.items() if role == "assistant"]
    return min(own, key=len, default="")


def _by_signs(fitting: list[Family], text: str) -> Family | None:
    signed = (family for family in fitting if _signs(family).search(text))
    return next(signed, fitting[0] if fitting else None)


def is_templated(prompt: str, family: Family) -> bool:
    """Whether the prompt leads up to the assistant's turn, and does not just talk of headers."""
    found = _headers(family).all(prompt)
    if not found or found[-1].marker.role != "assistant":
        return False
    if not prompt[: found[0].start].strip() or _TOKEN.match(prompt):
        return True
    rest = markers_of(family).but().all(tail := prompt[found[-1].end :])
    return len(found) > 1 and not tail[rest[-1].end if rest else 0 :].strip()


def guess_family(texts: Iterable[str]) -> Family | None:
    """The family of the first sign outside code."""
    finder = _all_signs()
    for text in texts:
        if finder.search(text) and (sign := finder.search(without_quoted(text))):
            return FAMILIES[sign.marker.role]
    return None


def stripped_form(family: Family, texts: list[str], is_known: bool) -> Family | None:
    """The family's stripped spellings, if the texts show them and none of its special tokens."""
    if not (stripped := family.stripped):
        return None
    shown = any(map(_signs(stripped).search, texts))
    if is_known and not shown:  # With the family known, an opening marker is evidence enough.
        openings = (markers_of(stripped).of("think", "break").match(text, 0) for text in texts)
        shown = any(mark and (mark.marker.own or mark.marker.kind == "break") for mark in openings)
    return stripped if shown and not has_tokens(family, texts) else None


def has_tokens(family: Family, texts: list[str]) -> bool:
    """Whether the texts were evidently decoded with their special tokens."""
    tokens = markers_of(family).of("end", "break", *HEADERS)
    return any(tokens.search(text) for text in texts) or (
        family.unmarked_thinking is not None and any(map(_signs(family).search, texts))
    )


@lru_cache(maxsize=128)
def _headers(family: Family) -> Finder:
    return Finder(Marker("other_role", *header) for header in family.headers.items())


@lru_cache(maxsize=128)
def _signs(family: Family) -> Finder:
    return Finder(Marker("text", sign) for sign in family.signs)


@cache
def _any_header() -> Finder:
    spellings = dict.fromkeys(header for family in FAMILIES.values() for header in family.headers)
    return Finder(Marker("other_role", spelling) for spelling in spellings)


@cache
def _all_signs() -> Finder:
    return Finder(
        Marker("text", sign, name)
        for name, family in FAMILIES.items()
        for sign in family.signs + (family.stripped.signs if family.stripped else ())
    )
