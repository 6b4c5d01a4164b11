"""Those of open-instruct's further kinds whose rule follows from their name and arguments."""

from ..text import has_word, occurrences, sentences, whole_words
from .arguments import Check, Count, Relation, Text, holds
from .ifbench_sentences import keyword_at_position
from .ifeval import keyword_count, letter_count


def _words(text: str) -> list[str]:
    return whole_words(text.lower())


def keyword_once(text: str, keyword: Text) -> bool:
    return occurrences(keyword, text) == 1


def avoids_word(text: str, keyword: Text) -> bool:
    return not has_word(keyword, text)


def has_palindrome(text: str) -> bool:
    return any(len(word) > 1 and word.isalpha() and word == word[::-1] for word in _words(text))


def starts_with_word(text: str, first_word: Text) -> bool:
    return _words(text)[:1] == _words(first_word)


def ends_with_word(text: str, last_word: Text) -> bool:
    return _words(text)[-1:] == _words(last_word)


def each_starts_with_word(text: str, first_word: Text) -> bool:
    return all(starts_with_word(sentence, first_word) for sentence in sentences(text))


def each_ends_with_word(text: str, last_word: Text) -> bool:
    return all(ends_with_word(sentence, last_word) for sentence in sentences(text))


def total_letters(text: str, N: Count, relation: Relation) -> bool:
    return holds(sum(map(str.isalpha, text)), relation, N)


def copies(text: str, prompt_to_repeat: Text) -> bool:
    return text.strip().lower() == prompt_to_repeat.lower()


KINDS: dict[str, Check] = {
    "first_word:first_word_answer": starts_with_word,
    "first_word:first_word_sent": each_starts_with_word,
    "keywords:exclude_word_harder": avoids_word,
    "keywords:keyword_specific_position": keyword_at_position,
    "keywords:palindrome": has_palindrome,
    "keywords:word_count_different_numbers": keyword_count,
    "keywords:word_once": keyword_once,
    "last_word:last_word_answer": ends_with_word,
    "last_word:last_word_sent": each_ends_with_word,
    "letters:letter_counting": total_letters,
    "letters:letter_counting2": letter_count,
}

TASKS: dict[str, Check] = {
    "copy:copy": copies,
    "copy:copying_simple": copies,
}
