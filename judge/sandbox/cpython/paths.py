"""The files that a program may read: Python, the shared libraries that it needs, and NumPy."""

import os
import sys
import sysconfig
from dataclasses import dataclass
from glob import escape, glob
from importlib.util import find_spec

PACKAGES = ("numpy", "sortedcontainers")
_SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /etc/ld.so.cache
    /etc/alternatives"""


@dataclass(frozen=True)
class Paths:
    python: str
    readable: list[str]
    hidden: list[str]  # Folders inside the readable ones that hold other packages.
    packages: dict[str, str]
    libraries: list[str]  # For LD_LIBRARY_PATH.


def find_paths() -> Paths:
    """Nothing here names a virtual environment as a whole, which may lie in the user's project."""
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    libraries = _library_path()
    own = [f"{prefix}/{sys.platlibdir}" for prefix in (sys.base_prefix, sys.base_exec_prefix)]
    own += [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib"]
    own += [os.path.realpath(path) for path in own]
    roots = [*_SYSTEM.split(), *own, *libraries]
    hidden = {
        os.path.realpath(folder)
        for root in roots
        for folder in glob(f"{escape(root)}/python*/*-packages")
    }
    if sys.prefix != sys.base_prefix:
        hidden.add(os.path.realpath(sys.prefix))
    packages = {}
    for name in PACKAGES:
        spec = find_spec(name)
        if spec is not None and spec.origin is not None:
            packages[name] = folder = os.path.dirname(os.path.realpath(spec.origin))
            roots += [folder, f"{folder}.libs"]
    readable = sorted({path for path in [*roots, "/dev/urandom"] if os.path.exists(path)})
    inside = tuple(os.path.realpath(path) + "/" for path in readable)
    holes = sorted(folder for folder in hidden if folder.startswith(inside))
    return Paths(python, readable, holes, packages, libraries)


def _library_path() -> list[str]:
    """The folders of LD_LIBRARY_PATH that Python itself needs, as with a cluster's modules."""
    needed = ("libpython3", "libffi", "libcrypto", "libsqlite3")
    return [
        os.path.normpath(folder)
        for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":")
        if os.path.isabs(folder) and any(glob(f"{escape(folder)}/{n}*.so*") for n in needed)
    ]
