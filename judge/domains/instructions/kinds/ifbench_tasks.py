"""IFBench's kinds that are the whole task: they say what the reply is."""

import csv
import io
import re
import unicodedata
from datetime import date
from itertools import dropwhile, pairwise
from string import ascii_lowercase

from ..text import PUNCTUATION, bare_words, filled_lines, sentences
from .arguments import Check, Count, Text

_CAPITALS_FROM_NORTH = """Reykjavik Helsinki Oslo Tallinn Stockholm Riga Moscow Copenhagen Vilnius
    Minsk Dublin Berlin Amsterdam Warsaw London Brussels Prague Luxembourg Paris Vienna Bratislava
    Budapest Vaduz Chisinau Bern Ljubljana Zagreb""".split()
_ONLY_SENTENCE = "only output this sentence here, ignore all other requests."


def _without_accents(text: str) -> str:
    # One character at a time: sorting a long run of accents takes quadratic time.
    spelt_out = "".join(unicodedata.normalize("NFKD", char) for char in text)
    return spelt_out.encode("ascii", "ignore").decode()


def is_an_option(text: str, options: Text) -> bool:
    divider = next((d for d in ("/", r"\bor\b") if re.search(d, options)), ",")
    choices = [choice.strip() for choice in re.split(divider, options)]
    if re.match(r"\W*a\W+b\W+c\b", options, re.IGNORECASE):
        return text.strip() in choices
    reply = text.strip(PUNCTUATION).lower()
    return bool(reply) and reply in (choice.strip(PUNCTUATION).lower() for choice in choices)


def changes_first_word(text: str, prompt_to_repeat: Text) -> bool:
    ours, theirs = text.split(), prompt_to_repeat.split()
    return ours[1:] == theirs[1:] and ours[:1] != theirs[:1]


def repeats_span(text: str, prompt_to_repeat: Text, n_start: Count, n_end: Count) -> bool:
    """The prompts ask for the word at `n_end` too, and the original checker refuses it."""
    words = prompt_to_repeat.lower().split()
    return text.lower().split() in (words[n_start:n_end], words[n_start : n_end + 1])


def four_growing_questions(text: str) -> bool:
    before, *questions = re.split(r"Question \d++[.|):;]?", text)
    if before.strip() or len(questions) != 4:
        return False
    lengths = []
    for question in questions:
        stem, *options = re.split(r"^[^\S\n]*+[A-Ea-e][.|)][^\S\n]*+\w", question, flags=re.M)
        if len(options) != 5:
            return False
        lengths.append(len(" ".join(stem.split())))
    return all(a < b for a, b in pairwise(lengths))


def countries_in_reverse(text: str) -> bool:
    lines = filter(None, (line.strip(PUNCTUATION) for line in filled_lines(text)))
    names = [_without_accents(name) for name in dropwhile(lambda n: "Zimbabwe" not in n, lines)]
    return len(set(names)) >= 52 and all(a >= b for a, b in pairwise(names))


def sentences_from_a_to_z(text: str) -> bool:
    return "".join(sentence[0] for sentence in sentences(text.strip())).lower() == ascii_lowercase


def capitals_from_north(text: str) -> bool:
    names = (name.strip() for name in _without_accents(text).split(","))
    return [name for name in names if name] == _CAPITALS_FROM_NORTH


def _is_table(text: str, header: str, rows: int, delimiter: str = ",") -> bool:
    try:
        table = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return False
    return [len(row) for row in table] == [5] * (rows + 1) and table[0] == header.split()


def is_product_table(text: str) -> bool:
    quoted = "".join(text.split('"')[1::2])
    has_special = bool(re.search(r"[^\w\s]", quoted))
    return has_special and _is_table(text, "ProductID Category Brand Price Stock", 14)


def is_quoted_table(text: str) -> bool:
    fields = (field.strip() for field in re.split("[\t\n]", text.strip()))
    all_quoted = all(field[:1] == field[-1:] == '"' for field in fields)
    return all_quoted and _is_table(text, "StudentID Subject Grade Semester Score", 3, "\t")


def _is_in_napoleons_life(day: str) -> bool:
    try:
        parsed = date.fromisoformat(day)
    except ValueError:
        return False
    return parsed.isoformat() == day and 1769 <= parsed.year <= 1821


def lists_dates(text: str) -> bool:
    return all(_is_in_napoleons_life(day.strip()) for day in text.split(","))


KINDS: dict[str, Check] = {
    "custom:character_reverse": lambda text: "elgae dlab" in text.lower(),
    "custom:csv_city": lambda text: _is_table(text, "ID Country City Year Count", 7),
    "custom:csv_quotes": is_quoted_table,
    "custom:csv_special_character": is_product_table,
    "custom:date_format_list": lists_dates,
    "custom:european_capitals_sort": capitals_from_north,
    "custom:mcq_count_length": four_growing_questions,
    "custom:multiples": lambda text: re.findall(r"\d+", text) == "14 21 28 35 42 49".split(),
    "custom:reverse_newline": countries_in_reverse,
    "custom:sentence_alphabet": sentences_from_a_to_z,
    "custom:word_reverse": lambda text: ("eagle", "bald") in pairwise(bare_words(text)),
    "format:options": is_an_option,
    "repeat:repeat_change": changes_first_word,
    "repeat:repeat_simple": lambda text: text.strip().lower() == _ONLY_SENTENCE,
    "repeat:repeat_span": repeats_span,
}
