"""What the LLM judges share: a model, and the scores for when it gives no verdict."""

import logging
from collections.abc import Callable, Sequence

from ..base import Judge
from ..providers.caller import Outcome
from ..providers.settings import ModelSettings
from ..runtime import shared
from ..score import Score

_NO_VERDICT = {
    "truncated": "the judge's reply was cut off",
    "refused": "the judge refused to grade it",
    "overflow": "it does not fit in the judge's context",
}
_FEWEST_TO_WARN = 8

_log = logging.getLogger("fairturn")


class LLMJudge(ModelSettings, Judge):
    """A judge that builds requests, passes them to `providers.caller.ask` and reads the replies."""

    explain: bool = True
    """Whether to ask for a short reason. A bare verdict is quicker and cheaper."""

    def _to_score(self, outcome: Outcome, read: Callable[[str], Score]) -> Score:
        """`read` sees only a reply that the model finished."""
        reply, usage = outcome.reply, outcome.usage
        if reply is None and outcome.ours:
            return Score.failed(f"{self.model}: {outcome.cause}", usage=usage)
        if reply is None:
            return Score.undecided(f"{outcome.cause}, while other calls succeed", usage=usage)
        if reply.stop != "done":
            return Score.undecided(_NO_VERDICT[reply.stop], usage=usage)
        return read(reply.text).model_copy(update={"usage": usage})

    def _warn_if_useless(self, scores: Sequence[Score]) -> None:
        """A low `max_tokens` or a short context would otherwise zero every reward in silence."""
        undecided = [score for score in scores if score.status == "undecided"]
        if len(undecided) >= _FEWEST_TO_WARN and 2 * len(undecided) > len(scores):
            message = (
                f"{self.model} gave no verdict on {len(undecided)} of {len(scores)} rollouts, "
                f"which earn no credit. The first: {undecided[0].reason}."
            )
            shared(("warned of no verdicts", self.model), lambda: _log.warning(message))
