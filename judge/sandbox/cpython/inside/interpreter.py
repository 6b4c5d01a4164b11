"""Makes the server's Python the one that programs expect, before any child is forked."""

import _thread
import gc
import os
import site
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

from . import kernel

# Each costs every fork a little. `threading` is left out, as it runs a slow hook in every child.
_USUAL_MODULES = """array bisect cmath collections copy datetime decimal fractions functools heapq
    io itertools json math operator random re string struct time typing""".split()
_THREAD_STACK = 8 << 20
_set_stack_size = _thread.stack_size
_largest_stack = 0


class _PackageFinder:
    """Finds the few packages that are offered, without a look at the folder that holds them."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._folders:
            return None
        file = os.path.join(self._folders[name], "__init__.py")
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.submodule_search_locations = [self._folders[name]]
        spec.has_location = True
        return spec


def _stack_size(size: int = 0, /) -> int:
    """Programs ask for huge stacks that they never fill, yet all of one counts as memory."""
    return _set_stack_size(min(size, _largest_stack))


def prepare(settings: dict) -> None:
    sys.meta_path.append(_PackageFinder(settings["packages"]))
    sys.argv = [""]
    site.setquit()
    kernel.set_thread_stack(_THREAD_STACK)
    _thread.stack_size = _stack_size
    for name in _USUAL_MODULES:
        __import__(name)
    for name in settings["imports"]:
        if name.partition(".")[0] in settings["packages"]:
            __import__(name)
    for name, source in settings["preload"]:
        module = sys.modules[name] = ModuleType(name)
        exec(compile(source, f"<{name}>", "exec"), module.__dict__)


def settle() -> None:
    """A child copies each page that it writes to, and that is most of what it costs."""
    gc.collect()
    gc.freeze()  # Or its first collection would write to every page.


def refresh(folder: str, memory_mb: float) -> None:
    """Set what differs between children. `random` reseeds itself after a fork."""
    global _largest_stack
    _largest_stack = int(memory_mb * (1 << 20) * 5 / 8)
    if os.environ.get("HOME") != folder:
        os.environ["HOME"] = os.environ["TMPDIR"] = folder
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
