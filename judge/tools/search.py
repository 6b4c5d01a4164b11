"""BM25 search over the user's own corpus."""

import asyncio
import re
import unicodedata
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from ..._support.extras import needs_extra
from ..._support.runtime import shared
from ...parsers import DataError
from ..errors import JudgeError
from ..settings import spec_folder
from .base import NAME_PATTERN, Tool, ToolSpec
from .corpus import read_passages
from .typed import typed_tool

# Thai, Japanese and Chinese put no spaces between words, so each character is a term.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")


class Search(ToolSpec):
    """Searches your own corpus with BM25. It needs the `tools` extra.

    The corpus is cut into passages of up to 1,000 characters, and indexed in memory once in each
    process. Matching ignores case and accents, and does no stemming.
    """

    type: Literal["search"] = "search"
    """The type of the tool."""
    corpus: Path
    """A file or a folder, relative to the spec. `.txt`, `.md`, `.rst` and `.tex` files are read as
    text, and data files are read by row. Hidden files are skipped.
    """
    column: str | None = None
    """The column that holds a row's text. If unset, it is `text`, `contents`, `content`, `passage`,
    `body` or `document`. A row's `title` labels its passages.
    """
    top_k: int = Field(default=3, ge=1, le=100)
    """The number of passages that a search returns."""
    name: str = Field(default="search", pattern=NAME_PATTERN)
    """The name that the model calls the tool by. To search two corpora, give each its own name."""
    description: str = "Search trusted documents by keywords. Returns the best passages."
    """What the model is told about the tool."""

    @field_validator("corpus")
    @classmethod
    def _exists(cls, corpus: Path, info: ValidationInfo) -> Path:
        corpus = (spec_folder(info) / corpus.expanduser()).resolve()
        if not corpus.exists():
            raise ValueError(f"no such file or folder: {corpus}")
        return corpus

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)

    async def open(self) -> list[Tool]:
        key = ("corpus", self.corpus, self.column)
        index = await asyncio.to_thread(shared, key, lambda: _Index(self.corpus, self.column))

        async def search(query: str) -> str:
            return await asyncio.to_thread(index.search, query, self.top_k)

        return [typed_tool(self.name, self.description, search)]


class _Index:
    def __init__(self, corpus: Path, column: str | None) -> None:
        with needs_extra("tools", "the search tool"):
            import bm25s
        try:
            self._passages = read_passages(corpus, column)
        except (DataError, OSError) as error:
            raise JudgeError(f"cannot read the corpus: {error}") from None
        vocabulary: dict[str, int] = {}  # Numbers take far less memory than a string per word.
        documents = [
            [vocabulary.setdefault(term, len(vocabulary)) for term in _terms(" ".join(passage))]
            for passage in self._passages
        ]
        if not vocabulary:
            raise JudgeError(f"the corpus has no text: {corpus}")
        self._bm25 = bm25s.BM25()
        self._bm25.index((documents, vocabulary), show_progress=False)

    def search(self, query: str, count: int) -> str:
        if not (terms := _terms(query)):
            return "No passage matches."
        scores = self._bm25.get_scores(terms)
        [matches] = scores.nonzero()
        best = matches[(-scores[matches]).argsort(kind="stable")[:count]]
        found = (self._passages[index] for index in best)
        return "\n\n".join(f"[{source}]\n{text}" for source, text in found) or "No passage matches."


def _terms(text: str) -> list[str]:
    return _TERM.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold())
