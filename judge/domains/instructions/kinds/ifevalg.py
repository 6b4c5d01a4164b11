"""The 29 further kinds of open-instruct's training sets, which it calls IFEvalG."""

import re
from itertools import pairwise

from ..text import has_word, occurrences, parts_between, sentences, whole_words, word_runs
from .arguments import Check, Count, Position, Relation, Text, Texts, holds
from .ifbench_sentences import keyword_at_position
from .ifeval import keyword_count, letter_count


def _words(text: str) -> list[str]:
    return whole_words(text.lower())


def keyword_once(text: str, keyword: Text) -> bool:
    return occurrences(keyword, text) == 1


def keywords_once_and_twice(text: str, keyword1: Texts, keyword2: Texts) -> bool:
    return (occurrences(keyword1[0], text), occurrences(keyword2[0], text)) == (1, 2)


def avoids_word(text: str, keyword: Text) -> bool:
    return not has_word(keyword, text)


def no_consecutive_initials(text: str) -> bool:
    return all(ord(b[0]) - ord(a[0]) != 1 for a, b in pairwise(_words(text)))


def has_palindrome(text: str) -> bool:
    return any(len(word) > 1 and word.isalpha() and word == word[::-1] for word in _words(text))


def ends_as_it_starts(text: str) -> bool:
    words = _words(text)
    return len(words) > 1 and words[0] == words[-1]


def starts_with_word(text: str, first_word: Text) -> bool:
    return _words(text)[:1] == _words(first_word)


def ends_with_word(text: str, last_word: Text) -> bool:
    return _words(text)[-1:] == _words(last_word)


def each_starts_with_word(text: str, first_word: Text) -> bool:
    return all(starts_with_word(sentence, first_word) for sentence in sentences(text))


def each_ends_with_word(text: str, last_word: Text) -> bool:
    return all(ends_with_word(sentence, last_word) for sentence in sentences(text))


def few_lowercase_words(text: str, N: Count) -> bool:
    return sum(map(str.islower, word_runs(text))) <= N


def total_letters(text: str, N: Count, relation: Relation) -> bool:
    return holds(sum(map(str.isalpha, text)), relation, N)


def three_even_paragraphs(text: str, n_sent: Position, n_words: Position) -> bool:
    paragraphs = parts_between(text.replace("* * *", "***"), "***")
    lengths = [[len(_words(sentence)) for sentence in sentences(part)] for part in paragraphs]
    return len(lengths) == 3 and all(len(p) == n_sent and set(p) == {n_words} for p in lengths)


def hyphens_join_sentences(text: str) -> bool:
    return bool(re.search(r"[.!?]-\w", text)) and len(sentences(text)) == 1


def words_in_brackets(text: str) -> bool:
    return all(word[0] == "[" and word[-1] == "]" for word in text.split())


def pairs_in_brackets(text: str) -> bool:
    words = text.split()
    pairs = list(zip(words[::2], words[1::2], strict=False))
    return bool(pairs) and all(a.startswith("<<") and b.endswith(">>") for a, b in pairs)


def varies_phrase(text: str, phrase: Text, small_n: Position) -> bool:
    """The phrase stands `small_n` times, with one word changed in each."""
    wanted, words = _words(phrase), _words(text)
    starts = (i for i in range(len(words) - len(wanted) + 1) if [words[i]] == wanted[:1])
    changes = (sum(word != words[i + k] for k, word in enumerate(wanted)) for i in starts)
    return sum(count == 1 for count in changes) == small_n


def copies(text: str, prompt_to_repeat: Text) -> bool:
    return text.strip().lower() == prompt_to_repeat.lower()


def copies_several_times(text: str, prompt_to_repeat: Text, N: Position) -> bool:
    parts = parts_between(text, "******")
    return len(parts) == N and all(copies(part, prompt_to_repeat) for part in parts)


def copies_characters(text: str, prompt_to_repeat: str, n_start: Count, n_end: Count) -> bool:
    return any(copies(text, prompt_to_repeat[n_start:end].strip()) for end in (n_end, n_end + 1))


KINDS: dict[str, Check] = {
    "copy:repeat_phrase": varies_phrase,
    "count:count_increment_word": keywords_once_and_twice,
    "count:count_unique": lambda text: len(words := _words(text)) == len(set(words)),
    "count:counting_composition": three_even_paragraphs,
    "count:lowercase_counting": few_lowercase_words,
    "detectable_format:bigram_wrapping": pairs_in_brackets,
    "detectable_format:sentence_hyphens": hyphens_join_sentences,
    "detectable_format:square_brackets": words_in_brackets,
    "first_word:first_word_answer": starts_with_word,
    "first_word:first_word_sent": each_starts_with_word,
    "keywords:exclude_word_harder": avoids_word,
    "keywords:keyword_specific_position": keyword_at_position,
    "keywords:no_adjacent_consecutive": no_consecutive_initials,
    "keywords:palindrome": has_palindrome,
    "keywords:start_end": ends_as_it_starts,
    "keywords:word_count_different_numbers": keyword_count,
    "keywords:word_once": keyword_once,
    "last_word:last_word_answer": ends_with_word,
    "last_word:last_word_sent": each_ends_with_word,
    "letters:letter_counting": total_letters,
    "letters:letter_counting2": letter_count,
    "paragraphs:paragraphs": lambda text: len(parts_between(text, "***")) == 2,
    "paragraphs:paragraphs2": lambda text: len(parts_between(text, "\n\n")) == 2,
    "punctuation:punctuation_dot": lambda text: "." not in text,
    "punctuation:punctuation_exclamation": lambda text: "!" not in text,
}

TASKS: dict[str, Check] = {
    "copy:copy": copies,
    "copy:copying_multiple": copies_several_times,
    "copy:copying_simple": copies,
    "new:copy_span_idx": copies_characters,
}
