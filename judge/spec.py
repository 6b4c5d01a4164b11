"""Specs: judges written as YAML, JSON or a dict."""

import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationError, ValidationInfo

from .._support.errors import suggest
from .base import Judge
from .errors import SpecError
from .imports import anchor, import_object
from .settings import describe, spec_folder
from .spec_file import check_size, read_spec_file
from .types import known_types, type_path

SPEC_VERSION = 1
FOLDER_SPEC = "fairturn.yaml"
RECORDED = "recorded:"
"""Followed by a column's name, this is short for a `recorded` judge."""

_SUFFIXES = (".yaml", ".yml", ".json")
_including: ContextVar[tuple[Path, ...]] = ContextVar("including", default=())

Spec = Judge | str | os.PathLike[str] | Mapping[str, Any] | Callable[..., Any]


def load(spec: Spec = "answer") -> Judge:
    """Make a judge from a spec.

    The spec may be a type name, a YAML or JSON file, inline YAML or JSON, a trained reward model's
    folder, a dict, a function or a `Judge`. An invalid spec raises `SpecError`.

    >>> load({"type": "cascade", "judges": ["answer", "format"]}).name
    'cascade'
    """
    source, folder = "spec", Path.cwd()
    try:
        if isinstance(spec, os.PathLike) or (isinstance(spec, str) and _names_a_file(spec)):
            source = os.fspath(spec)
            file = Path(source).expanduser()
            spec, folder = _read(file)
        elif isinstance(spec, str) and _is_inline(spec):
            spec = read_spec_file(spec)
        check_size(spec)
        return _build(spec, folder)
    except ValidationError as error:
        raise SpecError(f"{source}: {describe(error)}") from None
    except ValueError as error:
        raise SpecError(f"{source}: {error}") from error.__cause__


def _read(path: Path) -> tuple[Any, Path]:
    """A file's spec, or a reward model's folder's, and where its relative paths start."""
    if not path.is_dir():
        return read_spec_file(path), path.resolve().parent
    if not (path / FOLDER_SPEC).exists():
        raise ValueError(
            f"the folder has no {FOLDER_SPEC}. If its training was stopped, run that again; for "
            "another reward model, write {type: reward_model, model: FOLDER}"
        )
    return read_spec_file(path / FOLDER_SPEC), path.resolve()


def _is_inline(text: str) -> bool:
    if text.startswith(RECORDED):
        return False
    return text.lstrip().startswith("{") or ": " in text or "\n" in text


def _names_a_file(text: str) -> bool:
    if type_path(text) or text.startswith(RECORDED):
        return False
    if os.path.exists(text):
        return True
    return not _is_inline(text) and text.lower().endswith(_SUFFIXES)


def _build(spec: Any, folder: Path) -> Judge:
    if isinstance(spec, Judge):
        return spec
    if isinstance(spec, type) and issubclass(spec, Judge):
        return spec()
    if callable(spec):
        spec = {"type": "function", "call": spec}
    if isinstance(spec, str) and spec.startswith(RECORDED):
        spec = {"type": "recorded", "column": spec.removeprefix(RECORDED).strip()}
    if isinstance(spec, str) and _names_a_spec(spec, folder):
        return _included(folder / spec)
    if isinstance(spec, str):
        spec = {"type": spec}
    if not isinstance(spec, Mapping):
        got = "nothing" if spec is None else f"a {type(spec).__name__}"
        raise ValueError(f"expected a judge's type name, or a mapping with a 'type', got {got}")
    fields = dict(spec)
    if (version := fields.pop("version", 1)) != SPEC_VERSION:
        raise ValueError(
            f"version: this fairturn reads spec version {SPEC_VERSION}, got {version!r}"
        )
    if not isinstance(kind := fields.pop("type", None), str):
        raise ValueError(f"a judge needs a 'type', one of: {', '.join(sorted(known_types()))}")
    return _judge_class(kind, folder).model_validate(fields, context={"folder": folder})


def _names_a_spec(text: str, folder: Path) -> bool:
    if type_path(text) or ":" in text:
        return False
    return text.lower().endswith(_SUFFIXES) or os.path.isfile(folder / text / FOLDER_SPEC)


def _included(path: Path) -> Judge:
    """A spec within a spec, such as one that `fairturn calibrate` wrote."""
    if (real := path.resolve()) in (outer := _including.get()):
        raise ValueError(f"{path} includes itself")
    token = _including.set((*outer, real))
    try:
        return load(path)
    except SpecError as error:
        raise ValueError(str(error)) from None
    finally:
        _including.reset(token)


def _judge_class(kind: str, folder: Path) -> type[Judge]:
    path = anchor(kind, folder) if ":" in kind else type_path(kind)
    if path is None:
        raise ValueError(f"unknown judge type {kind!r}; {suggest(kind, known_types())}")
    found = import_object(path)
    if not (isinstance(found, type) and issubclass(found, Judge)):
        raise ValueError(
            f"{kind} is not a Judge class; for a function, write {{type: function, call: {kind}}}"
        )
    return found


def _build_child(spec: Any, info: ValidationInfo) -> Judge:
    return _build(spec, spec_folder(info))


Child = Annotated[SerializeAsAny[Judge], BeforeValidator(_build_child)]
"""The type of a field that holds another judge."""
