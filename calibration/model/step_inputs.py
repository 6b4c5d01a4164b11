"""Steps as the tokens that a published process reward model was trained to read."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from ...judge import JudgeError
from .encoding import CHARS_PER_TOKEN, as_text, special_tokens

StepInputs = Literal["qwen_prm", "math_shepherd", "skywork_prm", "trl_prm"]

_QWEN_MARK, _SHEPHERD_MARK = "<extra_0>", "\u043a\u0438"
_NUMBERED = re.compile(r"Step \d{1,4}:\s*")


class Solution(NamedTuple):
    question: str
    steps: tuple[str, ...]


class Marked(NamedTuple):
    ids: list[int]
    places: list[int]
    """The token at which each step's score is read."""


class Layout(NamedTuple):
    encode: Callable[[Any, Solution], Marked]
    mark: str = "(?!)"
    """A pattern for what ends a step, which is removed from the policy's text."""


def _qwen(tokenizer: Any, solution: Solution) -> Marked:
    if not tokenizer.chat_template or _QWEN_MARK not in tokenizer.get_added_vocab():
        raise JudgeError(
            f"inputs: qwen_prm needs a tokenizer with a chat template and {_QWEN_MARK}"
        )
    chat = [{"role": "user", "content": solution.question}]
    opening = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
    return _together(tokenizer, [opening, *(step + _QWEN_MARK for step in solution.steps)], False)


def _shepherd(tokenizer: Any, solution: Solution) -> Marked:
    pieces = [solution.question]
    for number, step in enumerate(solution.steps, 1):
        own = _NUMBERED.match(step)
        line = " ".join(step[own.end() if own else 0 :].split())
        pieces.append(("\n" if number > 1 else " ") + f"Step {number}: {line} {_SHEPHERD_MARK}")
    return _together(tokenizer, pieces, True)


def _skywork(tokenizer: Any, solution: Solution) -> Marked:
    return _apart(tokenizer, solution.question + "\n", solution.steps)


def _trl(tokenizer: Any, solution: Solution) -> Marked:
    return _apart(tokenizer, solution.question, solution.steps)


LAYOUTS: dict[StepInputs, Layout] = {
    "qwen_prm": Layout(_qwen, _QWEN_MARK),
    # These two letters also occur inside Russian words, which stay whole.
    "math_shepherd": Layout(_shepherd, rf"(?<![\u0400-\u04ff]){_SHEPHERD_MARK}(?![\u0400-\u04ff])"),
    "skywork_prm": Layout(_skywork),
    "trl_prm": Layout(_trl),
}


def without_marks(text: str, inputs: StepInputs) -> str:
    return re.sub(f" ?{LAYOUTS[inputs].mark}", "", text).strip()


def encode(
    tokenizer: Any, inputs: StepInputs, solutions: Sequence[Solution], max_length: int
) -> Iterator[Marked]:
    """Only the steps that fit in full get a place, so that none is scored on a part of it."""
    special = special_tokens(tokenizer)
    for question, steps in solutions:
        count = sum(size <= max_length * CHARS_PER_TOKEN for size in accumulate(map(len, steps)))
        steps = tuple(as_text(step, special) for step in steps[:count])
        ids, places = LAYOUTS[inputs].encode(tokenizer, Solution(as_text(question, special), steps))
        places = [place for place in places if place < max_length]
        yield Marked(ids[: places[-1] + 1] if places else [], places)


def _together(tokenizer: Any, pieces: Sequence[str], add_special_tokens: bool) -> Marked:
    """The places come from the pieces' lengths, so no text inside a step can add one."""
    options = {"add_special_tokens": add_special_tokens, "return_offsets_mapping": True}
    found = tokenizer("".join(pieces), verbose=False, **options)
    # Of a character that takes several tokens, the last is kept.
    token_at = {at: n for n, span in enumerate(found["offset_mapping"]) for at in range(*span)}
    ends = list(accumulate(map(len, pieces)))[1:]
    return Marked(found["input_ids"], [token_at[end - 1] for end in ends])


def _apart(tokenizer: Any, opening: str, steps: Sequence[str]) -> Marked:
    """Each step is tokenised alone, and read at the newline that follows it."""
    first, newline, *rest = tokenizer(
        [opening, "\n", *steps], add_special_tokens=False, verbose=False
    )["input_ids"]
    ids = ([] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]) + first
    places = []
    for own in rest:
        ids += own + newline
        places.append(len(ids) - 1)
    return Marked(ids, places)
