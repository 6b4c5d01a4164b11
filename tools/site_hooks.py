"""MkDocs hooks that let the same Markdown serve as plain files and as the site.

The README becomes the home page. A file or folder outside docs/ that a page links to becomes a
page under source/, so the site needs no other host.
"""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from pymdownx.slugs import slugify

ROOT = Path(__file__).parent.parent

_CODE = r"(?P<fence>^ *```+)[^\n]*\n.*?(?P=fence) *$|`[^`\n]+`"
_START = r'\]\(|\b(?:src|href)="|^\[[^\]\n]+\]: '
_LINK = re.compile(rf'{_CODE}|(?P<start>{_START})(?!\w+:)(?P<path>[^\s)"#]+)', re.M | re.S)
_SHOWN_AS = {".py": "python", ".yaml": "yaml", ".toml": "toml", ".json": "json", ".jsonl": "json"}
_UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n\n"


def on_config(config: MkDocsConfig) -> None:
    config.mdx_configs.setdefault("toc", {})["slugify"] = slugify(case="lower")  # As GitHub does.


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Adds what the pages link to outside docs/, and what that links to."""
    pending = ["README.md", *(f"docs/{file.src_uri}" for file in files.documentation_pages())]
    seen = set(pending)

    def note(path: str) -> str:
        if path not in seen and not path.startswith("docs/"):
            seen.add(path)
            pending.append(path)
        return _in_site(path)

    while pending:
        path = pending.pop()
        uri, text = _in_site(path), _as_markdown(path)
        if text is None:
            files.append(File.generated(config, uri, abs_src_path=str(ROOT / path)))
            continue
        text = _relinked(text, path, note)
        if not path.startswith("docs/"):
            hidden = _UNSEARCHED if uri.startswith("source/") else ""
            files.append(File.generated(config, uri, content=hidden + text))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.generated_by:
        return markdown
    return _relinked(markdown, f"docs/{page.file.src_uri}", _in_site)


def _relinked(text: str, path: str, place: Callable[[str], str]) -> str:
    """A link that leads nowhere is left as it is, for MkDocs to report."""
    here = posixpath.dirname(_in_site(path)) or "."

    def relink(match: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match["path"] or ""))
        if not match["path"] or target.startswith(("../", "/")) or not (ROOT / target).exists():
            return match[0]
        uri = posixpath.relpath(place(target), here)
        is_html = match["start"].endswith('"')  # MkDocs does not look inside HTML.
        return match["start"] + (re.sub(r"\.md$", ".html", uri) if is_html else uri)

    return _LINK.sub(relink, text)


def _in_site(path: str) -> str:
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    shown = re.sub(r"(^|/)\.", r"\1_", path)  # MkDocs leaves out names that start with a dot.
    return f"source/{shown}" + ("" if _as_markdown(path) is None else ".md")


def _as_markdown(path: str) -> str | None:
    """None for a picture or another file that is not text."""
    file = ROOT / path
    if file.is_dir():
        names = sorted(p.name for p in file.iterdir() if not p.name.startswith((".", "__py")))
        return f"# `{path}/`\n\n" + "".join(f"- [`{n}`]({file.name}/{n})\n" for n in names)
    try:
        text = file.read_text(encoding="utf-8")
    except UnicodeError:
        return None
    if file.suffix in (".md", ".svg"):
        return text if file.suffix == ".md" else None
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"# `{path}`\n\n{fence}{_SHOWN_AS.get(file.suffix, 'text')}\n{text.rstrip()}\n{fence}\n"
