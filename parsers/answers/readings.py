"""An answer read with the words around it, and in the notation of its language.

One reading alone can earn credit. Any other can only turn a refusal into an undecided verdict.
"""

import re
from collections.abc import Callable

from . import limits
from .find.doubts import NUMBER, doubt_about, may_be_in_doubt, plain_words
from .find.extract import Answer
from .find.operators import whole_term
from .languages.formats import MAY_BE_LOCAL, number_readings
from .languages.numerals import number_in_words, with_ascii_signs
from .languages.words import LETTER, is_english, pattern
from .markup import undress, unwrap
from .patterns import lazy
from .reference import Reference
from .verdict import Verdict

_FOREIGN = lazy(
    r"[^\x00-\xbf×÷\u0370-\u03ff\u2000-\u2bff]|(?<![\\a-zA-Z])[a-zA-Z]{3,}(?![\w(])| [oyeu] |"
    r"\b(?:ou|et)\b"
)
# A word of one letter, such as the Spanish "y", may also be a variable.
_JOINED = (
    r"(?<=[\d})\]A-Z]) ?(?:\\text\{ ?<-%s> ?\}|(?![a-z]\b)<-%s>|(?<= )(?-i:%s)(?= [\dA-J]"
    r"| [a-z] ?=))"
    r" ?(?=[-\d\\(A-Z]|[a-z] ?=)"
)
_ASKS_FOR_SCALE = r"(?:多少|几|幾|何|몇|_|\bin|\bmany)[ $}]*%s"
_BLOCKS = "<-either,maybe,denies,retracts,supposes,negative,alters>|<negative>|[?]"
_SENTENCE = lazy(rf"((?:{LETTER}|[ ,:'])*)(-?\d+(?:[./]\d+)?%?)((?:{LETTER}| )*)")
_COUNTER = lazy(" ?[个個只支本人元円名岁歲次种種개명원]$")
_BETWEEN_VALUES = lazy(r"(;|\b(?:and|or)\b)")
_SHORT = 200
_MOST_RIVALS = 3


def in_context(
    answer: Answer, prompt: str, reference: Reference, compare: Callable[[Answer], Verdict]
) -> Verdict:
    text, before, after = answer.text, answer.before, answer.after
    if not before and not after and text.isascii() and (text.isdigit() or len(text) > _SHORT):
        return compare(answer)
    others: list[str] = []
    if answer.source == "box" and (before or after) and (whole := whole_term(text, before, after)):
        scale = re.escape(whole.rpartition(" ")[2])
        if not whole.startswith(text + " ") or not re.search(_ASKS_FOR_SCALE % scale, prompt):
            # A box in an exponent, or before "million", may hold just what was asked for.
            if before.endswith(("^", "^{")) or (
                whole.startswith(text + " ") and whole[-1].isalpha()
            ):
                others.append(text)
            text = whole
    if len(text) <= _SHORT and text != reference.text:
        text, *other = _in_plain_notation(text, answer, prompt, reference)
        others += other
    verdict = compare(answer if text == answer.text else answer._replace(text=text))
    if verdict.correct is None:
        return verdict
    if may_be_in_doubt(before, after) and (why := doubt_about(answer.text, before, after, prompt)):
        if verdict.correct:
            return Verdict(None, verdict.answer, why, "extract")
        others += NUMBER.findall(plain_words(before[-30:] + after[-limits.LENGTH :]))[
            -_MOST_RIVALS:
        ]
    if not verdict.correct:
        for other in others:
            if other != text and compare(Answer(other, "box")).correct:
                why = f"it differs, but may also be read as {other[:60]!r}"
                return Verdict(None, verdict.answer, why, "extract")
    return verdict


def _in_plain_notation(text: str, answer: Answer, prompt: str, reference: Reference) -> list[str]:
    """The reading that counts, and then any other."""
    around = answer.before[-60:]
    is_foreign = bool(_FOREIGN.search(text)) and not is_english(
        text if answer.source == "box" else around + text
    )
    if is_foreign and (reference.is_maths or reference.letters):
        text = with_ascii_signs(text.replace("，", ", ").replace("、", ", "))
        text = pattern(r" ?<closes>[ .。]*$").sub("", text)
        is_plain = reference.is_maths and not MAY_BE_LOCAL.search(text)
        if is_plain and (number := _spelt(text, prompt)):
            return [number]
        is_formula = answer.source == "box" or any(sign in text for sign in "\\$^")
        for field, letters, word in (("either", "[ou]", " or "), ("both", "[ye]", " and ")):
            joined = pattern(_JOINED % (field, field, "(?!)" if is_formula else letters))
            text = joined.sub(rf" \\text{{{word}}} " if "\\" in text else word, text)
    elif not MAY_BE_LOCAL.search(text):
        return [text]
    if not reference.is_maths:
        return [text]
    readings = [text]
    if MAY_BE_LOCAL.search(text) and text != reference.given:
        pieces = _BETWEEN_VALUES.split(text)
        if len(pieces) == 2 * reference.count_parts() - 1:
            context = f"{prompt[-300:]} {around} {text}"
            pairs = [number_readings(piece, context, answer.source != "box") for piece in pieces]
            readings = ["".join(reading) for reading in zip(*pairs, strict=True)]
    if is_foreign:
        is_announced = answer.source != "bare" and not is_english(around + text)
        readings[0] = _number_in(readings[0], reference, is_announced) or readings[0]
    return readings


def _spelt(text: str, prompt: str) -> str | None:
    """To "多少万元?" the answer "35万" is 35."""
    text = unwrap(undress(text))
    if (scale := re.search("[万萬亿億만]", text)) and re.search(_ASKS_FOR_SCALE % scale[0], prompt):
        text = text.replace(scale[0], "", 1)
    return number_in_words(_COUNTER.sub("", text))


def _number_in(text: str, reference: Reference, is_announced: bool) -> str | None:
    """The one number of a short sentence."""
    text = unwrap(undress(text))
    if number := number_in_words(_COUNTER.sub("", text)):
        return number
    from .maths.units import read_unit

    if not re.fullmatch(r"[-\d.,/{}]+|-?\\frac[\d{}]+", reference.text):
        return None  # The words may be a unit that has to agree.
    if text.isascii() and not is_announced:
        return None
    if not (found := _SENTENCE.fullmatch(text)) or pattern(_BLOCKS).search(text):
        return None
    lead, number, unit = found.groups()
    if (lead and not is_announced) or (unit and unit.isascii()):
        return None
    words = [*lead.split(), *unit.split(), unit.strip()[:1] if not unit.isascii() else ""]
    if any(number_in_words(word) for word in words if word not in ("un", "ein", "eine", "um")):
        return None
    # A unit stays, since it may not be the one asked for.
    return number + unit if read_unit(unit.strip()) else number
