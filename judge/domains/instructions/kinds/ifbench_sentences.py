"""IFBench's kinds that constrain sentences."""

from collections import Counter
from itertools import groupby, pairwise

from ..text import (
    PUNCTUATION,
    bare_words,
    final_mark,
    occurrences,
    sentence_pieces,
    sentences,
    whole_words,
    without_punctuation,
)
from .arguments import Check, Count, Position, Text


def two_statements_a_question(text: str) -> bool:
    marks = Counter(map(final_mark, sentences(text)))
    return marks["."] == 2 * marks["?"] > 0


def sentence_types_balance(text: str) -> bool:
    marks = Counter(map(final_mark, sentences(text)))
    return marks["."] == marks["?"] == marks["!"] > 0


def three_of_one_length(text: str) -> bool:
    lengths = [len(sentence) for sentence in sentences(text)]
    return len(lengths) == 3 and len(set(lengths)) == 1


def alliteration_grows(text: str) -> bool:
    return all(a < b for a, b in pairwise(map(_alliterating_words, sentences(text))))


def _alliterating_words(sentence: str) -> int:
    initials = (word.lstrip(PUNCTUATION)[:1] for word in sentence.lower().split())
    runs = (len(list(run)) for _, run in groupby(filter(None, initials)))
    return sum(length for length in runs if length > 1)


def sentences_grow_by(text: str, small_n: Count) -> bool:
    lengths = (len(bare_words(sentence)) for sentence in sentences(text))
    return all(b - a == small_n for a, b in pairwise(lengths))


def keyword_in_sentence(text: str, word: Text, N: Position) -> bool:
    return any(occurrences(word, sentence) for sentence in sentences(text)[N - 1 : N])


def keyword_at_position(text: str, keyword: Text, n: Position, m: Position) -> bool:
    sentence = "".join(sentences(text)[n - 1 : n])
    return whole_words(sentence.lower())[m - 1 : m] == [keyword.lower()]


def last_word_opens_next(text: str) -> bool:
    each = (whole_words(sentence.lower()) for sentence in sentences(text))
    return all(a[-1:] == b[:1] for a, b in pairwise(each))


def emoji_ends_each_sentence(text: str) -> bool:
    """It may stand before the final mark, or after it."""
    from emoji import is_emoji

    pieces = [without_punctuation(piece).strip() for piece in sentence_pieces(text)]
    # An emoji's last character may only select its style.
    endings = (piece[-2:] + following[:1] for piece, following in pairwise([*pieces, ""]))
    return bool(pieces) and all(any(map(is_emoji, ending)) for ending in endings)


KINDS: dict[str, Check] = {
    "format:emoji": emoji_ends_each_sentence,
    "ratio:sentence_balance": sentence_types_balance,
    "ratio:sentence_type": two_statements_a_question,
    "ratio:sentence_words": three_of_one_length,
    "sentence:alliteration_increment": alliteration_grows,
    "sentence:increment": sentences_grow_by,
    "sentence:keyword": keyword_in_sentence,
    "words:keywords_specific_position": keyword_at_position,
    "words:last_first": last_word_opens_next,
}
