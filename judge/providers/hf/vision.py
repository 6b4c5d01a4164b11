# pyright: reportMissingImports=false
"""A local model's reading of a prompt with images, which it takes one request at a time."""

import copy
import inspect
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from ....parsers.rollouts.image import Image
from ..base import RejectedError, Request
from ..image_parts import written
from .steps import Tokens, cache_name, shared_length
from .weights import Weights

_MARK = re.compile("\0[0-9a-f]{64}\0")
_UNSETTLED = 4
"""How many of a prompt's last tokens may be spelt anew as the reply goes on."""


def with_marks(request: Request) -> Request:
    """Every content as text, with a mark in the place of each image."""

    def text(content: Any) -> Any:
        parts = written(content, lambda image: {"text": f"\0{image.digest}\0"})
        return "".join(part["text"] for part in parts) if isinstance(parts, list) else parts

    messages = [{**m, "content": text(m.get("content"))} for m in request.messages]
    return replace(request, messages=messages)


class Vision:
    def __init__(self, weights: Weights, model: Any) -> None:
        """Raises if the model has no vision, or a package that its processor needs is missing."""
        if "pixel_values" not in inspect.signature(model.forward).parameters:
            if weights.adapter:
                raise ValueError("the adapter is for the text model")
            # Some models load without their vision as text models, and so take a second copy.
            whole: Any = AutoModelForImageTextToText.from_pretrained(
                weights.name, dtype=model.dtype, use_safetensors=True, **weights.source
            )
            model = whole.to(model.device).eval()
        self.model = model
        self.processor = AutoProcessor.from_pretrained(weights.name, **weights.source)
        texts = [{"type": "text", "text": text} for text in ("probe_before", "probe_after")]
        asked = [{"role": "user", "content": [texts[0], {"type": "image"}, texts[1]]}]
        shown = self.processor.apply_chat_template(asked, tokenize=False)
        between = shown.partition("probe_before")[2].partition("probe_after")[0]
        self._placeholder = between if between.strip() else self.processor.image_token

    def with_placeholders(self, prompt: str) -> str:
        return _MARK.sub(lambda _: self._placeholder, prompt)


class ImageSteps:
    """Next-token logits for one prompt. The images are computed once, for all that follows."""

    def __init__(
        self, vision: Vision, prompt: str, tokens: Tokens, images: Sequence[Image]
    ) -> None:
        from PIL import Image as Pillow

        self._model, self._cache_name = vision.model, cache_name(vision.model)
        try:
            pictures = [_on_white(Pillow.open(io.BytesIO(i.encoded.data))) for i in images]
            self._inputs = vision.processor(
                text=[prompt], images=[pictures], add_special_tokens=False, return_tensors="pt"
            )
        except Exception as error:  # Such as for an image one pixel high.
            raise RejectedError(f"the model's processor refuses the images: {error}") from None
        expanded = self._inputs["input_ids"][0].tolist()
        left = min(_UNSETTLED, shared_length(expanded[::-1], tokens[::-1]))
        self.added = len(expanded) - len(tokens)
        """How many more tokens the images take than their placeholders."""
        self._settled = len(tokens) - left
        self._start = self._cache = None
        self._seen: Tokens = []

    def logits(self, sequences: Sequence[Tokens]) -> list[tuple[torch.Tensor, int]]:
        [tokens] = sequences
        rest, seen = tokens[self._settled :], self._seen
        if self._start is None:
            self._start = self._read_prompt()
        if self._cache is None or len(rest) <= len(seen) or rest[: len(seen)] != seen:
            self._cache, seen = copy.deepcopy(self._start), []
        ids = torch.tensor([rest[len(seen) :]], device=self._model.device)
        output = self._model(input_ids=ids, **{self._cache_name: self._cache}, use_cache=True)
        self._cache, self._seen = output[self._cache_name], rest
        return [(output.logits[0, -1].float().cpu(), 0)]

    def _read_prompt(self) -> Any:
        inputs = self._inputs.to(self._model.device, dtype=self._model.dtype)
        shape, end = inputs["input_ids"].shape, self._settled + self.added
        cut = {k: v[:, :end] if getattr(v, "shape", ()) == shape else v for k, v in inputs.items()}
        return self._model(**cut, use_cache=True, logits_to_keep=1)[self._cache_name]


def _on_white(picture: Any) -> Any:
    """Dropping the transparency would leave black lines on black."""
    from PIL import Image as Pillow

    white = Pillow.new("RGBA", picture.size, "white")
    return Pillow.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
