"""Puts a case's images into its request, and deals with those that no model can see."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...parsers.rollouts.image import Image
from ..calls.batch import Outcome
from ..calls.unseen import noting_unseen, warn_of_unseen
from ..fence import IMAGE_MARK, Section
from ..providers.base import Request
from ..providers.image_parts import ImagePart
from ..providers.settings import ModelSettings
from ..score import NO_USAGE
from .prompts import Case

MAX_IMAGES = 50
"""In one request: so many of the user's, and so many more that the policy may have chosen."""


async def ask_with_images(
    settings: ModelSettings,
    asking: Callable[[Any, Iterable[Request]], Awaitable[list[Outcome]]],
    cases: Sequence[Case],
    request_for: Callable[[Case], Request],
) -> list[Outcome]:
    """`asking` for each case's request. A case with no images is asked just as it is."""
    if not any(section.images for case in cases for section in _sections(case)):
        return await asking(settings, map(request_for, cases))

    def prepare(case: Case) -> tuple[Request | Outcome, int]:
        if problem := image_problem(settings, _sections(case)):
            return Outcome(None, NO_USAGE, problem, is_unsent=True), 0
        shown, unseen = _visible(settings, case)
        images = {image.digest: image for s in _sections(shown) for image in s.images}
        return _with_parts(request_for(shown), images), unseen

    prepared = await asyncio.to_thread(lambda: list(map(prepare, cases)))
    outcomes = iter(await asking(settings, [r for r, _ in prepared if isinstance(r, Request)]))
    return [
        noting_unseen(next(outcomes), unseen) if isinstance(asked, Request) else asked
        for asked, unseen in prepared
    ]


def image_problem(settings: ModelSettings, sections: Iterable[Section]) -> str | None:
    """Why these sections are undecided, if the policy's images make them so."""
    images = [image for section in sections for image in section.images if not image.trusted]
    if settings.images == "ignore":
        return None
    if len(images) > MAX_IMAGES:
        return f"it has {len(images):,} images, and a judge is sent {MAX_IMAGES}"
    broken = next((image for image in images if image.encoded.is_broken), None)
    return broken and f"an image {broken.encoded.problem}"


def without_images(case: Case) -> Case:
    slots = {name: [s._replace(images=()) for s in slot] for name, slot in case.slots.items()}
    return replace(case, slots=slots)


def _sections(case: Case) -> list[Section]:
    return [section for slot in case.slots.values() for section in slot]


def _visible(settings: ModelSettings, case: Case) -> tuple[Case, int]:
    """The case with only the images that can be sent, and how many others it had."""
    if settings.images == "ignore":
        return without_images(case), 0
    own = unseen = 0

    def shown(image: Image) -> Image:
        nonlocal own, unseen
        own += image.trusted
        is_surplus = image.trusted and own > MAX_IMAGES
        problem = f"comes after the first {MAX_IMAGES}" if is_surplus else image.encoded.problem
        if not problem:
            return image
        unseen += 1
        warn_of_unseen(settings, f"an image that {problem}", topic=problem[:16])
        return _GAP

    slots = {
        name: [s._replace(images=tuple(map(shown, s.images))) for s in slot]
        for name, slot in case.slots.items()
    }
    return replace(case, slots=slots), unseen


_GAP = Image(None, trusted=False)
"""Holds the place of an image that is left out, so that the later ones keep theirs."""


def _with_parts(request: Request, images: dict[str, Image]) -> Request:
    """The fence left a mark for each image, which no rollout's text can hold."""

    def content(text: str) -> str | list[Any]:
        pieces = IMAGE_MARK.split(text.replace(f"\0{_GAP.digest}\0", ""))
        parts = [
            ImagePart(images[piece]) if at % 2 else {"type": "text", "text": piece}
            for at, piece in enumerate(pieces)
            if at % 2 or piece.strip()
        ]
        return parts if len(pieces) > 1 else pieces[0]

    if not images:
        return request
    return replace(
        request, messages=[{**m, "content": content(m["content"])} for m in request.messages]
    )
