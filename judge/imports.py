"""The user's own code, named in a spec as `module:name` or `file.py:name`."""

import hashlib
import sys
import threading
from contextlib import suppress
from functools import reduce
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from .._support.errors import suggest
from .._support.runtime import shared

_modules: dict[str, ModuleType] = {}
"""The modules that were imported from a file's path, by that path."""
_files: dict[str, str] = {}
"""The same paths, by the module's name."""


def anchor(path: str, folder: Path) -> str:
    """Spell out the file that `path` means in `folder`, so that any process finds it again."""
    module, _, name = path.rpartition(":")
    if not module or not name:
        raise ValueError(f"expected 'module:name' or 'file.py:name', got {path!r}")
    if module.endswith(".py"):
        return f"{(folder / Path(module).expanduser()).resolve()}:{name}"
    file = (folder / (module.replace(".", "/") + ".py")).resolve()
    if file.is_file() and (module in _files or not _is_from(sys.modules.get(module), file)):
        return f"{file}:{name}"
    return path


def import_object(path: str) -> Any:
    """Import what `path` names, or raise a ValueError that says why not."""
    source, _, name = path.rpartition(":")
    try:
        module = _from_file(source) if source.endswith(".py") else import_module(source)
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
    name = getattr(target, "__qualname__", type(target).__qualname__)
    return f"{_files.get(module, module)}:{name}"


def path_for_spec(call: Any) -> str:
    """How a spec names a function, or a ValueError if no path leads back to it."""
    if isinstance(call, str):
        return call
    with suppress(ValueError):
        if import_object(path := import_path(call)) == call:
            return path
    raise ValueError(f"a spec cannot name {call!r:.80}: use a module's top-level function")


def _from_file(source: str) -> ModuleType:
    if source not in _modules:
        with shared("import lock", threading.RLock):  # The file may load a spec itself.
            file = Path(source)
            _modules[source] = _already_loaded(file) or _in_its_package(file) or _alone(file)
    return _modules[source]


def _is_from(module: ModuleType | None, file: Path) -> bool:
    loaded = getattr(module, "__file__", None)
    return bool(loaded) and Path(loaded).resolve() == file


def _already_loaded(file: Path) -> ModuleType | None:
    """Running a file again would repeat its work, and a script's work is the training run."""
    candidates = (sys.modules.get(name) for name in ("__main__", file.stem))
    return next((module for module in candidates if _is_from(module, file)), None)


def _in_its_package(file: Path) -> ModuleType | None:
    """Relative imports work only under the file's dotted name."""
    root = next((up for up in file.parents if not (up / "__init__.py").is_file()), file.parent)
    if root == file.parent:
        return None
    _search(root)
    parts = file.relative_to(root).with_suffix("").parts
    package = find_spec(parts[0]) if all(map(str.isidentifier, parts)) else None
    if not (package and package.origin and Path(package.origin).resolve().parent.parent == root):
        return None  # Another package has that name.
    module = import_module(".".join(parts))
    _files[module.__name__] = str(file)
    return module


def _alone(file: Path) -> ModuleType:
    # Named by its path, so that two folders' rewards.py do not collide.
    name = "_fairturn_file_" + hashlib.sha256(bytes(file)).hexdigest()[:12]
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    _files[name] = str(file)
    _search(file.parent)  # For the files beside it that it imports.
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
