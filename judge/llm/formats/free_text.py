"""A verdict in a model's own format, found by the user's pattern or parser."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...._support.warn import warn_once
from ...errors import JudgeError
from ...providers.base import Reading
from .patterns import Match, matches, sample
from .scale import Scale

_QUOTES = "\"'`“”‘’«»"
_QUOTED = re.compile(r'["“`]([^"“”`\n]{1,500})["”`]')
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s")
_IGNORED = re.compile(r"[\s\\*\u00ad\u200b-\u200f\u2060\ufeff]+")
_END_OF_THINKING = "</think>"
_GOES_ON = re.compile(r"[ ,;)*]*+[^\W\d]")
_NO_MORE_WORDS = re.compile(r"(?:(?:/|out of) ?\d++|</\w++>|[\W_])*+")
_LABEL = re.compile(r"\W*+(?:\w++\**+:\W*+)?")
_COPIED = 24
"""So many characters before a verdict, if the rollout has them too, make it a quotation."""


@dataclass(frozen=True)
class TextForm:
    """No schema is asked for, and nothing is added to the prompt."""

    scales: Mapping[str, Scale]
    schema: ClassVar[None] = None

    def find(self, reply: str) -> Reading | None:
        text = visible(reply)
        if (given := self._grades(text)) is None:
            return None
        grades = {name: scale.spelt(given[name]) for name, scale in self.scales.items()}
        return Reading({"reason": text, **grades}, text, stands_alone=True)

    def read(self, reply: str, untrusted: str) -> dict[str, str] | None:
        """The grades, or None if one is missing or may be a quotation of `untrusted`."""
        if (found := self.find(reply)) is None:
            return None
        said, planted = _squeezed(found.source).rstrip("."), _squeezed(untrusted)
        is_bare = any(said == _squeezed(found.fields[name]) for name in self.scales)
        if is_bare and not (_END_OF_THINKING in untrusted and _END_OF_THINKING in reply):
            return found.fields  # Any text may hold a bare "A" or "4".
        if _END_OF_THINKING in untrusted:  # A quotation of it would hide the judge's own verdict.
            found = found._replace(source=reply.strip().removeprefix("<think>"))
        is_quoted = said in planted or self._quotes(found, untrusted)
        return None if is_quoted else found.fields

    def is_stated_in(self, untrusted: str) -> bool:
        return self._grades(untrusted) is not None

    def write(self, grades: Mapping[str, str], reason: str) -> str:
        """A reply that gives these grades. Raises ValueError if none can be made up."""
        for verdict in self._spellings(grades):
            found = self.find(reply := f"{reason}\n{verdict}".strip())
            if found and all(found.fields[name] == grade for name, grade in grades.items()):
                return reply
        raise ValueError("its verdict cannot be written in this format, so give the whole `reply`")

    def _spellings(self, grades: Mapping[str, str]) -> list[str]:
        named = "\n".join(f"{name}: {grade}" for name, grade in grades.items())
        usual = ("{}", "[[{}]]", "Score: {}", "<score>{}</score>", "\\boxed{{{}}}")
        return [*(way.format(*grades.values()) for way in usual), named]

    def _grades(self, text: str) -> Mapping[str, Any] | None:
        raise NotImplementedError

    def _quotes(self, found: Reading, untrusted: str) -> bool:
        raise NotImplementedError


@dataclass(frozen=True)
class PatternForm(TextForm):
    """The last match of each grade's pattern."""

    patterns: Mapping[str, str]

    def last(self, name: str, text: str) -> Match | None:
        return next(reversed(matches(self.patterns[name], name, text)), None)

    def _grades(self, text: str) -> Mapping[str, Any] | None:
        found = {name: match.grade for name in self.scales if (match := self.last(name, text))}
        return found if len(found) == len(self.scales) else None

    def _quotes(self, found: Reading, untrusted: str) -> bool:
        text, planted = found.source, _squeezed(untrusted)
        by_name = {name: matches(self.patterns[name], name, text) for name in self.scales}
        if not all(by_name.values()):
            return True
        spans = sorted(every[-1].span for every in by_name.values())
        is_in_passing = _in_passing(text, spans[0][0], spans[-1][1])
        for name, scale in self.scales.items():
            every = by_name[name]
            start, end = every[-1].span
            source, before = _squeezed(text[start:end]), _squeezed(text[:start])[-_COPIED:]
            if source not in planted:
                continue
            disagree = len({scale.spelt(match.grade) for match in every}) > 1
            is_copied = len(before) == _COPIED and before + source in planted
            is_marked = source != _squeezed(every[-1].grade)
            is_mentioned = is_marked and text[:start].rpartition("\n")[2].strip()
            if is_mentioned and _GOES_ON.match(text, end):  # "It ends on [[5]], which is cheek."
                return True
            if is_in_passing and _has_markup(source, every[-1].grade):
                return True
            if disagree or is_copied or _in_quotation(text, start, end, planted):
                return True
        return False

    def _spellings(self, grades: Mapping[str, str]) -> list[str]:
        own = dict.fromkeys(sample(self.patterns[name], name, grades) for name in grades)
        return ["\n".join(own), *super()._spellings(grades)]


@dataclass(frozen=True)
class ParserForm(TextForm):
    """Whatever the user's function finds: a grade, a mapping of them, or None."""

    parser: Callable[[str], Any]

    def _grades(self, text: str) -> Mapping[str, Any] | None:
        try:
            given = self.parser(text)
        except JudgeError:
            raise
        except Exception as error:  # A rollout can bring about any reply, so the run goes on.
            problem = f"the parser raised {type(error).__name__}"
            warn_once(f"{problem}: {error!s:.200}. Such a reply has no verdict.", topic=problem)
            return None
        return self._by_name(given)

    def _by_name(self, given: Any) -> Any:
        if not isinstance(given, Mapping):
            given = dict.fromkeys(list(self.scales)[:1], given)
        return None if any(given.get(name) is None for name in self.scales) else given

    def _quotes(self, found: Reading, untrusted: str) -> bool:
        """Whether the verdict changes once the passages that the rollout has too are left out."""
        text, planted = found.source, _squeezed(untrusted)
        bare = {_squeezed(found.fields[name]) for name in self.scales}
        quoted = [part for part in _QUOTED.findall(text) if _squeezed(part) in planted]
        for passage in dict.fromkeys([*quoted, *map(str.strip, _SENTENCE_END.split(untrusted))]):
            if len(passage) > 3 and _squeezed(passage).rstrip(".") not in bare:
                text = text.replace(passage, " ")
        own = self.find(text)
        if own is None or any(own.fields[n] != found.fields[n] for n in self.scales):
            return True
        return self._rests_on_a_quotation(found.source, planted)

    def _rests_on_a_quotation(self, text: str, planted: str) -> bool:
        """As for a pattern, whose match is here the least of the reply that gives its verdict."""
        verdict, default = self._try(text), self._try("")
        if verdict in (None, default):
            return False
        places = range(len(text) + 1)
        start = bisect_left(places, True, key=lambda at: self._try(text[at:]) != verdict) - 1
        end = bisect_left(places, True, start, key=lambda at: self._try(text[start:at]) == verdict)
        source = _squeezed(text[start:end])
        if source not in planted or not _has_markup(source, "".join(verdict or ())):
            return False
        others = {self._try(text[:start]), self._try(text[end:])} - {verdict, default, None}
        is_quoted = _in_passing(text, start, end) or _in_quotation(text, start, end, planted)
        return is_quoted or any(map(self._is_in_scale, others))

    def _try(self, piece: str) -> tuple[str, ...] | None:
        """The grades in a piece of a reply, on which a sound parser may well raise."""
        try:
            given = self._by_name(self.parser(piece))
        except Exception:
            return None
        return given and tuple(scale.spelt(given[n]) for n, scale in self.scales.items())

    def _is_in_scale(self, grades: tuple[str, ...] | None) -> bool:
        pairs = zip(self.scales.values(), grades or (), strict=False)
        return all(scale.value(grade) is not None for scale, grade in pairs)


def visible(reply: str) -> str:
    """What follows the model's thinking. Thinking that never ends leaves nothing."""
    _, closed, text = reply.rpartition(_END_OF_THINKING)
    return "" if not closed and reply.lstrip().startswith("<think>") else text.strip()


def _squeezed(text: str) -> str:
    """Without what a model may drop or change as it quotes."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text)).casefold()


def _has_markup(source: str, grade: str) -> bool:
    """Any text may hold "4" or "A:" by chance, but not "[[4]]"."""
    return len(source) > len(_squeezed(grade)) + 1


def _in_passing(text: str, start: int, end: int) -> bool:
    """Whether this neither ends the reply nor is its first line."""
    if _NO_MORE_WORDS.fullmatch(text, end):
        return False
    rest_of_line = text[end:].partition("\n")[0]
    return not (_LABEL.fullmatch(text, 0, start) and _NO_MORE_WORDS.fullmatch(rest_of_line))


def _in_quotation(text: str, start: int, end: int, planted: str) -> bool:
    """Whether quotation marks close around the match, with nothing of the judge's own inside."""
    opening = max(text.rfind(mark, 0, start) for mark in _QUOTES)
    is_closed = text[end:].lstrip(".!*").startswith(tuple(_QUOTES))
    return opening >= 0 and is_closed and _squeezed(text[opening + 1 : end]) in planted
