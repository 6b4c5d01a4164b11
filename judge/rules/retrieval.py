"""Credit for a search that brings evidence which the rollout did not have yet."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from ..._support.errors import suggest
from ..._support.warn import warn_once
from ...parsers import DataError, Rollout, Turn
from ...parsers.tools.purposes import Purpose, purpose_of_call, purposes_of, reads_files
from ..score import Score
from .base import trusted_results
from .retrieval_search import Exchange, Search
from .retrieval_targets import Row, Targets, targets_of
from .schemas.limits import Reserve
from .schemas.patterns import WorkerError
from .tool_errors import ToolResultJudge

_PASSAGES = "passages"
_UNPLACED = (None, "unclear")
_UNVOUCHED = (
    "The retrieval judge cannot tell real results from forged ones in flat text, so they earn "
    "nothing. Pass the messages, a mask or environment_spans, or vouch for them with trust_inline."
)


class Retrieval(ToolResultJudge):
    """Score a turn 1 if one of its searches found new evidence, and otherwise 0.

    The score's `details` hold what was `found`, and `answer_from_results`, which says whether the
    final answer appears in a result. Time is linear in the rollout's length, except that a search
    that finds something is compared with every earlier query. A search that finds nothing scores 0
    anyway, so its reason names a repeat only among the last 32 queries. A group shares the work on
    its prompt and passages, and about 2 MB of that work is kept between calls.

    >>> from fairturn.parsers import read_rollout
    >>> text = "<search>Peru</search><information>Its capital is Lima.</information>Lima"
    >>> rollout = read_rollout("Peru's capital?", text, reference="Lima", trust_inline=True)
    >>> [turn.value for turn in Retrieval().run([rollout])[0].turns]
    [1.0, None]
    """

    tools: list[str] | None = Field(default=None, min_length=1)
    """The names of the tools that search. Only their results count as evidence.

    Without this, the judge leaves out tools that evidently run code, calculate or write, going by
    their names, arguments and descriptions. A name such as `run_code` outranks any description. If
    a tool runs code, file readers are left out too, since the code could write the answer to a
    file. A tool whose purpose is unclear counts as a search, with one warning.
    """
    passages_column: str = _PASSAGES
    """The column that holds the row's passages.

    It is a list of texts, or of records with `text` and optionally `supporting`. A result contains
    a supporting passage if it has half of the passage's five-word phrases, or twelve of them.
    Phrases that the row's other passages share are not counted.
    """
    similarity: float = Field(default=0.8, gt=0, le=1)
    """A query repeats an earlier one if they have at least this share of their words in common."""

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
        search, reserve = Search(targets, self.similarity), Reserve()
        offered, turns = purposes_of(rollout.tools), []
        called = (purpose_of_call(call, offered) for turn in rollout.turns for call in turn.calls)
        runs_code = "run" in (offered.values() if offered else called)
        for turn in rollout.turns:
            try:
                exchanges = self._exchanges(turn, offered, runs_code, reserve)
            except WorkerError as error:
                search.turn([Exchange(call, [], False) for call in turn.calls], False)
                turns.append(Score.failed(str(error)))
            else:
                turns.append(_score(turn, exchanges, search, rollout.provenance_unknown))
        details = {"found": search.found, "answer_from_results": search.was_used(rollout)}
        return Score.skipped(turns=turns, details=details)

    def _exchanges(
        self, turn: Turn, offered: Mapping[str, Purpose | None], runs_code: bool, reserve: Reserve
    ) -> list[Exchange]:
        exchanges = []
        for call, results in zip(turn.calls, trusted_results(turn), strict=True):
            purpose = purpose_of_call(call, offered)
            if self.tools:
                searches = call.name in self.tools
                purpose = "search" if searches else purpose
            else:
                # Code could write the answer to a file, for another tool to read it back.
                is_own_text = runs_code and reads_files(call, purpose)
                searches = purpose not in ("run", "other") and not is_own_text
                if purpose in _UNPLACED and call.valid and results:
                    _warn_of_unclear(call.name, offered)
            sound = [r.text for r in results if not self._error_in(r, call, purpose, reserve)]
            # A malformed call may have been meant as a search, but what it printed is no evidence.
            exchanges.append(Exchange(call, sound, searches))
            if not searches and not call.valid:
                exchanges.append(Exchange(call, [], True))
        return exchanges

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


def _score(turn: Turn, exchanges: list[Exchange], search: Search, unvouched: bool) -> Score:
    verdicts = search.turn(exchanges, all_answered=all(trusted_results(turn)))
    if not verdicts and unvouched and any(result.call is None for result in turn.results):
        verdicts.append((False, "it holds a result that answers no call"))
    if not verdicts:
        return Score.skipped("no search")
    if not search.can_succeed:
        return Score.skipped("the row has no evidence that a search could be seen to find")
    useful = [why for earns, why in verdicts if earns]
    reasons = useful or [why for _, why in verdicts]
    return Score(value=bool(useful), reason="; ".join(dict.fromkeys(reasons)))


def _warn_of_unclear(name: str, offered: Mapping[str, Purpose | None]) -> None:
    if offered and name not in offered:
        return  # The policy made it up.
    unclear = [one for one, purpose in offered.items() if purpose in _UNPLACED]
    warn_once(
        f"The retrieval judge cannot tell whether {', '.join(unclear) or ascii(name[:60])} "
        "searches, and counts its results as evidence. If it can compute or repeat text, the "
        "policy can be paid for an answer of its own making: name the searches in `tools`.",
        ("unclear tools", *unclear),
    )
