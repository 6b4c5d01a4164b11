"""The language of a text, by the detector that IFEval uses, made repeatable."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ...._support.errors import suggest

_PIECES, _PIECE_CHARS = 10, 200
_TOO_SHORT_TO_TELL = 30
_SHORT = 100  # The detector is unsure of such a text, so it gets a second try.


def known_language(code: str) -> str:
    code = code.lower().partition("-")[0]
    known = {name.partition("-")[0] for name in _detectors().get_lang_list()}
    if code not in known:
        raise ValueError(f"cannot detect the language {code!r}; {suggest(code, known)}")
    return code


def is_in(text: str, language: str) -> bool:
    """Text of no detectable language is in none."""
    if language == "en" and len(text) < _TOO_SHORT_TO_TELL and text.isascii():
        return any(map(str.isalpha, text))
    if len(text) < _SHORT and _detect(text) == language:
        return True
    # The detector reads only the first letter of a word in capitals.
    return _detect(_sample(text).lower()) == language


def _sample(text: str) -> str:
    """Pieces from all over a long text, so that its opening alone does not decide."""
    if len(text) <= _PIECES * _PIECE_CHARS:
        return text
    starts = (len(text) * piece // _PIECES for piece in range(_PIECES))
    return " ".join(text[start : start + _PIECE_CHARS] for start in starts)


@lru_cache(maxsize=64)
def _detect(text: str) -> str | None:
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(text)
    try:
        return detector.detect().partition("-")[0]
    except LangDetectException:
        return None


@cache
def _detectors() -> Any:
    """A factory of our own: the library's shared one is unseeded, and others may use it."""
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    profiles = sorted(Path(PROFILES_DIRECTORY).glob("[a-z]*"))
    factory.load_json_profile([profile.read_text(encoding="utf-8") for profile in profiles])
    factory.set_seed(0)
    return factory
