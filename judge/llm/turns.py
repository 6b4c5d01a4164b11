"""A model judges each turn of a rollout."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, Literal

from pydantic import Field, ValidationInfo, model_validator

from ...parsers import Rollout, read_rollout
from ..score import NO_USAGE, Score
from ..settings import spec_folder
from ..spec import FOLDER_SPEC
from . import transcript
from .base import EMPTY, Example, TranscriptJudge, noting_cut
from .formats.json_object import numbered_form
from .prompts import Case
from .rulings import Ruling
from .turn_questions import DEFAULT, FIRST, READY, Wording

_VALUES = {"yes": 1.0, "partly": 0.5, "no": 0.0}

Asked = tuple[list[int], Case | None, int]
"""Some turns' numbers, the case that asks about them if it fits, and the characters cut."""


class TurnsExample(Example):
    """A rollout with its correct verdicts, shown to the model as a worked example."""

    completion: Any
    """A rollout in any shape. There is a verdict for each turn that would be judged."""
    steps: bool | str | tuple[str, ...] = False
    """How the example's reply is cut into steps, as in `read_rollout`."""


class Turns(TranscriptJudge):
    """Ask a model a question about each turn. Yes scores 1, partly 0.5 and no 0.

    A custom `template` can use the placeholders `prompt`, `reference`, `completion` and `question`.
    An empty turn scores 0 without a model call.

    >>> judge = Turns(model="openai/my-judge", question="Was this search needed?")
    """

    question: str = Field(default=DEFAULT, min_length=1)
    """A ready question (`progress`, `policy`, `step` or `v1`), or your own.

    Word your own question so that yes means a good turn. It is sent with the instructions of `v1`.
    If you set `instructions` and leave this at `progress`, the question of `v1` is sent.
    """
    mode: Literal["whole", "each"] = "whole"
    """How much of the rollout the model sees.

    `whole` shows the whole rollout in one call, so hindsight can affect a verdict. `each` makes a
    call for each turn, which shows only the earlier turns, that turn and its result.
    """
    final_turn: bool = False
    """Whether to judge the answering turn too. The steps of a cut reply are always judged."""
    at_once: int = Field(default=10, ge=1, le=50)
    """The most turns that one call asks about in `whole` mode. More turns take more calls."""
    max_turns: int = Field(default=100, ge=1)
    """The most turns to judge. Later turns are undecided, and cost no model call."""
    examples: tuple[TurnsExample, ...] = ()
    """Worked examples, each with a `completion` and a `verdict` for each turn to be judged."""

    default_instructions: ClassVar[str] = FIRST.instructions
    default_template: ClassVar[str] = (
        "{{prompt}}\n\n{{reference}}\n\n{{completion}}\n\n{{question}}"
    )

    @model_validator(mode="before")
    @classmethod
    def _as_it_was_trained(cls, given: Any, info: ValidationInfo) -> Any:
        """A trained model's folder names its question, unless it dates from the first wording."""
        is_own_folder = isinstance(given, Mapping) and given.get("model") == "hf/."
        if is_own_folder and (spec_folder(info) / FOLDER_SPEC).is_file():
            return {"question": "v1", **given}
        return given

    @property
    def _wording(self) -> Wording:
        instructions = self.instructions or self.default_instructions
        if (ready := READY.get(self.question)) is None:
            return Wording(instructions, self.question)
        if instructions == FIRST.instructions and self.instructions is None:
            return ready
        # The default question defines the three answers, which the user's instructions may undo.
        return Wording(instructions, (FIRST if self.question == DEFAULT else ready).question)

    @property
    def _instructions(self) -> str:
        return self._wording.instructions

    def _prompt_parts(self) -> dict[str, Any]:
        return super()._prompt_parts() | {"question": self._wording.question}

    @property
    def scores_outcome(self) -> bool:
        return False

    @property
    def scores_turns(self) -> bool:
        return True

    def _examples(self) -> Sequence[tuple[Example, Case]]:
        found = []
        for example in self.examples:
            rollout = read_rollout(
                example.prompt,
                example.completion,
                reference=example.reference,
                trust_inline=True,
                steps=example.steps,
            )
            numbers = self._judged(rollout)
            batches = [[n] for n in numbers] if self.mode == "each" else [numbers]
            if len(example.verdict) != len(numbers) or not numbers:
                raise ValueError(
                    f"examples: one has {len(example.verdict)} verdicts for {len(numbers)} turns"
                )
            for at, batch in enumerate(batches):
                if (case := self._ask(rollout, batch)[1]) is None:
                    raise ValueError("examples: one does not fit in max_chars")
                verdict = example.verdict[at : at + len(batch)]
                found.append((example.model_copy(update={"verdict": verdict}), case))
        return found

    async def _score_checked(self, rollouts: Sequence[Rollout]) -> list[Score]:
        plans = [self._plan(rollout) for rollout in rollouts]
        rulings = iter(await self._rule([case for plan in plans for _, case, _ in plan if case]))
        scores = []
        for rollout, plan in zip(rollouts, plans, strict=True):
            own = list(islice(rulings, sum(case is not None for _, case, _ in plan)))
            scores.append(self._assemble(rollout, plan, own))
        return scores

    def _warn_if_useless(self, scores: Sequence[Score]) -> None:
        turns = (turn for score in scores for turn in score.turns)
        super()._warn_if_useless([turn for turn in turns if turn.status != "skipped"])

    def _is_answer(self, rollout: Rollout, number: int) -> bool:
        turn = rollout.turns[number - 1]
        is_last = number == len(rollout.turns) and turn.step is None
        return not self.final_turn and is_last and not turn.calls and turn.reply is None

    def _judged(self, rollout: Rollout) -> list[int]:
        turns = enumerate(rollout.turns[: self.max_turns], 1)
        return [
            n
            for n, turn in turns
            if not self._is_answer(rollout, n) and not transcript.is_empty_turn(turn)
        ]

    def _plan(self, rollout: Rollout) -> list[Asked]:
        numbers, size = self._judged(rollout), 1 if self.mode == "each" else self.at_once
        return [self._ask(rollout, numbers[at : at + size]) for at in range(0, len(numbers), size)]

    def _ask(self, rollout: Rollout, numbers: list[int]) -> Asked:
        through = numbers[0] if self.mode == "each" else len(rollout.turns)
        slots, cut = self._fit_slots(
            rollout, transcript.response(rollout, self.show_thinking, through)
        )
        names = ", ".join(f'TURN {n} as "verdict_{at}"' for at, n in enumerate(numbers, 1))
        question = {"question": f"{self._wording.question}\nAnswer for {names}."}
        form = numbered_form(len(numbers), tuple(_VALUES), self.explain)
        return numbers, Case(slots, form, question, numbers) if slots else None, cut

    def _assemble(self, rollout: Rollout, plan: list[Asked], rulings: list[Ruling]) -> Score:
        turns = {n: self._unasked(rollout, n) for n in range(1, len(rollout.turns) + 1)}
        waiting = iter(rulings)
        for numbers, case, cut in plan:
            ruling = next(waiting) if case else None
            for at, number in enumerate(numbers, 1):
                turns[number] = (
                    noting_cut(_verdict(ruling, at), cut) if ruling else self._too_long()
                )
        usage = sum((ruling.usage for ruling in rulings), NO_USAGE)
        return Score.skipped(turns=list(turns.values()), usage=usage)

    def _unasked(self, rollout: Rollout, number: int) -> Score:
        if self._is_answer(rollout, number):
            return Score.skipped("the answering turn")
        if number > self.max_turns:
            return Score.undecided(f"it comes after max_turns ({self.max_turns})")
        return EMPTY


def _verdict(ruling: Ruling, at: int) -> Score:
    details = ruling.details if at == 1 else {}  # A call's trace is kept once, on its first turn.
    if ruling.status != "scored":
        return ruling.no_verdict(details=details)
    value = sum(_VALUES[label] * chance for label, chance in ruling.odds(f"verdict_{at}").items())
    reason = ruling.reason(f"reason_{at}") or f"judged {ruling.fields[f'verdict_{at}']}"
    return Score(value=min(1.0, value), reason=reason, details=details)
