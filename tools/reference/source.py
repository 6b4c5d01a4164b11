"""The source as griffe reads it, without importing it: some of it needs torch or a trainer."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import griffe

from .page import ROOT


@cache
def _package() -> griffe.Module:
    with TemporaryDirectory() as folder:  # The packages lie at the root, but import as fairturn.*.
        (package := Path(folder, "fairturn")).mkdir()
        (package / "__init__.py").touch()
        for marker in sorted(ROOT.glob("*/py.typed")):
            (package / marker.parent.name).symlink_to(marker.parent)
        loaded = griffe.load("fairturn", search_paths=[folder], allow_inspection=False)
    assert isinstance(loaded, griffe.Module)
    return loaded


def find(path: str) -> griffe.Object:
    """What has this full name, through any imports. A function may be named as its module is."""
    place, _, name = path.removeprefix("fairturn.").rpartition(".")
    module = _package()[place]
    imported = module.imports.get(name, path)
    return module[name] if imported == path else find(imported)


def exports(module: str) -> list[str]:
    return [str(name) for name in _package()[module.removeprefix("fairturn.")].exports]


def module_docstring(module: str) -> str:
    return docstring(_package()[module.removeprefix("fairturn.")])


def docstring(thing: griffe.Object | griffe.Alias) -> str:
    return thing.docstring.value if thing.docstring else ""
