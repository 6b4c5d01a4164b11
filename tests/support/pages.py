"""The pages of the manual, and the blocks of code and the links in them."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WRITTEN = [page for page in PAGES if page.parent.name != "reference"]
FENCE = re.compile(r"^ *(`{3,})(\w*)[^\n]*\n(.*?)^ *\1 *$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


@dataclass
class Block:
    language: str
    code: str
    line: int
    output: str | None = None


def read_blocks(text):
    blocks, end, last = [], 0, None
    for match in FENCE.finditer(text):
        between, end = text[end : match.start()], match.end()
        block = Block(match[2], textwrap.dedent(match[3]), text.count("\n", 0, match.start(3)))
        if last and block.language == "text" and not between.strip():
            last.output = block.code
        if not re.search(r"<!-- not run: .+ -->\s*\Z", between):
            blocks.append(block)
        last = block
    return blocks


def links(page):
    """Each link within the project: as it is written, its file and its anchor."""
    prose = re.sub(r"`[^`\n]*`", "", _without_blocks(page))
    for target in re.findall(r'(?:\]\(|\b(?:src|href)=")(?!\w+:)([^)"\s]+)', prose):
        path, _, anchor = target.partition("#")
        yield target, (page.parent / path if path else page).resolve(), anchor


@cache
def anchors(page):
    """Those that GitHub gives the page's headings."""
    titles = re.findall(r"^#{1,6} +(.+?) *$", _without_blocks(page), re.MULTILINE)
    shown = (re.sub(r"\]\([^)]*\)", "", title).lower() for title in titles)
    counts = Counter(re.sub(r"[^\w\- ]", "", title).replace(" ", "-") for title in shown)
    return {f"{name}-{i}" if i else name for name, count in counts.items() for i in range(count)}


def _without_blocks(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))
