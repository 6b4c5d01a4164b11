"""A Markdown page that is being written, and the source's text as Markdown."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent

_NOTICE = "<!-- `make docs` writes this page from the source. Edit the source, not the page. -->"
_CODE = re.compile(r"(`[^`]*`)")
_PAGE = re.compile(r"(?<![\w(\[/])`?(docs/([\w/]+\.md(?:#[\w-]+)?))`?")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")


class Page:
    def __init__(self, title: str) -> None:
        self.undescribed: list[str] = []
        self._blocks = [_NOTICE]
        self._anchors: set[str] = set()
        self.heading(1, title)

    def text(self) -> str:
        return "\n\n".join(self._blocks) + "\n"

    def add(self, *blocks: str) -> None:
        self._blocks += filter(None, blocks)

    def heading(self, level: int, title: str) -> None:
        if anchor(title) in self._anchors:
            raise ValueError(f"two headings have the anchor #{anchor(title)}")
        self._anchors.add(anchor(title))
        self.add(f"{'#' * level} {title}")

    def required(self, what: str, description: str | None) -> str:
        """The description. If there is none, that is noted."""
        if not description:
            self.undescribed.append(what)
        return description or ""


def anchor(heading: str) -> str:
    """As GitHub and the site make it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def link(heading: str) -> str:
    return f"[`{heading}`](#{anchor(heading)})"


def listed(words: Iterable[str], last: str = "or") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def fenced(code: str, language: str) -> str:
    return f"```{language}\n{code.strip()}\n```"


def table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |" for row in lines)


def item(name: str, facts: Iterable[str], description: str) -> str:
    """One field, flag or argument, as an item of a list."""
    known = "; ".join(filter(None, facts))
    head = f"- **`{name}`**" + (f" ({known})" if known else "")
    first, gap, rest = description.partition("\n")
    return f"{head}: {first}{gap}{textwrap.indent(rest, '    ')}" if description else head


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s+(?=[A-Z`])|\n\n", text, maxsplit=1)[0].replace("\n", " ")


def markdown(text: str | None, *, plain: bool = False, code: str = "text") -> str:
    """A docstring as Markdown, or a help text if `plain`. What is indented is a block of `code`."""
    blocks = []
    for paragraph in re.split(r"\n\s*\n", (text or "").strip("\n")):
        if paragraph.startswith("```"):
            blocks.append(paragraph)
        elif paragraph.startswith("  "):
            blocks.append(fenced(textwrap.dedent(paragraph), code))
        else:
            lines = re.sub(r"\n(?!- ) *", " ", paragraph.strip())
            pieces = _CODE.split(re.sub(r"\A(?!- )(.*)\n- ", r"\1\n\n- ", lines))
            pieces[::2] = [_escaped(piece, plain) for piece in pieces[::2]]
            blocks.append(_PAGE.sub(r"[\1](../\2)", "".join(pieces)))
    return "\n\n".join(blocks)


def _escaped(text: str, plain: bool) -> str:
    if plain:
        text = _FLAG.sub(r"`\g<0>`", re.sub(r"[\\*\[]", r"\\\g<0>", text))
    return text.replace("<", "&lt;")
