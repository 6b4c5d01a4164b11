"""What every judge sees, whatever shape the rollout came in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .ending import ending_of
from .records import Message, Turn
from .steps import joined


@dataclass(frozen=True, slots=True, kw_only=True)
class Rollout:
    """One attempt of the policy at one question.

    >>> from fairturn.parsers import read_rollout
    >>> rollout = read_rollout("2+2?", "It is 4.", reference=4)
    >>> rollout.question, rollout.final_text, rollout.references
    ('2+2?', 'It is 4.', ('4',))
    """

    prompt: tuple[Message, ...] = ()
    """The messages that came before the policy's first turn."""
    turns: tuple[Turn, ...] = ()
    """The policy's turns, each with the results or the reply that followed it."""
    reference: str | tuple[str, ...] | None = None
    """The right answer, or several accepted ones."""
    tools: tuple[Mapping[str, Any], ...] = ()
    """The tools on offer, each as `{"name", "description", "parameters"}`."""
    id: str | None = None
    """The row's name, if it has one."""
    group: str | None = None
    """Names the rollouts of one question. Without it, equal prompts make a group."""
    truncated: bool = False
    """Whether generation was cut off."""
    meta: Mapping[str, Any] = field(default_factory=dict)
    """The row's other columns."""
    tokens: int | None = None
    """How many tokens the policy wrote in all, if known."""
    provenance_unknown: bool = False
    """Whether it is flat text, and nobody said which parts the environment wrote."""
    trusts_inline: bool = field(default=False, repr=False)
    """Whether results inside the text were taken on the caller's word, so may yet be forged."""
    family: str | None = field(default=None, repr=False)
    """The model family's name or description, if it is known and not merely guessed."""
    reference_data: Any = field(default=None, repr=False, compare=False)
    """The reference as it was given, where `reference` differs: calls, tests or a schema."""
    reference_cell: Any = field(default=None, repr=False, compare=False)
    """The row's original value, where reading changed it, such as a whole GSM8K solution."""

    @property
    def references(self) -> tuple[str, ...]:
        """Every accepted answer."""
        if isinstance(self.reference, str):
            return (self.reference,)
        return self.reference or ()

    @property
    def given_reference(self) -> Any:
        """The reference before it was read as answers. A bare number is text here too."""
        return self.reference if self.reference_data is None else self.reference_data

    @property
    def question(self) -> str:
        """The last user message of the prompt."""
        return next((m.text for m in reversed(self.prompt) if m.role == "user"), "")

    @property
    def final_text(self) -> str:
        """The visible text that holds the rollout's answer, if it has one.

        That is the last turn with answer tags since the user last spoke, or an answer before a
        closing call and a sign-off, with what was said after it. Else it is the last turn that
        does not end on a call. Unless those were words to the user, or the very last turn, the
        policy went on working and there is no answer.
        """
        return ending_of(joined(self.turns)).text

    @property
    def has_images(self) -> bool:
        """Whether the prompt, a reply or a tool's result holds an image."""
        results = (result for turn in self.turns for result in turn.results)
        records = (*self.prompt, *self.turns, *results)
        return any(one.images for one in records) or any(t.reply_images for t in self.turns)

    @property
    def has_steps(self) -> bool:
        """Whether its last turns are the steps of one reply."""
        return bool(self.turns) and self.turns[-1].step is not None

    def uncut(self) -> Self:
        """The rollout as it would have been read without `steps`."""
        return replace(self, turns=joined(self.turns)) if self.has_steps else self
