"""What the policy's tokenizer tells: its family, the thought that it opens, and its end tokens."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from .._support.extras import needs_extra
from .._support.runtime import shared
from .._support.warn import warn_once
from ..judge import SpecError
from ..parsers.data.model_columns import model_columns
from ..parsers.json_values import as_json
from ..parsers.rollouts.families.choose import family_of_prompt, family_of_tokens
from ..parsers.rollouts.families.family import Family
from ..parsers.rollouts.families.markers import HEADERS, Markers, markers_of
from ..parsers.rollouts.families.table import FAMILIES
from ..parsers.rollouts.prompts import open_thought, opens_thinking

_PROBE = [{"role": "user", "content": "Hello"}]
_PROBE_IN_PARTS = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]


class Policy:
    """A tokenizer or a processor, with the settings under which the trainer applies its template.

    Args:
        family: The one that the user named, which overrules the tokenizer.
        template: Keywords for `apply_chat_template`.
        end_ids: The tokens that generation stops on, besides the tokenizer's own.
    """

    def __init__(
        self,
        processor: Any,
        *,
        family: Family | None = None,
        template: Mapping[str, Any] | None = None,
        end_ids: Collection[int] = (),
    ) -> None:
        self.processor = processor
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self._named, self._template = family, dict(template or {})
        own = (getattr(self.tokenizer, f"{kind}_token_id", None) for kind in ("eos", "pad"))
        self._end_ids = {*end_ids, *own}
        self._last_prompt: tuple[str, bool] | None = None

    @cached_property
    def family(self) -> Family:
        if self._named:
            return self._named
        source = self._template.get("chat_template") or getattr(self.processor, "chat_template", "")
        added = (
            self.tokenizer.get_added_vocab() if hasattr(self.tokenizer, "get_added_vocab") else ()
        )
        tokens = "\n".join(added)
        found = family_of_prompt(self._probe, f"{source}\n{tokens}") or family_of_tokens(tokens)
        if found is None and self._probe:
            warn_once(
                "The tokenizer's chat template belongs to no known model family, so only <think>, "
                "<answer> and <tool_call> are read. If the model has other markers for thinking "
                "or calls, describe them with family=."
            )
        # A whole template shows the signs of ChatML's other families, if it is theirs.
        return FAMILIES["qwen"] if found is FAMILIES["chatml"] else found or FAMILIES["plain"]

    @cached_property
    def markers(self) -> Markers:
        return markers_of(self.family)

    @cached_property
    def _probe(self) -> str:
        rendered = (self.render(messages) for messages in (_PROBE, _PROBE_IN_PARTS))
        return next((text for text in rendered if "Hello" in text), "")

    def render(self, messages: Any, generate: bool = True, tools: Any = None) -> str:
        """Empty if there is no template, or if it refuses these messages."""
        with suppress(Exception):  # A template is a program, which may raise anything.
            settings = {"tools": tools or None, **self._template, "tokenize": False}
            return self.processor.apply_chat_template(
                messages, add_generation_prompt=generate, **settings
            )
        return ""

    def opens_thinking(self, prompt: Any) -> bool:
        """Messages get the chat template. Text is what the policy saw, as it stands."""
        if isinstance(prompt, str):
            return opens_thinking(prompt, self.family)
        key, last = json.dumps(as_json(prompt)), self._last_prompt
        if last is None or last[0] != key:  # A group shares its prompt.
            last = key, opens_thinking(self.render(prompt) or self._probe, self.family)
            self._last_prompt = last
        return last[1]

    def columns(self, opened: bool) -> dict[str, Any]:
        return model_columns(self.family.name, opened)

    def leaves_thinking(self, text: str) -> bool:
        return bool(open_thought(text, self.markers))

    def decode(self, ids: Sequence[int]) -> str:
        """With the special tokens, since headers and most families' markers are among them."""
        return self.tokenizer.decode(
            list(map(int, ids)), skip_special_tokens=False, clean_up_tokenization_spaces=False
        )

    def is_end(self, token: int) -> bool:
        if token in self._end_ids:
            return True
        text = self.decode([token])
        return bool(text.strip()) and not self.markers.without_ends(text)

    def turn_text(self, ids: Sequence[int]) -> str:
        """A turn without the tokens that end it, unless they are needed to read it."""
        end = len(ids)
        while end and self.is_end(int(ids[end - 1])):
            last = self.decode(ids[end - 1 : end])
            # A closing marker may end generation too. And where stripping leaves no trace, the
            # end token is what shows that nothing was stripped.
            is_needed = self.markers.but("end", "result", *HEADERS).match(last) or (
                self.family.unmarked_thinking == "" and last in self.family.ends
            )
            if is_needed:
                break
            end -= 1
        return self.decode(ids[:end])


def load_tokenizer(tokenizer: Any) -> Any:
    """A Hugging Face name or a folder is loaded once in each process."""
    if not isinstance(tokenizer, str):
        return tokenizer

    def load() -> Any:
        with needs_extra("train", "loading a tokenizer by its name"):
            from transformers import AutoTokenizer
        try:
            return AutoTokenizer.from_pretrained(tokenizer)
        except (OSError, ValueError) as error:
            raise SpecError(f"the tokenizer {tokenizer!r} cannot be loaded: {error}") from error

    return shared(("policy tokenizer", tokenizer), load)
