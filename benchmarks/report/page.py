"""The page as a file: where it may go, and how data gets into it without becoming markup."""

import base64
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template
from typing import Any

from ..._support.atomic import replacing
from ...parsers import DataError
from ...parsers.data.source import Place

VERSION = 1
_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = (
    *("dom.js", "hooks.js", "charts.js", "summaries.js", "maths.js", "text.js"),
    *("groups.js", "rollout.js", "keys.js", "list.js", "browser.js"),
)
_ADDITIONS = (("watch.js",), ("export.js", "labels.js"))
"""Each set has a scope of its own, and adds to the page through hooks.js."""
_STYLES = ("page.css", "watch.css", "labels.css")


def check_path(path: Place, *in_use: Place | None) -> Path:
    """The file to write, once it is known that it can be written and is none of `in_use`."""
    real = _real(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise DataError(f"{path}: a report is a web page; name the file .html")
    if any(other is not None and _real(other) == real for other in in_use):
        raise DataError(f"{path} holds this run's data; write the report to another file")
    try:
        if real.exists() and not real.is_file():
            raise DataError(f"{path}: cannot write the report there: it is not a plain file")
        real.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=real.parent).close()
    except OSError as error:
        cause = "a part of the path is a file" if isinstance(error, FileExistsError) else None
        raise DataError(
            f"{path}: cannot write the report there: {cause or error.strerror}"
        ) from None
    return real


def _real(path: Place) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def embedded(value: Any) -> bytes:
    """JSON with no `<`, so that no text can end its element. Lone surrogates become escapes."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="backslashreplace")


def write_page(
    path: Place, report: Mapping[str, Any], rows: Iterable[bytes], *, has_maths: bool = True
) -> None:
    """Replace the file in one step. Each of the rows is already `embedded`."""
    real = check_path(path)
    before, after = _shell(has_maths)
    with replacing(real) as draft, draft.open("xb") as file:
        file.write(before + embedded({"version": VERSION, **report}))
        file.writelines(b"\n" + row for row in rows)
        file.write(after)
        file.flush()
        os.fsync(file.fileno())


def _shell(has_maths: bool) -> list[bytes]:
    """The page before its data, and after. The typesetter is most of its size."""
    additions = (f"{{\n{_joined(names)}\n}}" for names in _ADDITIONS)
    script = "\n".join([_joined(_SCRIPTS), *additions, _asset("main.js")])
    fills = {"style": _joined(_STYLES), "script": script}
    if has_maths:
        typesetter = {"style": _asset("temml.min.css"), "script": _asset("temml.min.js")}
        fills = {name: f"{typesetter[name]}\n{text}" for name, text in fills.items()}
    fills |= {f"{name}_hash": _hash(text) for name, text in fills.items()}
    return [
        Template(half).substitute(fills).encode() for half in _asset("page.html").split("$data")
    ]


def _joined(names: Iterable[str]) -> str:
    return "\n".join(_asset(name) for name in names if (_ASSETS / name).exists())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
