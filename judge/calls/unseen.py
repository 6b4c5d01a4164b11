"""A judge never grades without an image in silence."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..._support.warn import warn_once
from ..providers.base import Request
from ..providers.image_parts import images_in, without_images
from ..providers.settings import ModelSettings
from .batch import Outcome
from .model import Model

UNSEEN = "unseen_images"
TEXT_ONLY = "text only"


def as_seen_by(model: Model, requests: Iterable[Request], unseen: list[int]) -> Iterator[Request]:
    """Each request without the images that the model cannot take. `unseen` gets their counts."""
    settings, provider = model.settings, model.provider
    for request in requests:
        lost = 0
        if images := images_in(request.messages):
            if settings.images == "ignore":  # A fallback's own choice.
                request = without_images(request)
            elif request.raw or not provider.takes_images:
                request, lost = without_images(request), len(images)
                warn_of_unseen(settings, "the images, as it takes only text", TEXT_ONLY)
            elif not provider.takes_image_urls:
                request = without_images(request, keep=lambda image: image.encoded.data)
                if lost := len(images) - len(images_in(request.messages)):
                    warn_of_unseen(settings, "an image that is a URL, as it fetches none", "URL")
        unseen.append(lost)
        yield request


def warn_of_unseen(settings: ModelSettings, what: str, topic: str) -> None:
    warn_once(
        f"{settings.model} grades without {what}. If the text is enough, set images: ignore.",
        ("unseen images", settings.model, settings.base_url, topic),
    )


def noting_unseen(outcome: Outcome, count: int) -> Outcome:
    if not count:
        return outcome
    details = outcome.details or {}
    return replace(outcome, details={**details, UNSEEN: details.get(UNSEEN, 0) + count})
