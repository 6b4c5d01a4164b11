"""Keeps what the policy thought apart from what it said, for callers that hold only text."""

from .ending import Ending, ending_of
from .prompts import Prompt, may_have_tokens, read_prompt
from .protocol import is_plain
from .reader import read_rollout

_PLAIN = Prompt()


def visible_ending(text: str, prompt: str | None = None) -> Ending:
    """The part of a completion that holds its answer: no thinking, results or template tokens."""
    asked = read_prompt(prompt) if prompt and may_have_tokens(prompt) else _PLAIN
    if not asked.opened and is_plain(text, asked, ()):
        return Ending(text.strip())
    # Most of the rest is one thought and a plain reply, for which a whole reading is wasted.
    thought, closed, reply = text.partition("</think>")
    if closed and asked.opened != "own":
        is_opened = asked.opened or thought.startswith("<think>")
        thought = thought.removeprefix("<think>")
        is_quoted = "`" in thought or '"' in thought[thought.rfind("\n") + 1 :]
        if not is_quoted and is_plain(thought, asked, ()) and is_plain(reply.lstrip(), asked, ()):
            if is_opened:
                return Ending(reply.strip())
            if thought.strip():  # The reader warns of this, but need not scan a long thought.
                text = f"A thought.{closed}{reply}"
    rollout = read_rollout(prompt, text)
    return ending_of(rollout.turns, rollout.question)
