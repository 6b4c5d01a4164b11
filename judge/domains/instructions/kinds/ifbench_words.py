"""IFBench's kinds that count or constrain words."""

import re
from collections import Counter
from itertools import pairwise
from string import ascii_lowercase

from ..english import PRONOUNS, STOP_WORDS, starts_with_verb
from ..text import (
    PUNCTUATION,
    bare_words,
    filled_lines,
    occurrences,
    whole_words,
    without_punctuation,
    word_runs,
)
from .arguments import Check, Count, Percentage, Position, Text

_CONJUNCTIONS = frozenset("and but for nor or so yet".split())
_NAMES = frozenset(
    """Abigail Alexander Amelia Andrew Aria Audrey Ava Benjamin Charlotte Chloe Christopher Claire
    Daniel David Elijah Ella Emma Ethan Gabriel Grace Hannah Harper Isabella Jackson Jacob Jonathan
    Joseph Layla Leo Liam Lily Lucas Mason Matthew Mia Nathan Nicholas Noah Nora Olivia Owen
    Penelope Ryan Samuel Scarlett Sophia Stella Thomas Victoria Zoe""".split()
)
_PRIMES = frozenset(n for n in range(2, 100) if all(n % d for d in range(2, n)))
_CONSONANT_PAIR = re.compile("[b-df-hj-np-tv-z]{2}")
_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")


def _trimmed_words(text: str) -> list[str]:
    return [word.strip(PUNCTUATION) for word in text.lower().split()]


def word_count_between(text: str, min_words: Count, max_words: Count) -> bool:
    return min_words <= len(word_runs(text)) <= max_words


def has_unique_words(text: str, N: Count) -> bool:
    return len(set(_trimmed_words(text)) - {""}) >= N


def has_conjunctions(text: str, small_n: Count) -> bool:
    return len(_CONJUNCTIONS.intersection(_trimmed_words(text))) >= small_n


def has_names(text: str, N: Count) -> bool:
    return len(_NAMES.intersection(word_runs(text))) >= N


def number_count(text: str, N: Count) -> bool:
    return len(re.findall(r"\d+", without_punctuation(text))) == N


def has_pronouns(text: str, N: Count) -> bool:
    return sum(word in PRONOUNS for word in bare_words(text.replace("/", " "))) >= N


def every_nth_word_is_japanese(text: str, N: Position) -> bool:
    words = _trimmed_words(text)[N - 1 :: N]
    found = [_JAPANESE.search(word) for word in words if word and not word.isdigit()]
    return bool(found) and all(found)


def five_keyword_counts(
    text: str, keyword1: Text, keyword2: Text, keyword3: Text, keyword4: Text, keyword5: Text
) -> bool:
    keywords = (keyword1, keyword2, keyword3, keyword4, keyword5)
    return [occurrences(keyword, text) for keyword in keywords] == [1, 2, 3, 5, 7]


def few_stop_words(text: str, percentage: Percentage) -> bool:
    words = word_runs(text.lower())
    return bool(words) and 100 * sum(w in STOP_WORDS for w in words) <= percentage * len(words)


def trigram_overlap(text: str, reference_text: str, percentage: Percentage) -> bool:
    """The trigrams are of characters."""
    ours, theirs = ({t[i : i + 3] for i in range(len(t) - 2)} for t in (text, reference_text))
    return bool(ours) and abs(100 * len(ours & theirs) / len(ours) - percentage) <= 2


def initials_follow_alphabet(text: str) -> bool:
    places = [ascii_lowercase.find(word[0]) for word in bare_words(text)]
    return min(places, default=-1) >= 0 and all((a + 1) % 26 == b for a, b in pairwise(places))


def three_vowels_at_most(text: str) -> bool:
    return "\n" not in text.strip() and len(set("aeiou") & set(text.lower())) <= 3


def all_have_consonant_pairs(text: str) -> bool:
    return all(map(_CONSONANT_PAIR.search, text.lower().split()))


def has_ten_palindromes(text: str) -> bool:
    return sum(len(word) >= 5 and word == word[::-1] for word in bare_words(text)) >= 10


def limits_repeats(text: str, small_n: Count) -> bool:
    return max(Counter(bare_words(text)).values(), default=0) <= small_n


def syllables_alternate(text: str) -> bool:
    import syllapy

    return all(a % 2 != b % 2 for a, b in pairwise(map(syllapy.count, bare_words(text))))


def neighbours_start_differently(text: str) -> bool:
    return all(a[0] != b[0] for a, b in pairwise(bare_words(text)))


def paragraphs_end_as_they_start(text: str) -> bool:
    paragraphs = (whole_words(line) for line in filled_lines(text.lower()))
    return all(words[0] == words[-1] for words in paragraphs if words)


def second_from_both_ends(text: str, keyword: Text) -> bool:
    words = whole_words(text.lower())
    return len(words) > 1 and words[1] == words[-2] == keyword.lower()


KINDS: dict[str, Check] = {
    "count:conjunctions": has_conjunctions,
    "count:keywords_multiple": five_keyword_counts,
    "count:numbers": number_count,
    "count:person_names": has_names,
    "count:pronouns": has_pronouns,
    "count:unique_word_count": has_unique_words,
    "count:word_count_range": word_count_between,
    "count:words_japanese": every_nth_word_is_japanese,
    "ratio:overlap": trigram_overlap,
    "ratio:stop_words": few_stop_words,
    "words:alphabet": initials_follow_alphabet,
    "words:consonants": all_have_consonant_pairs,
    "words:no_consecutive": neighbours_start_differently,
    "words:odd_even_syllables": syllables_alternate,
    "words:palindrome": has_ten_palindromes,
    "words:paragraph_last_first": paragraphs_end_as_they_start,
    "words:prime_lengths": lambda text: _PRIMES.issuperset(map(len, bare_words(text))),
    "words:repeats": limits_repeats,
    "words:start_verb": lambda text: starts_with_verb(whole_words(text[:200].lower())),
    "words:vowel": three_vowels_at_most,
    "words:words_position": second_from_both_ends,
}
