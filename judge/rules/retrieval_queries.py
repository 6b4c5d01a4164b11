"""What the policy has put into its calls, and a tool could merely hand back."""

import re
from collections.abc import Sequence

from ...parsers import ToolCall
from ...parsers import evidence as text
from ...parsers.evidence import Words
from .retrieval_targets import Targets

_LONGEST_MISSPELT = 60
_ALIKE = 0.6
_A_PASSAGE = 7
_TITLES = re.compile(r"""\[["'][^\[\]]*+\]""")
_SENTENCE = re.compile(r"[^\n.?？。]+[?？]?")


class Asked:
    """The words of one call, or of several."""

    def __init__(self, targets: Targets, call: ToolCall | None = None) -> None:
        self._targets = targets
        self.query: Words = ()
        self.words: set[str] = set()
        if call:
            self.query = text.words_of(" ".join(text.texts_in(call.arguments)) or call.raw)
            # A tool may echo any part of the call: its name, and the names of its arguments too.
            echoes = text.words_of(" ".join(text.echoes_of([call.name, call.arguments])))
            self.words = {*self.query, *echoes}
        self.phrases = text.phrases(self.query)
        self._in_order: set[Words] = set()

    def add(self, other: "Asked") -> None:
        """Of the queries, just enough is kept to see an answer that is split between two."""
        answers, joined = self._targets.answers, self.query + other.query
        self._in_order.update(answer for answer in answers if text.holds(joined, answer))
        self.query = joined[-max(map(len, answers), default=1) :]
        self.words |= other.words
        self.phrases |= other.phrases

    def has_words(self, words: Words, call: "Asked") -> bool:
        return all(word in self.words or word in call.words for word in words)

    def has_answer(self, answer: Words, call: "Asked") -> bool:
        """In any order, as an engine may unscramble words, unless they are the question's own."""
        if not text.topic_words(answer) <= self._targets.question:
            return self.has_words(answer, call)
        return answer in self._in_order or text.holds(self.query + call.query, answer)

    def only_respelt_by(self, results: Sequence[str], answer: Words) -> bool:
        """Whether the query misspells the answer, and no sentence does more than put that right.

        This needs no cue, so it holds in wordings and languages that a list would lack.
        """
        misspelt = self._misspellings(answer, results)
        if not misspelt:
            return False
        prose = "\n".join(map(text.result_text, results))
        sentences = _SENTENCE.findall(_TITLES.sub("\n", prose))
        said = [text.words_of(one) for one in sentences if not one.endswith(("?", "？"))]
        # If a known cue has taken the respelling away, what is left is something else.
        before, left = (text.words_of(x).count(answer[-1]) for x in ("\n".join(results), prose))
        topic = self._targets.question - text.topic_words(self.query)
        for words, following in zip(said, [*said[1:], ()], strict=False):
            if answer[-1] not in words:
                continue
            others = tuple(word for word in words if word not in self.words and word not in answer)
            after = [w for w in words[words.index(answer[-1]) + 1 :] if w not in self.words]
            is_title = not others and len(following) >= _A_PASSAGE
            # However long, a sentence that quotes the misspelling is about the query.
            is_long = len(others) >= (1 if before > left else _A_PASSAGE)
            if is_title or (is_long and misspelt.isdisjoint(words)) or len(after) >= 2:
                return False
            if text.topic_words(others) & topic:
                return False
        return True

    def _misspellings(self, answer: Words, results: Sequence[str]) -> set[str]:
        """The words of the query that look like the answer."""
        spelt, question = "".join(answer), self._targets.question
        if not 3 < len(spelt) <= _LONGEST_MISSPELT or not spelt.isalpha():
            return set()
        if text.topic_words(answer) <= question:
            return set()
        wanted, found = _letter_pairs(spelt), set[str]()
        dropped = text.topic_words(self.query) - question - {*text.words_of("\n".join(results))}
        for size in range(max(1, len(answer) - 1), len(answer) + 2):
            for at in range(len(self.query) - size + 1):
                words = self.query[at : at + size]
                if text.topic_words(words) <= question:
                    continue
                typed = "".join(words)[: 2 * _LONGEST_MISSPELT]
                pairs = _letter_pairs(typed)
                if 2 * len(pairs & wanted) < _ALIKE * (len(pairs) + len(wanted)):
                    continue
                # A respelling keeps the rest of the query. Without that, a word that is more than
                # a slip away may be another name, as Austria is to Australia.
                if len(dropped) == len(dropped & {*words}) or _is_a_slip(typed, spelt):
                    found.update(text.topic_words(words) - question - {*answer})
        return found


def _is_a_slip(typed: str, spelt: str) -> bool:
    """Whether at most one letter was added, lost or changed, or two were swapped."""
    same = next((at for at, letter in enumerate(typed) if letter != spelt[at : at + 1]), len(typed))
    a, b = typed[same:], spelt[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]


def _letter_pairs(word: str) -> set[str]:
    return {f" {word} "[at : at + 2] for at in range(len(word) + 1)}
