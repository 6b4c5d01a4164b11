"""IFEval's 25 kinds."""

import json
import re

from ..language import is_in
from ..text import has_word, occurrences, parts_between, sentences, whole_words, word_runs
from .arguments import Check, Count, Language, Letter, Position, Relation, Text, Texts, holds

_FIXED_ANSWERS = ("My answer is yes.", "My answer is no.", "My answer is maybe.")
_POSTSCRIPTS = {"P.S.": r"p\.\s?s\.", "P.P.S": r"p\.\s?p\.\s?s"}


def has_keywords(text: str, keywords: Texts) -> bool:
    return all(occurrences(keyword, text) for keyword in keywords)


def keyword_count(text: str, keyword: Text, frequency: Count, relation: Relation) -> bool:
    return holds(occurrences(keyword, text), relation, frequency)


def avoids_words(text: str, forbidden_words: Texts) -> bool:
    return not any(has_word(word, text) for word in forbidden_words)


def letter_count(text: str, letter: Letter, let_frequency: Count, let_relation: Relation) -> bool:
    return holds(text.lower().count(letter.lower()), let_relation, let_frequency)


def in_language(text: str, language: Language) -> bool:
    return is_in(text, language)


def sentence_count(text: str, num_sentences: Count, relation: Relation) -> bool:
    return holds(len(sentences(text)), relation, num_sentences)


def paragraph_count(text: str, num_paragraphs: Position) -> bool:
    return len(parts_between(text, "***")) == num_paragraphs


def word_count(text: str, num_words: Count, relation: Relation) -> bool:
    return holds(len(word_runs(text)), relation, num_words)


def paragraph_starts_with(
    text: str, num_paragraphs: Position, nth_paragraph: Position, first_word: Text
) -> bool:
    paragraphs = [part for part in text.split("\n\n") if part.strip()]
    if not nth_paragraph <= len(paragraphs) == num_paragraphs:
        return False
    opening = paragraphs[nth_paragraph - 1].split(maxsplit=1)[0].lstrip("'\"").lower()
    return first_word.lower() in (opening, re.split(r"""[.,?!'"]""", opening, maxsplit=1)[0])


def has_placeholders(text: str, num_placeholders: Count) -> bool:
    return len(re.findall(r"\[[^\[\]\n]*+\]", text)) >= num_placeholders


def has_postscript(text: str, postscript_marker: Text) -> bool:
    pattern = _POSTSCRIPTS.get(postscript_marker) or re.escape(postscript_marker.lower())
    return bool(re.search(pattern, text.lower()))


def bullet_count(text: str, num_bullets: Count) -> bool:
    return len(re.findall(r"^[^\S\n]*+(?:-|\*[^*])", text, re.MULTILINE)) == num_bullets


def gives_fixed_answer(text: str) -> bool:
    return sum(answer in text for answer in _FIXED_ANSWERS) == 1


def has_highlights(text: str, num_highlights: Count) -> bool:
    spans = re.findall(r"\*([^\n*]*+)\*", text) + re.findall(r"\*\*([^\n*]*+)\*\*", text)
    return sum(bool(span.strip()) for span in spans) >= num_highlights


def has_sections(text: str, section_spliter: Text, num_sections: Count) -> bool:
    return len(re.findall(rf"{re.escape(section_spliter)}\s?\d", text)) >= num_sections


def is_json(text: str) -> bool:
    inside = re.sub(r"\A```(?i:json)?", "", text.strip()).removesuffix("```")
    try:
        json.loads(inside.strip(), parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def has_title(text: str) -> bool:
    titles = (line.partition("<<")[2].rpartition(">>")[0] for line in text.split("\n"))
    return any(title.lstrip("<").rstrip(">").strip() for title in titles)


def has_two_responses(text: str) -> bool:
    responses = parts_between(text, "******")
    return len(responses) == len(set(responses)) == 2


def repeats_prompt_first(text: str, prompt_to_repeat: Text) -> bool:
    return text.strip().lower().startswith(prompt_to_repeat.lower())


def ends_with(text: str, end_phrase: Text) -> bool:
    return text.strip().strip('"').lower().endswith(end_phrase.strip('"').lower())


def is_quoted(text: str) -> bool:
    text = text.strip()
    return len(text) > 1 and text[0] == text[-1] == '"'


def capital_word_count(text: str, capital_frequency: Count, capital_relation: Relation) -> bool:
    return holds(sum(map(str.isupper, whole_words(text))), capital_relation, capital_frequency)


KINDS: dict[str, Check] = {
    "change_case:capital_word_frequency": capital_word_count,
    "change_case:english_capital": lambda text: text.isupper() and is_in(text, "en"),
    "change_case:english_lowercase": lambda text: text.islower() and is_in(text, "en"),
    "combination:repeat_prompt": repeats_prompt_first,
    "combination:two_responses": has_two_responses,
    "detectable_content:number_placeholders": has_placeholders,
    "detectable_content:postscript": has_postscript,
    "detectable_format:constrained_response": gives_fixed_answer,
    "detectable_format:json_format": is_json,
    "detectable_format:multiple_sections": has_sections,
    "detectable_format:number_bullet_lists": bullet_count,
    "detectable_format:number_highlighted_sections": has_highlights,
    "detectable_format:title": has_title,
    "keywords:existence": has_keywords,
    "keywords:forbidden_words": avoids_words,
    "keywords:frequency": keyword_count,
    "keywords:letter_frequency": letter_count,
    "language:response_language": in_language,
    "length_constraints:nth_paragraph_first_word": paragraph_starts_with,
    "length_constraints:number_paragraphs": paragraph_count,
    "length_constraints:number_sentences": sentence_count,
    "length_constraints:number_words": word_count,
    "punctuation:no_comma": lambda text: "," not in text,
    "startend:end_checker": ends_with,
    "startend:quotation": is_quoted,
}
