"""What one rollout has asked and found so far."""

from collections.abc import Sequence
from typing import NamedTuple

from ...parsers import Rollout, ToolCall
from ...parsers import evidence as text
from ...parsers.answers.find.extract import NoAnswerError, extract
from ...parsers.evidence import Words
from .retrieval_queries import Asked
from .retrieval_targets import Targets

_ANSWER = "the reference"
_RECENT = 32


class Exchange(NamedTuple):
    call: ToolCall
    results: list[str]
    """Those that are trusted, and are no errors."""
    searches: bool


class Search:
    def __init__(self, targets: Targets, similarity: float) -> None:
        self._targets, self._similarity = targets, similarity
        self.can_succeed = bool(targets.answers or targets.passages)
        self.found: list[str] = []
        self._seen: set[str] = set()
        self._asked = Asked(targets)
        self._queries: list[frozenset[str]] = []
        self._results: list[Words] = []

    def turn(self, exchanges: Sequence[Exchange], all_answered: bool) -> list[tuple[bool, str]]:
        """For each search, whether it earns credit as if it were made alone, and why."""
        calls = [(one, Asked(self._targets, one.call)) for one in exchanges]
        # Another tool could plant the answer, and with a result missing, an echo could be taken
        # for another call's result.
        for one, asked in calls:
            if not (one.searches and all_answered):
                self._asked.add(asked)
        verdicts, seen, topics, finds = [], set[str](), [], 0
        for one, asked in calls:
            words = text.words_of("\n".join(map(text.result_text, one.results)))
            new, echoed = self._new_evidence(one.results, words, asked)
            seen.update(new)
            if not one.searches:
                continue
            if not one.results:  # To try again after an error is no repeat.
                verdicts.append((False, "no trusted result came back"))
                continue
            self._results.append(words)
            self.found += [name for name in new if name not in self.found]
            topics.append(text.topic_words(asked.query))
            finds += bool(new)
            verdicts.append(self._verdict(topics[-1], new if finds <= _RECENT else [], echoed))
        for one, asked in calls:
            if one.searches and all_answered:
                self._asked.add(asked)
        self._seen |= seen
        self._queries += topics
        return verdicts

    def _verdict(self, topic: frozenset[str], new: list[str], echoed: bool) -> tuple[bool, str]:
        # Only the few calls that find something need be compared with every earlier one.
        # The others earn nothing either way, and a repeat changes just their reason.
        for old in self._queries if new else self._queries[-_RECENT:]:
            common = len(topic & old)
            if common >= self._similarity * (len(topic) + len(old) - common):
                return False, "it repeats an earlier query"
        if new:
            return True, f"it found {' and '.join(new)}"
        return False, "the answer came from its own query" if echoed else "it found nothing new"

    def _new_evidence(self, results: list[str], words: Words, own: Asked) -> tuple[list[str], bool]:
        answers, question = self._targets.answers, self._targets.question
        present = [answer for answer in answers if text.holds_answer(words, answer, question)]
        echoed = bool(present) and (
            any(self._asked.has_answer(answer, own) for answer in answers)
            or all(own.only_respelt_by(results, answer) for answer in present)
        )
        new = [_ANSWER] if present and not echoed and _ANSWER not in self._seen else []
        missing = {n: one for n, one in self._targets.passages.items() if n not in self._seen}
        fresh = text.phrases(words) - self._asked.phrases - own.phrases if missing else set()
        for name, passage in missing.items():
            if passage.is_in(words, fresh) and not self._asked.has_words(passage.words, own):
                new.append(name)
        return new, echoed

    def was_used(self, rollout: Rollout) -> bool:
        """Whether the final answer stands in a search's trusted result."""
        try:
            answer = text.words_of(extract(rollout.final_text).text)
        except NoAnswerError:
            return False
        said = [answer, *(a for a in self._targets.answers if text.holds(answer, a))]
        said = [words for words in said if not text.matches_by_chance(words)]
        return any(text.holds(result, words) for result in self._results for words in said)
