"""Warnings for a rollout that may have been misread, each given once and with its remedy."""

import re
from collections.abc import Sequence

from ..._support.warn import warn_once
from .families.choose import has_tokens
from .families.family import Family
from .protocol import Protocol
from .records import Turn

_NAME_IT = (
    "Give reward_function the policy's tokenizer, pass the templated prompt, or name the family "
    "with family= (--family in a command)."
)
_KEEP_TOKENS = (
    "Decode with skip_special_tokens=False, or give reward_function the policy's tokenizer and "
    "completion_ids."
)
_UNMARKED_CALL = re.compile(r'(?<![\w./-])([\w./-]{1,128}+)\s?(?:```json\s)?\{"')


def is_unmarked_thought(family: Family | None, text: str) -> bool:
    """Whether a text is seen to open with a thought whose closing token was stripped."""
    opening = family and family.unmarked_thinking
    return bool(family and opening and re.match(opening, text) and not has_tokens(family, [text]))


def warn_if_misread(
    protocol: Protocol, texts: list[str], turns: Sequence[Turn], is_told: bool, is_cut: bool
) -> None:
    """`is_told` is true if the prompt or the caller showed whether the template opens a thought."""
    family = protocol.family
    if family and any(turn.thinking_guessed for turn in turns):
        warn_once(
            f"A completion thinks in the markers of the {family.name} family, but only its own "
            f"text says so. That thinking is no answer, but LLM judges are shown it. {_NAME_IT}"
        )
    if not is_told and turns and "unopened_thinking" in turns[0].defects:
        warn_once(
            "A completion closes a thought that it never opened. If the chat template opens it, a "
            "thought that is cut off will be graded as the answer. Give reward_function the "
            "policy's tokenizer, pass the templated prompt, or set starts_in_thinking."
        )
    if any(turn.thinking_apart for turn in turns) or not any(texts):
        return
    # Where stripping leaves no trace, the lack of an end token is the only sign of it.
    is_traceless = family is not None and family.unmarked_thinking == "" and not protocol.is_guessed
    if family and (
        any(is_unmarked_thought(family, text) for text in texts)
        or (is_traceless and not is_cut and not has_tokens(family, texts))
    ):
        warn_once(
            f"A {family.name} completion has none of its special tokens. Without them its thinking "
            f"cannot be told from its answer, and may be graded as the answer. {_KEEP_TOKENS}"
        )
    elif protocol.tools and any(_has_unmarked_call(turn.text, protocol) for turn in turns):
        warn_once(
            "A completion seems to call a tool, with no marker around the call. If special tokens "
            f"were stripped, the tool's output may be graded as the answer. {_KEEP_TOKENS}"
        )


def _has_unmarked_call(text: str, protocol: Protocol) -> bool:
    if '{"' not in text:
        return False
    names = tuple(protocol.tools)
    return any(found[1].endswith(names) for found in _UNMARKED_CALL.finditer(text))
