"""Which options an answer picks."""

import re
from collections.abc import Callable

from . import limits
from .find.extract import Answer
from .markup import undress, unwrap
from .numbers import decimal_form
from .patterns import lazy

_PREFIX = r"(?:(?i:the )?(?i:option|choice|letter|answer)s?[\s_\\-]{0,3})"
_LETTER = lazy(
    rf"[\s*\"'{{]*({_PREFIX})?"
    rf"(?:[(\[（] ?([A-Za-z]) ?[)\]）]|([A-Z])(?![\w'’=^+-]|\.\w| ?[=<>]))[*\"'}}]*"
)
_BETWEEN = lazy(r"[.)]?\s*(?:[,;/&、]\s*)?(?:(?:and|or)\b)?")
_ALONE = lazy(rf"\W*{_PREFIX}?([a-z](?:(?:, ?|,? and |,? or )[a-z])*)\W*")
_RUN = lazy(r"[A-J]{2,8}")
_MENTION = lazy(r"\b(?i:option|choice)[\s_\\*]{0,3}\(?([A-Z])\b|\(([A-Z])\)")
_AFTER_LETTER = lazy(r" (?:is|and|or|because|since|as|only|seems|would|was|can)\b")
_RIVAL = lazy(r" (?:or|maybe|perhaps|possibly|as well as) \(?(?:([A-J])\b(?! [a-z])|(.+))")
_DISCUSSES = lazy(
    r"(?:is|are|seems|can|cannot|isn't|would|was)\b"
    r"(?!(?: be)?(?: the)? (?:correct|right|best|answer|most|only|true))"
)
_LATER_LETTER = lazy(
    r"(?:\bor|\band|[,;]) (?:(?i:option|choice).)?\(?([A-Z])(?:[.:)]|$)| ([A-Z])[.)] "
)
_DOUBT = lazy(
    r"\b(?:not|no|none|neither|cannot|wrong|incorrect|false|except|if|unless|eliminate|out|least|trap)\b|n't",
    re.I,
)
_OPENS_LINE = lazy(r"^[\s*-]{0,4}\(?([A-Z])(?:[.:)]|\**$)", re.M)
_LAST_CLAUSE = lazy(r"(?<=[a-z)\d$]\.) |, (?:so|thus|hence) ")
_CONCLUDES = lazy(
    r"\b(?:is|be|choose|pick|select|go with)(?: therefore| thus)?\W{1,4}"
    r"(?:(?i:option|choice)[\W_]{1,3}([A-Z])(?:[:.,)*]|$)|([A-Z])(?:\W*$|[:)] ))"
    r"|(?:\b|_)([A-HJ-Z])\W{0,3} is (?:the )?(?:correct|right|best|answer)"
)

Matcher = Callable[[str, str], bool]
"""Whether an answer is the same as an option's text."""


def letters_of(reference: str) -> frozenset[str] | None:
    """The letters, if the reference is nothing but letters: `C`, `(B)`, `A, C`."""
    text = unwrap(reference)
    letters, rest = _leading_letters(text)
    return frozenset(letters) if letters and not rest.strip(" .):") else None


def picked(answer: Answer, options: dict[str, str], matches: Matcher) -> frozenset[str] | None:
    """None if it names no option clearly."""
    if answer.source == "bare" and ("\n" in answer.text or len(answer.text) > limits.LENGTH):
        return _from_prose(answer.text, options, matches)
    text = answer.text[: limits.LENGTH]
    return _from_clause(text, options, matches) or _concluded(
        unwrap(undress(answer.line[:400] or text))
    )


def _from_clause(raw: str, options: dict[str, str], matches: Matcher) -> frozenset[str] | None:
    stripped = undress(raw)
    text = unwrap(stripped).removeprefix("both ").removeprefix("either ")
    if (alone := _ALONE.fullmatch(text)) or (alone := _RUN.fullmatch(text)):
        letters = frozenset(
            re.findall(r"[A-Z]", re.sub("and|or", "", alone[alone.lastindex or 0]).upper())
        )
        if letters <= options.keys() or (not options and alone.lastindex):
            return _hedged(letters, text)
    letters, rest = _leading_letters(text)
    rest = rest.lstrip(" .:)-–—,*").rstrip(" *")
    if letters and not rest:
        return _hedged(frozenset(letters), text)
    if named := _by_text(stripped, options, matches):
        return named
    if not letters:
        several = [_by_text(part, options, matches) for part in re.split(", | and ", stripped)[:8]]
        return (
            frozenset().union(*filter(None, several)) if len(several) > 1 and all(several) else None
        )
    option = options.get(letters[0], "")
    quotes_option = rest.casefold() == undress(option).casefold()
    if not quotes_option and (rival := _RIVAL.search(" " + rest)):
        if rival[1] or _by_text(rival[2], options, matches):
            return frozenset({*letters, "or"})
    if len(letters) > 1 or quotes_option:
        return _hedged(frozenset(letters), text.removesuffix(rest))
    if _DISCUSSES.match(rest):
        return None
    named_later = {a or b for a, b in _LATER_LETTER.findall(rest)}
    if rivals := named_later & (options.keys() - set(letters)):
        if not any(letter + end in option + "." for letter in rivals for end in ".,) "):
            return _hedged(frozenset({*letters, *rivals}), rest)
    named = _by_text(rest, options, matches)
    if not named and decimal_form(rest) and decimal_form(undress(option)):
        return None  # The letter is of one number, and it gives another.
    return frozenset(letters) if not named or letters[0] in named else None


def _hedged(letters: frozenset[str], text: str) -> frozenset[str]:
    """ "A or C" is not right even when both are."""
    return letters | {"or"} if len(letters) > 1 and re.search(r"\bor\b", text) else letters


def _leading_letters(text: str) -> tuple[list[str], str]:
    letters: list[str] = []
    position = end = 0
    while (found := _LETTER.match(text, position)) and len(letters) < 26:
        if found[3] in ("A", "I") and not found[1] and _continues_sentence(text, found.end()):
            break
        letters.append((found[2] or found[3]).upper())
        end = found.end()
        between = _BETWEEN.match(text, end)
        position = between.end() if between else end
        if between and between[0].strip() in (".", ")") and len(text) - position > 2:
            break  # In "B. A and C" the rest is the option's own text.
    return letters, text[end:]


def _continues_sentence(text: str, end: int) -> bool:
    """Whether the "A" or "I" that ends here is an English word, as in "A dog"."""
    has_word = re.match(r" [a-zA-Z\d]", text[end : end + 2])
    return bool(has_word) and not _AFTER_LETTER.match(text, end) and not _LETTER.match(text, end)


def _by_text(text: str, options: dict[str, str], matches: Matcher) -> frozenset[str] | None:
    same = [letter for letter, option in options.items() if option and matches(option, text)]
    return frozenset(same) if len(same) == 1 else None


def _concluded(sentence: str) -> frozenset[str] | None:
    """ "So option B is correct", if it speaks of no other option."""
    sentence = _LAST_CLAUSE.split(sentence)[-1]
    if not (found := _CONCLUDES.search(sentence)):
        return None
    # After a colon come the option's own words, which may well hold a "not".
    end = found.end() if found[0].rstrip().endswith(":") else len(sentence)
    if _DOUBT.search(sentence, 0, end):
        return None
    letter = found[found.lastindex or 0]
    mentioned = {a or b for a, b in _MENTION.findall(sentence)}
    mentioned.update(re.findall(r"\b([A-J]),? (?:or|and)\b", sentence))
    return frozenset(letter) if mentioned <= {letter} else None


def _from_prose(text: str, options: dict[str, str], matches: Matcher) -> frozenset[str] | None:
    """With nothing announced: a lone letter at either end, or a closing sentence."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    listed = frozenset(_OPENS_LINE.findall(text))
    if len(listed) > 1 and all(_OPENS_LINE.match(line) for line in lines):
        return listed | {"or"}
    last = lines[-1][-600:]
    if closing := _concluded(last):
        return closing
    letters = letters_of(undress(last))
    if letters and not (len(lines) > 1 and letters_of(undress(lines[-2][:400]))):
        return letters
    for line in (last, lines[0][:400]):
        if len(listed) == 1 and _OPENS_LINE.match(line):
            return _from_clause(line, options, matches)
    return None
