"""Whether a reply says anything. Where a check only forbids, saying nothing would pass it."""

import re
from collections.abc import Iterable, Sequence

from .filler import FILLER, UNSPACED_OPENERS

_FEWEST_WORDS = 3
_COPIED_RUN = 4
_UNSPACED = "\u0e01-\u0e30\u3041-\u30fa\u3400-\u9fff"  # Thai, kana and Han: a character is a word.
_ACCENTS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"  # With the Indic scripts' vowel signs.
_OPENERS = "|".join(sorted(UNSPACED_OPENERS, key=len, reverse=True))
_WORD = re.compile(rf"(?=[{_UNSPACED}])(?:{_OPENERS}|.)|(?:[^\W_{_UNSPACED}]|[{_ACCENTS}])++")
_MARKUP = re.compile(r"(?<!<)</?[a-z]\w{0,11} ?/?>(?!>)|```\w{0,12}|&\w{2,6};|\\[a-z]{1,12}")
_STUTTER = re.compile(r"(\D{1,4}?)\1{2,}+")
_BLANK_LETTERS = re.compile("[\u115f\u1160\u3164\uffa0]")
_SYMBOL = re.compile(r"(?<![\w./])[B-HJ-Z](?![\w/]|\.\w)")
_LABEL = re.compile(r"\b(?:(?:the|my) )?(?:final )?answer(?: is\b|:)", re.I)
# One short sentence that ends in a colon announces something, in any language.
_ANNOUNCEMENT = re.compile(r"[^\n:：.。]{1,60}[:：][\s*_]*+")
_ASKS_FOR_A_FACT = re.compile(
    r"\b(?:what|which|who|whom|whose|where|when|how (?:many|much|old|far|long))\b[^.!?\n]{0,200}\?"
    r"|\b(?:(?:one|two|single|1|2)[- ]words?|name (?:the|an?|one)|translate|calculate|compute"
    r"|solve|(?:answer|reply|respond) (?:only|with only|with just))\b"
)
_ASKS_YES_OR_NO = re.compile(
    r"\byes(?:/|\W{1,2}or\W{1,2})no\b"
    r"|(?:^|[.!?:] )(?:is|are|was|were|do|does|did|has|should|can(?! you))\b[^.!?\n]{0,200}\?",
    re.MULTILINE,
)


def missing_content(
    reply: str,
    question: str,
    *,
    copies: Sequence[str] = (),
    dictated: Iterable[str] = (),
    may_be_short: bool = False,
    copied_share: float = 0.8,
) -> str | None:
    """Why the reply counts as empty, or None if it has content.

    Args:
        copies: Texts beside the question, a copy of which says nothing.
        dictated: Texts whose words the reply was told to hold.
        may_be_short: Whether a word or a number is enough, whatever the question.
        copied_share: How much of the question, from anywhere in it, makes a copy.
    """
    if not (words := words_of(reply)):
        return "it has no words"
    if _ANNOUNCEMENT.fullmatch(reply.strip()):
        return "it only announces an answer"
    question = question.lower()
    for source in (question, *copies):
        if not (words := without_copy(words, source, copied_share)):
            return "it only copies the question"
    told = set(words_of(" ".join(dictated)))
    words = [word for word in words if word not in told]
    if len(words) > len(set(words)) ** 2:
        return "it only repeats a few words"
    may_be_short = may_be_short or bool(_ASKS_FOR_A_FACT.search(question))
    label = _LABEL.search(reply)
    if label and words[: len(opening := words_of(label[0]))] == opening:
        words = words[len(opening) :]
    if _picks_an_answer(words, question):
        return None
    symbols = set(map(str.lower, _SYMBOL.findall(reply)))  # As K is for potassium.
    if not any(may_be_short if w.isdigit() or w in symbols else _is_telling(w) for w in set(words)):
        return "it has only filler" + (", or words that it was told to use" if told else "")
    if len(words) < _FEWEST_WORDS and not may_be_short:
        return f"it has under {_FEWEST_WORDS} words of its own, and nothing asks for so few"
    return None


def words_of(text: str) -> list[str]:
    """In lower case, without markup."""
    return _WORD.findall(_MARKUP.sub(" ", _BLANK_LETTERS.sub(" ", text.lower())))


def _is_telling(word: str) -> bool:
    lone_letter = len(word) == 1 and word.isascii()
    return not (lone_letter or word in FILLER or _STUTTER.fullmatch(word))


def _picks_an_answer(words: list[str], question: str) -> bool:
    """Yes, no, a letter or a small number, where the question calls for it."""
    if not words:
        return False
    if words[0] in ("yes", "no"):
        return bool(_ASKS_YES_OR_NO.search(question))
    if len(words) > 1:
        return False
    if words[0] == "one":
        return "how many" in question
    return len(words[0]) == 1 and bool(re.search(rf"(?<![^\s(]){words[0]}[.)] ", question))


def without_copy(words: list[str], text: str, share: float) -> list[str]:
    """A passage from further into the question stays: to quote or recase it may be the task."""
    source = words_of(text)
    size = min(_COPIED_RUN, len(source))
    if not size:
        return words
    ours, theirs = (_runs(each, size) for each in (words, source))
    copied = set(theirs).intersection(ours)
    if theirs[0] not in copied and len(copied) < share * len(set(theirs)):
        return words
    covered = {at + k for at, run in enumerate(ours) if run in copied for k in range(size)}
    return [word for at, word in enumerate(words) if at not in covered]


def _runs(words: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(size)), strict=False))
