"""Words and sentences, in linear time. The benchmarks count words in several ways."""

import re
import string

PUNCTUATION = string.punctuation + " "
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_CLOSERS = "\"'”’)]*_"
_SENTENCE_END = re.compile(rf"([.!?]++)[{re.escape(_CLOSERS)}]*+|[。！？।]++")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|St|Prof|Jr|Sr|Inc|Ltd|Co|vs|Ph\.D)|(?<![^\s.(])[A-Za-z])\Z"
)
_LONGEST_ABBREVIATION = 4


def word_runs(text: str) -> list[str]:
    """Runs of letters and digits, so `don't` is two."""
    return re.findall(r"\w+", text)


def whole_words(text: str) -> list[str]:
    """Words with their inner hyphens, apostrophes and dots, so `don't` is one."""
    return re.findall(r"\w++(?:[-'’./]\w++)*+", text)


def bare_words(text: str) -> list[str]:
    """What stands between spaces, in lower case, once ASCII punctuation is deleted."""
    return without_punctuation(text).lower().split()


def without_punctuation(text: str) -> str:
    return text.translate(_NO_PUNCTUATION)


def filled_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def occurrences(keyword: str, text: str) -> int:
    """In any case, at the start of a word: `war` is in `Wars`, and not in `toward`."""
    keyword = keyword.lower()
    start = "(?<![a-z])" if keyword[0] in string.ascii_lowercase else ""
    return len(re.findall(start + re.escape(keyword), text.lower()))


def has_word(word: str, text: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word.lower())}(?!\w)", text.lower()))


def sentences(text: str) -> list[str]:
    """Marks that stand alone are no sentence."""
    return [piece for piece in sentence_pieces(text) if re.search(r"[^\W_]", piece)]


def sentence_pieces(text: str) -> list[str]:
    """The text, cut after each end of a sentence."""
    pieces, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if _ends_sentence(text, end):
            pieces.append(text[start : end.end()].strip())
            start = end.end()
    return [*pieces, rest] if (rest := text[start:].strip()) else pieces


def final_mark(sentence: str) -> str:
    return sentence.rstrip(_CLOSERS)[-1:]


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    if end[1] is None:
        return True
    following = text[end.end() : end.end() + 1]
    if following.isascii() and following.strip():  # As in 3.14 or example.com.
        return False
    after_number_or_dots = text[end.start() - 1 : end.start()].isdigit() or end[1].startswith("..")
    if after_number_or_dots and end[1][0] == "." and text[end.end() + 1 : end.end() + 2].islower():
        return False
    earliest = max(0, end.start() - _LONGEST_ABBREVIATION)
    return end[1] != "." or not _ABBREVIATION.search(text, earliest, end.start())


def parts_between(text: str, divider: str) -> list[str]:
    """Nothing if a part is blank, though the text may start or end with the divider."""
    parts = [part.strip() for part in text.split(divider)]
    return [part for part in parts if part] if all(parts[1:-1]) else []
