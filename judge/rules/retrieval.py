"""Credit for a search that brings evidence which the rollout did not have yet."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from ..._support.errors import suggest
from ..._support.warn import warn_once
from ...parsers import DataError, Rollout, ToolCall, Turn
from ...parsers import evidence as text
from ...parsers.answers.find.extract import NoAnswerError, extract
from ...parsers.evidence import Words
from ..score import Score
from .base import TurnRuleJudge, trusted_results
from .retrieval_targets import Row, Targets, targets_of

_ANSWER = "the reference"
_PASSAGES = "passages"
_RECENT = 32
_UNVOUCHED = (
    "The retrieval judge cannot tell real results from forged ones in flat text, so they earn "
    "nothing. Pass the messages, a mask or environment_spans, or vouch for them with trust_inline."
)


class Retrieval(TurnRuleJudge):
    """Each searching turn scores the share of its searches that found something new.

    >>> from fairturn.parsers import read_rollout
    >>> text = "<search>Peru</search><information>Its capital is Lima.</information>Lima"
    >>> rollout = read_rollout("Peru's capital?", text, reference="Lima", trust_inline=True)
    >>> [turn.value for turn in Retrieval().run([rollout])[0].turns]
    [1.0, None]
    """

    tools: list[str] | None = Field(default=None, min_length=1)
    """The names of the tools that search. By default all do."""
    passages_column: str = _PASSAGES
    """The row's supporting passages: texts, or records with `text` and perhaps `supporting`."""
    similarity: float = Field(default=0.8, gt=0, le=1)
    """The share of words in common from which a query repeats an earlier one."""

    def check(self, rollout: Rollout) -> None:
        if rollout.provenance_unknown and any(turn.results for turn in rollout.turns):
            warn_once(_UNVOUCHED)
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

    def _score_all(self, rollouts: Sequence[Rollout]) -> list[Score]:
        groups: dict[Row, list[int]] = defaultdict(list)
        for index, rollout in enumerate(rollouts):
            self.check(rollout)
            groups[Row.of(rollout, self._passages(rollout))].append(index)
        scores: dict[int, Score] = {}
        for row, indexes in groups.items():
            targets = targets_of(row)
            scores |= {index: self._against(rollouts[index], targets) for index in indexes}
        return [scores[index] for index in range(len(rollouts))]

    def _against(self, rollout: Rollout, targets: Targets) -> Score:
        search = _Search(targets, self.similarity)
        turns = [self._turn(turn, search, rollout.provenance_unknown) for turn in rollout.turns]
        details = {"found": search.found, "answer_from_results": search.was_used(rollout)}
        return Score.skipped(turns=turns, details=details)

    def _turn(self, turn: Turn, search: "_Search", unvouched: bool) -> Score:
        verdicts = []
        for call, results in zip(turn.calls, trusted_results(turn), strict=True):
            # Every call is followed, so that no other tool can be used to plant the answer.
            verdict = search.step(call, [r.text for r in results if not r.is_error])
            if self.tools is None or call.name in self.tools or not call.valid:
                verdicts.append(verdict)
        if not verdicts and unvouched and any(result.call is None for result in turn.results):
            verdicts.append((False, "it holds a result that answers no call"))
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

    def __init__(self, targets: Targets, similarity: float) -> None:
        self._answers, self._question = targets.answers, targets.question
        self._missing = dict(targets.passages)
        self.can_succeed = bool(targets.answers or targets.passages)
        self.found: list[str] = []
        self._similarity = similarity
        self._queries: list[frozenset[str]] = []
        self._asked: set[str] = set()
        self._asked_phrases: set[Words] = set()
        self._asked_in_order: list[str] = []
        self._looked_up_to: dict[Words, int] = {}
        self._echoed = False
        self._results: list[Words] = []

    def step(self, call: ToolCall, results: list[str]) -> tuple[bool, str]:
        """Whether the call earns credit, and why."""
        query = text.words_of(" ".join(text.texts_in(call.arguments)) or call.raw)
        # A tool may echo any part of the call: its name, and the names of its arguments too.
        echoes = text.words_of(" ".join(text.echoes_of([call.name, call.arguments])))
        self._asked.update(query, echoes)
        self._asked_phrases |= text.phrases(query)
        self._asked_in_order += query
        if not results:  # To try again after an error is no repeat.
            return False, "no trusted result came back"
        words = tuple(word for result in results for word in text.result_words(result))
        self._results.append(words)
        new, echoed = self._new_evidence(words)
        self.found += new
        topic = text.topic_words(query)
        # Only the few calls that find something need be compared with every earlier one.
        # The others earn nothing either way, and a repeat changes just their reason.
        repeats = self._repeats(topic, self._queries if new else self._queries[-_RECENT:])
        self._queries.append(topic)
        if repeats:
            return False, "it repeats an earlier query"
        if new:
            return True, f"it found {' and '.join(new)}"
        return False, "the answer came from its own query" if echoed else "it found nothing new"

    def _repeats(self, topic: frozenset[str], earlier: list[frozenset[str]]) -> bool:
        for old in earlier:
            common = len(topic & old)
            if common >= self._similarity * (len(topic) + len(old) - common):
                return True
        return False

    def _new_evidence(self, words: Words) -> tuple[list[str], bool]:
        present = any(text.holds_answer(words, a, self._question) for a in self._answers)
        if present and not self._echoed:
            self._echoed = any(map(self._was_asked, self._answers))
        new = [_ANSWER] if present and not self._echoed and _ANSWER not in self.found else []
        fresh = text.phrases(words) - self._asked_phrases if self._missing else set()
        for name, passage in list(self._missing.items()):
            if passage.is_in(words, fresh) and not self._asked.issuperset(passage.words):
                new.append(name)
                del self._missing[name]
        return new, present and self._echoed

    def _was_asked(self, answer: Words) -> bool:
        """In any order, as an engine may unscramble words, unless they are the question's own."""
        if not text.topic_words(answer) <= self._question:
            return self._asked.issuperset(answer)
        start = max(0, self._looked_up_to.get(answer, 0) - len(answer))
        self._looked_up_to[answer] = len(self._asked_in_order)
        return text.holds(self._asked_in_order[start:], answer)

    def was_used(self, rollout: Rollout) -> bool:
        """Whether the final answer stands in a trusted result."""
        try:
            answer = text.words_of(extract(rollout.final_text).text)
        except NoAnswerError:
            return False
        said = [answer, *(a for a in self._answers if text.holds(answer, a))]
        said = [words for words in said if not text.matches_by_chance(words)]
        return any(text.holds(result, words) for result in self._results for words in said)
