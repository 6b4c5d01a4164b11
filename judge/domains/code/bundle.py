"""The `inside` package as the text of one module, which needs no file of ours where it runs."""

from functools import cache
from pathlib import Path

_LOADER = """\
import sys
from importlib.machinery import ModuleSpec

class _Finder:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] == "_inside":
            return ModuleSpec(name, self, is_package="." not in name)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__.partition(".")[2] or "__init__"
        exec(compile(SOURCES.pop(name), f"<{name}>", "exec"), vars(module))

sys.meta_path.append(_Finder())
from _inside.entries import *
"""


@cache
def bundle() -> str:
    files = sorted(Path(__file__).with_name("inside").glob("*.py"))
    sources = {file.stem: file.read_text(encoding="utf-8") for file in files}
    return f"SOURCES = {sources!r}\n{_LOADER}"
