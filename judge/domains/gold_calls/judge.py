"""Whether a rollout makes the reference's tool calls."""

from typing import Literal

from ....parsers import DataError, Rollout
from ....parsers.data.cells import structured
from ....parsers.json_values import encodable
from ....parsers.rollouts.calls import Tools
from ....parsers.rollouts.inputs import read_tools
from ...rules.base import RuleJudge
from ...score import Score
from ..columns import column, given_reference
from .gold import GoldCall, read_gold
from .matching import Match, match_calls
from .reply import calls_made, why_no_reply

_COLUMNS = ("gold_calls", "ground_truth", "answers", "expected_answers", "possible_answer")


class GoldCalls(RuleJudge):
    """Scores 1 if the rollout makes the reference's tool calls, in any order, and no others.

    >>> from fairturn.parsers import read_rollout
    >>> gold = [{"name": "add", "arguments": {"x": 1, "y": 2}}]
    >>> GoldCalls().run([read_rollout("1 + 2?", "[add(x=1, y=3)]", reference=gold)])[0].reason
    'add: y has the wrong value'
    """

    partial: bool = False
    """Give ToolRL's score, scaled from 0 to 1.

    It adds the Jaccard overlap of the calls' names, the overlap of each call's argument names, and
    1 for each right value. Optional arguments count only when they are wrong. Three changes keep
    surplus calls from gaining anything:

    - If a tool is called more often than in the reference, its arguments earn nothing.
    - With more calls than the reference, the score is multiplied by the ratio of the two counts.
    - The same ratio applies to the values of a call with more arguments than the reference's.
    """
    strings: Literal["auto", "exact", "loose"] = "auto"
    """How text arguments are compared. `loose` ignores case, spaces and the punctuation between
    words. `auto` is loose for references in BFCL's layout, and otherwise exact.
    """

    def check(self, rollout: Rollout) -> None:
        _gold(rollout, _tools(rollout))

    def _score(self, rollout: Rollout) -> Score:
        credit, fault = self._match(rollout)
        reason = encodable(fault or "the calls are the reference's")
        return Score(value=credit if self.partial else float(not fault), reason=reason)

    def _match(self, rollout: Rollout) -> Match:
        tools = _tools(rollout)
        gold, calls = _gold(rollout, tools), calls_made(rollout, tools)
        if broken := next((call for call in calls if call.error), None):
            return Match(0, f"a call is malformed: {broken.error!s:.200}")
        if not gold:
            fault = "no call is wanted" if calls else why_no_reply(rollout, tools)
            return Match(float(not fault), fault)
        is_loose = gold[0].lists_values if self.strings == "auto" else self.strings == "loose"
        return match_calls(gold, calls, tools, is_loose)


def _tools(rollout: Rollout) -> Tools:
    tools = rollout.tools
    if not tools:  # BFCL's own files name the column `function`.
        listed = structured(column(rollout, "function", "functions"))
        listed = [listed] if isinstance(listed, dict) else listed
        tools = read_tools(listed) if isinstance(listed, list) else ()
    return {tool["name"]: tool["parameters"] for tool in tools}


def _gold(rollout: Rollout, tools: Tools) -> list[GoldCall]:
    reference = given_reference(rollout)
    if reference is None or (isinstance(reference, str) and not reference.strip()):
        reference = column(rollout, *_COLUMNS)
    if reference is None:
        raise DataError(
            'the gold_calls judge needs the right calls as the reference, or [] for "call nothing"'
        )
    return read_gold(reference, tools)
