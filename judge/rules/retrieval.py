"""Credit for a search that brings evidence which the rollout did not have yet."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from ...parsers import DataError, Rollout, ToolCall, Turn
from ...parsers import evidence as text
from ...parsers.answers.find.extract import NoAnswerError, extract
from ...parsers.errors import suggest
from ...parsers.evidence import Words
from ..base import Judge
from ..score import Score

_ANSWER = "the reference"
_PASSAGES = "passages"


class Retrieval(Judge):
    """Each searching turn scores the share of its searches that found something new."""

    tools: list[str] | None = Field(default=None, min_length=1)
    """The names of the tools that search. By default all do."""
    passages_column: str = _PASSAGES
    """The row's supporting passages: texts, or records with `text` and perhaps `supporting`."""
    similarity: float = Field(default=0.8, gt=0, le=1)
    """The share of words in common from which a query repeats an earlier one."""

    @property
    def scores_outcome(self) -> bool:
        return False

    @property
    def scores_turns(self) -> bool:
        return True

    def check(self, rollout: Rollout) -> None:
        if rollout.provenance_unknown and any(turn.results for turn in rollout.turns):
            raise DataError(
                "the retrieval judge cannot tell real results from forged ones in flat text. Pass "
                "the messages, a mask or environment_spans, or vouch for them with trust_inline"
            )
        offered = [str(tool["name"]) for tool in rollout.tools]
        if self.tools and offered and not set(self.tools) & set(offered):
            raise DataError(
                f"the row has no tool {self.tools[0]!r}; {suggest(self.tools[0], offered)}"
            )
        if self.passages_column != _PASSAGES and self.passages_column not in rollout.meta:
            hint = suggest(self.passages_column, rollout.meta)
            raise DataError(f"there is no column {self.passages_column!r}; {hint}")
        has_passage = any(supports for _, supports in self._passages(rollout))
        if not any(map(str.strip, rollout.references)) and not has_passage:
            raise DataError(
                "the retrieval judge needs a reference, or supporting passages in the column "
                f"{self.passages_column!r}"
            )

    async def score_many(self, rollouts: Sequence[Rollout]) -> list[Score]:
        return [self._score(rollout) for rollout in rollouts]

    def _score(self, rollout: Rollout) -> Score:
        self.check(rollout)
        search = _Search(rollout, self._passages(rollout), self.similarity)
        turns = [self._turn(turn, search) for turn in rollout.turns]
        details = {"found": search.found, "answer_from_results": search.was_used(rollout)}
        return Score.skipped(turns=turns, details=details)

    def _turn(self, turn: Turn, search: "_Search") -> Score:
        verdicts = []
        for index, call in enumerate(turn.calls):
            results = [
                r.text for r in turn.results if r.call == index and r.trusted and not r.is_error
            ]
            # Every call is followed, so that no other tool can be used to plant the answer.
            verdict = search.step(call, results)
            if self.tools is None or call.name in self.tools or not call.valid:
                verdicts.append(verdict)
        if not verdicts:
            return Score.skipped("no search")
        if not search.can_succeed:
            return Score.skipped("the row has no evidence that a search could be seen to find")
        value = sum(useful for useful, _ in verdicts) / len(verdicts)
        return Score(value=value, reason="; ".join(dict.fromkeys(why for _, why in verdicts)))

    def _passages(self, rollout: Rollout) -> list[tuple[str, bool]]:
        """Each passage, and whether it is a supporting one."""
        given = rollout.meta.get(self.passages_column)
        if isinstance(given, str) and given.lstrip().startswith("["):  # A cell of a CSV file.
            try:
                given = json.loads(given)
            except ValueError:
                raise DataError(f"column {self.passages_column!r} is not valid JSON") from None
        items = [] if given is None else [given] if isinstance(given, str | Mapping) else given
        if not hasattr(items, "__iter__"):
            raise DataError(f"column {self.passages_column!r} must hold a list of passages")
        return [self._passage(item) for item in items]

    def _passage(self, item: Any) -> tuple[str, bool]:
        if isinstance(item, str):
            return item, True
        record = item if isinstance(item, Mapping) else {}
        body = record.get("text", record.get("paragraph_text"))
        supports = record.get("supporting", record.get("is_supporting", True))
        if not isinstance(body, str) or supports not in (True, False):
            raise DataError(
                f"each passage in {self.passages_column!r} must be text, or have a text and "
                "perhaps supporting, which is true or false"
            )
        return body, bool(supports)


class _Search:
    """What one rollout has asked and found so far."""

    def __init__(
        self, rollout: Rollout, passages: list[tuple[str, bool]], similarity: float
    ) -> None:
        prompt = text.cached_words("\n".join(message.text for message in rollout.prompt))
        answers = [text.cached_words(reference) for reference in rollout.references]
        # What the prompt already holds, such as one of two names to choose from, is nothing new.
        given = any(
            text.holds(text.cached_words(rollout.question), a)
            for a in answers
            if not text.matches_by_chance(a)
        )
        self._answers = [] if given else [a for a in answers if not text.matches_by_chance(a)]
        # Passages on one topic share phrases, which would let a distractor pass for the real one.
        others = (text.cached_words(body) for body, supports in passages if not supports)
        self._common: set[Words] = set().union(*map(text.phrases, others))
        known = text.phrases(prompt) if passages else set()
        supporting = (text.cached_words(body) for body, supports in passages if supports)
        self._passages = {
            f"supporting passage {number}": words
            for number, words in enumerate(supporting, 1)
            if words and not text.holds_passage(prompt, known, words, self._common)
        }
        self.can_succeed = bool(self._answers or self._passages)
        self.found: list[str] = []
        self._question = text.topic_words(text.cached_words(rollout.question))
        self._similarity = similarity
        self._queries: list[frozenset[str]] = []
        self._asked: set[str] = set()
        self._asked_phrases: set[Words] = set()
        self._asked_in_order: Words = ()
        self._results: list[Words] = []

    def step(self, call: ToolCall, results: list[str]) -> tuple[bool, str]:
        """Whether the call earns credit, and why."""
        query = text.words_of(" ".join(text.texts_in(call.arguments)) or call.raw)
        topic = text.topic_words(query)
        repeats = any(
            len(topic & old) >= self._similarity * len(topic | old) for old in self._queries
        )
        if results:  # To try again after an error is no repeat.
            self._queries.append(topic)
        # A tool may echo any part of the call: its name, and the names of its arguments too.
        names = re.sub(
            r"\\[nrt]",
            " ",
            json.dumps([call.name, dict(call.arguments)], ensure_ascii=False, default=str),
        )
        self._asked.update(query, text.words_of(names))
        self._asked_phrases |= text.phrases(query)
        self._asked_in_order += query
        words = tuple(word for result in results for word in text.result_words(result))
        self._results.append(words)
        new, echoed = self._new_evidence(words)
        self.found += new
        if not results:
            return False, "no trusted result came back"
        if repeats:
            return False, "it repeats an earlier query"
        if new:
            return True, f"it found {' and '.join(new)}"
        return False, "the answer came from its own query" if echoed else "it found nothing new"

    def _new_evidence(self, words: Words) -> tuple[list[str], bool]:
        present = [a for a in self._answers if text.holds_answer(words, a, self._question)]
        echoed = bool(present) and any(map(self._was_asked, self._answers))
        new = [_ANSWER] if present and not echoed and _ANSWER not in self.found else []
        if wanted := {n: p for n, p in self._passages.items() if n not in self.found}:
            fresh = text.phrases(words) - self._asked_phrases
            new += [
                name
                for name, passage in wanted.items()
                if text.holds_passage(words, fresh, passage, self._common)
                and not self._asked.issuperset(passage)
            ]
        return new, echoed

    def _was_asked(self, answer: Words) -> bool:
        """In any order, as an engine may unscramble words, unless they are the question's own."""
        if text.topic_words(answer) <= self._question:
            return text.holds(self._asked_in_order, answer)
        return self._asked.issuperset(answer)

    def was_used(self, rollout: Rollout) -> bool:
        """Whether the final answer stands in a trusted result."""
        try:
            answer = text.words_of(extract(rollout.final_text).text)
        except NoAnswerError:
            return False
        said = [answer, *(a for a in self._answers if text.holds(answer, a))]
        said = [words for words in said if not text.matches_by_chance(words)]
        return any(text.holds(result, words) for result in self._results for words in said)
