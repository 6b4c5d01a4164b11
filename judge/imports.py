"""The user's own code, named in a spec as `module:name` or `file.py:name`."""

import hashlib
import sys
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ..parsers.errors import suggest
from .runtime import shared

_FILE_MODULE = "_fairturn_file_"


def anchor(path: str, folder: Path) -> str:
    """Spell out the file that `path` means in `folder`, so that any process finds it again."""
    module, _, name = path.rpartition(":")
    if not module or not name:
        raise ValueError(f"expected 'module:name' or 'file.py:name', got {path!r}")
    if module.endswith(".py"):
        return f"{(folder / Path(module).expanduser()).resolve()}:{name}"
    file = (folder / (module.replace(".", "/") + ".py")).resolve()
    loaded = getattr(sys.modules.get(module), "__file__", None)
    if file.is_file() and not (loaded and Path(loaded).resolve() == file):
        return f"{file}:{name}"
    return path


def import_object(path: str) -> Any:
    """Import what `path` names, or raise a ValueError that says why not."""
    source, _, name = path.rpartition(":")
    try:
        if source.endswith(".py"):
            module = shared(("file", source), lambda: _import_file(Path(source)))
        else:
            module = import_module(source)
    except Exception as error:
        raise ValueError(f"cannot import {source}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [key for key, value in vars(module).items() if callable(value)]
        raise ValueError(f"{source} has no {name!r}; {suggest(name, public)}") from None


def import_path(target: Any) -> str:
    """The path by which `import_object` finds a function or a class."""
    module = getattr(target, "__module__", type(target).__module__)
    if module.startswith(_FILE_MODULE):
        module = sys.modules[module].__file__
    return f"{module}:{getattr(target, '__qualname__', type(target).__qualname__)}"


def _import_file(file: Path) -> ModuleType:
    # Named by its path, so that two folders' rewards.py do not collide.
    name = _FILE_MODULE + hashlib.sha256(bytes(file)).hexdigest()[:12]
    if name in sys.modules:  # Inherited through a fork.
        return sys.modules[name]
    spec = spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # For the files beside it that it imports.
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
