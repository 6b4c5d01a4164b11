"""Whether a reply says anything. Many constraints only forbid, so saying nothing meets them."""

import re
from collections.abc import Sequence

from .constraints import Constraint
from .english import STOP_WORDS
from .kinds.ifbench_formats import TEMPLATE_LABELS

_FEWEST_WORDS = 3
_SHORT_LIMIT = 20
_COPIED_RUN = 4
_UNSPACED = "\u0e01-\u0e30\u3041-\u30fa\u3400-\u9fff"  # Thai, kana and Han: a character is a word.
_ACCENTS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"  # With the Indic scripts' vowel signs.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_ACCENTS}])++")
_MARKUP = re.compile(r"(?<!<)</?[a-z]\w{0,11} ?/?>(?!>)|```\w{0,12}|&\w{2,6};|\\[a-z]{1,12}")
_STUTTER = re.compile(r"(\D{1,4}?)\1{2,}+")

# What acknowledges, announces or declines an answer, or holds its place.
_FILLER = STOP_WORDS | frozenset(
    """able absolutely afraid ah ai alright amet analyze answer answers anything apologies apologize
    ask asked assist assistance begin blah break bye cannot carefully certainly come comply
    constraints content could course dolor done else empty figure filler final fine first follow
    followed following follows get give glad go going good got great happy hello help helps hey hi
    hmm hope idea indeed information instruction instructions ipsum know let lets like look lorem
    maybe moment na need needed next none nope nothing null oh ok okay one placeholder please
    problem proceed process provide question questions reason reasoning reply request requested
    respond response right see sit solution solve something sorry start step steps sure take task
    tbd test text thank thanks think thinking thought title todo try uh um unable understand
    understood unfortunately us well word words work would yeah yep yes""".split()
)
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
# The arguments whose words a reply is told to hold.
_DICTATED = re.compile(r"keyword.?|.*word|.*phrase|sep|postscript_marker|section_spliter")


def missing_content(reply: str, question: str, constraints: Sequence[Constraint]) -> str | None:
    """Why the reply counts as empty, or None if it has content."""
    question = question.lower()
    words = _words(reply)
    if not words:
        return "it has no words"
    for source in (question, *(c.arguments.get("prompt_to_repeat", "") for c in constraints)):
        if not (words := _without_copy(words, _words(str(source)))):
            return "it only copies the question"
    capped = any(map(_keeps_it_short, constraints))
    if not (capped and len(words) <= _SHORT_LIMIT):
        dictated = _dictated_words(constraints)
        words = [word for word in words if word not in dictated]
    if len(words) > len(set(words)) ** 2:
        return "it only repeats a few words"
    may_be_short = capped or bool(_ASKS_FOR_A_FACT.search(question))
    if _picks_an_answer(words, question):
        return None
    if not any(may_be_short if word.isdigit() else _is_telling(word) for word in set(words)):
        return "it has only filler, or words that the constraints dictate"
    if len(words) < _FEWEST_WORDS and not may_be_short:
        return f"it has under {_FEWEST_WORDS} words of its own, and nothing asks for so few"
    return None


def _words(text: str) -> list[str]:
    return _WORD.findall(_MARKUP.sub(" ", text.lower()))


def _is_telling(word: str) -> bool:
    lone_letter = len(word) == 1 and word.isascii()
    return not (lone_letter or word in _FILLER or _STUTTER.fullmatch(word))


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


def _without_copy(words: list[str], source: list[str]) -> list[str]:
    """A passage from further into the question stays: to quote or recase it may be the task."""
    size = min(_COPIED_RUN, len(source))
    if not size:
        return words
    ours, theirs = (_runs(each, size) for each in (words, source))
    copied = set(theirs).intersection(ours)
    if theirs[0] not in copied and len(copied) < 0.8 * len(set(theirs)):
        return words
    covered = {at + k for at, run in enumerate(ours) if run in copied for k in range(size)}
    return [word for at, word in enumerate(words) if at not in covered]


def _runs(words: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(size)), strict=False))


def _keeps_it_short(constraint: Constraint) -> bool:
    given = constraint.arguments
    match constraint.kind:
        case "length_constraints:number_words" if given.get("relation") == "less than":
            return given.get("num_words", 0) <= _SHORT_LIMIT
        case "count:word_count_range":
            return given.get("max_words", 0) <= _SHORT_LIMIT
        case "letters:letter_counting":
            return given.get("relation") == "less than"
    return constraint.kind == "format:no_whitespace"


def _dictated_words(constraints: Sequence[Constraint]) -> set[str]:
    texts = [v for c in constraints for name, v in c.arguments.items() if _DICTATED.fullmatch(name)]
    if any(constraint.kind == "format:output_template" for constraint in constraints):
        texts += TEMPLATE_LABELS
    flat = (item for text in texts for item in (text if isinstance(text, list) else [text]))
    return set(_words(" ".join(map(str, flat))))
