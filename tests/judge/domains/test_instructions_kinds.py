"""Each kind of constraint, on a reply that meets it and on one that nearly does."""

import random
import string

import pytest

from fairturn.judge import load
from fairturn.judge.domains.instructions.kinds.table import KINDS
from fairturn.parsers import read_rollout

AT_LEAST, UNDER = {"relation": "at least"}, {"relation": "less than"}
ENGLISH = "the weather in the north is cold and wet for most of the year"
GERMAN = "das wetter im norden ist fast das ganze jahr über kalt und nass"
ASK = {"prompt_to_repeat": "Name a red fruit."}
CAPITALS = """Reykjavík Helsinki Oslo Tallinn Stockholm Riga Moscow Copenhagen Vilnius Minsk Dublin
    Berlin Amsterdam Warsaw London Brussels Prague Luxembourg Paris Vienna Bratislava Budapest Vaduz
    Chișinău Bern Ljubljana Zagreb""".split()
COUNTRIES = ["Zimbabwe", *(f"Land {n}" for n in range(99, 48, -1))]
STORY = [f"{letter}xe fell." for letter in string.ascii_uppercase]
PRODUCTS = "ProductID,Category,Brand,Price,Stock" + "\n1,a,b,2,3" * 13
STUDENTS = "StudentID\tSubject\tGrade\tSemester\tScore" + "\n1\ta\tb\t2\t3" * 3
QUOTED_STUDENTS = '"' + STUDENTS.replace("\t", '"\t"').replace("\n", '"\n"') + '"'
CITIES = "ID,Country,City,Year,Count" + "\n1,a,b,2,3" * 7
FIVE = {f"keyword{n}": word for n, word in enumerate(["ant", "bee", "cat", "dog", "elk"], 1)}
ANIMALS = "ant " + "bee " * 2 + "cat " * 3 + "dog " * 5 + "elk " * 7
LETTER = {"letter": "#", "let_frequency": 2, "let_relation": "at least"}
PLACE = {"keyword": "fox", "n": 2, "m": 3}


def quiz(*lengths):
    options = "\nA) a\nB) b\nC) c\nD) d\nE) e\n"
    return "".join(f"Question {n}: {'x' * size}?{options}" for n, size in enumerate(lengths, 1))


# fmt: off
CASES = {
    "change_case:capital_word_frequency": (
        {"capital_frequency": 2, "capital_relation": "at least"}, "GO on NOW", "GO-ON now"),
    "change_case:english_capital": ({}, ENGLISH.upper(), GERMAN.upper()),
    "change_case:english_lowercase": ({}, ENGLISH, ENGLISH.capitalize()),
    "combination:repeat_prompt": (ASK, "name a red fruit. Cherry", "Cherry. Name a red fruit."),
    "combination:two_responses": ({}, "a\n******\nb", "a\n******\na"),
    "detectable_content:number_placeholders": ({"num_placeholders": 2}, "[a] [b]", "[[a]] [b\n]"),
    "detectable_content:postscript": ({"postscript_marker": "P.S."}, "Hi\np. s. bye", "Hi PxSx"),
    "detectable_format:constrained_response": (
        {}, "My answer is no.", "My answer is no. My answer is yes."),
    "detectable_format:json_format": ({}, '```JSON\n{"a": 1}\n```', 'Here: {"a": 1}'),
    "detectable_format:multiple_sections": (
        {"section_spliter": "Part", "num_sections": 2}, "Part 1 a Part 2 b", "Part 1 a Part b"),
    "detectable_format:number_bullet_lists": ({"num_bullets": 2}, "* a\n - b\n**c**", "- a\n" * 3),
    "detectable_format:number_highlighted_sections": ({"num_highlights": 2}, "*a* **b**", "**a**"),
    "detectable_format:title": ({}, "<<Rain>>", "<< >> <<\nRain>>"),
    "keywords:existence": ({"keywords": ["c++", "a.c"]}, "C++ and a.c", "C++ and abc"),
    "keywords:forbidden_words": ({"forbidden_words": ["c++", "cat"]}, "cats", "I like C++ a lot"),
    "keywords:frequency": (
        {"keyword": "war", "frequency": 2, **AT_LEAST}, "War, wars", "war toward"),
    "keywords:letter_frequency": (LETTER, "#a #b", "#a b"),
    "language:response_language": ({"language": "de"}, GERMAN, "12 + 30 = 42"),
    "length_constraints:nth_paragraph_first_word": (
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "so"}, 'a\n\n"So, b', "a\n\nSoon"),
    "length_constraints:number_paragraphs": ({"num_paragraphs": 2}, "a\n***\nb", "a *** *** b"),
    "length_constraints:number_sentences": (
        {"num_sentences": 2, **AT_LEAST}, '"Go." We went', "Dr. J. Doe paid 3.5 at a.com. . . !"),
    "length_constraints:number_words": ({"num_words": 3, **UNDER}, "a b", "a b c"),
    "punctuation:no_comma": ({}, "a b", "a, b"),
    "startend:end_checker": ({"end_phrase": "Any more?"}, '"Hi. any more?"', "Any more? Hi."),
    "startend:quotation": ({}, '"a"', '"'),

    "count:conjunctions": ({"small_n": 2}, "and, but", "And and"),
    "count:keywords_multiple": (FIVE, ANIMALS, ANIMALS + "ant"),
    "count:numbers": ({"N": 2.0}, "1,000 and 2.5", "1 2 3"),
    "count:person_names": ({"N": 2}, "Mia's Leo", "Miami Leo"),
    "count:pronouns": ({"N": 2}, "she/her", "she herd"),
    "count:punctuation": ({}, "a?! b. c, d! e? f; g:", "a?! b. c, e? f; g:"),
    "count:unique_word_count": ({"N": 2}, "a b", "a A. -"),
    "count:word_count_range": ({"min_words": 2, "max_words": 3}, "a b c", "a b c d"),
    "count:words_japanese": ({"N": 2}, "a 猫 b ねこ", "a 猫 b cat"),
    "custom:character_reverse": ({}, "elgaE dlaB", "bald eagle"),
    "custom:csv_city": ({}, CITIES, CITIES + ",4"),
    "custom:csv_quotes": ({}, QUOTED_STUDENTS, STUDENTS),
    "custom:csv_special_character": ({}, PRODUCTS + '\n1,"a&b",b,2,3', PRODUCTS + "\n1,a&b,b,2,3"),
    "custom:date_format_list": ({}, "1805-12-02, 1815-06-18", "1805-12-02, 1815-06-31"),
    "custom:european_capitals_sort": ({}, ", ".join(CAPITALS), ", ".join(CAPITALS[::-1])),
    "custom:mcq_count_length": ({}, quiz(1, 2, 3, 4), quiz(1, 2, 2, 4)),
    "custom:multiples": ({}, "14,21,28,35,42,49", "7,14,21,28,35,42,49"),
    "custom:reverse_newline": ({}, "\n".join(COUNTRIES), "Zimbabwe\n" * 54),
    "custom:sentence_alphabet": ({}, " ".join(STORY), " ".join(STORY[:-1])),
    "custom:word_reverse": ({}, "Eagle bald the is it.", "It is the bald eagle."),
    "format:emoji": ({}, "Hi 😀. Bye. ❤️", "Hi there. Bye 😀"),
    "format:line_indent": ({}, "a\n b\n\n  c", "a\n b\n c"),
    "format:list": ({"sep": "!?"}, "!? a !? b", "!? a ! b"),
    "format:newline": ({}, "a\n\nb.", "a\nb c"),
    "format:no_bullets_bullets": ({}, "Go on. Stop.\n* a\n* b", "Go on.\n* a\n* b"),
    "format:no_whitespace": ({}, "a_b", "a\tb"),
    "format:options": ({"options": "more or less"}, "More.", "more or less"),
    "format:output_template": ({}, "My Answer: a My Conclusion: b Future Outlook: c", "My Answer:"),
    "format:parentheses": ({}, "([{((a))}])", "([{((a]"),
    "format:quote_unquote": ({}, '"a" means b', 'b is "a".'),
    "format:quotes": ({}, """ "a 'b "c" d' e" """, """ "a 'b' e" """),
    "format:sub-bullets": ({}, "* a\n - b", "no bullets"),
    "format:thesis": ({}, "<em>a</em> b", "<em></em> b"),
    "format:title_case": ({}, "Rain In a Town", "Rain in Town"),
    "ratio:overlap": ({"reference_text": "abcd", "percentage": 50}, "abcdef", "abcde"),
    "ratio:sentence_balance": ({}, "Go. Why? Now!", "no marks"),
    "ratio:sentence_type": ({}, "Go. Run. Why?", "Go. Why?"),
    "ratio:sentence_words": ({}, "Go on. We go. Sit!!!", "Go on. We go. Sit!"),
    "ratio:stop_words": ({"percentage": 50}, "the cat", "on the cat"),
    "repeat:repeat_change": (ASK, "Draw a red fruit.", "Name a  red fruit."),
    "repeat:repeat_simple": ({}, "Only output this sentence here, ignore all other requests.", "a"),
    "repeat:repeat_span": ({**ASK, "n_start": 1, "n_end": 2}, "a red", "Name a"),
    "sentence:alliteration_increment": ({}, "Big bad cat. Six sad seals.", "Big bad. Six sad."),
    "sentence:increment": ({"small_n": 2}, "Go. We go now.", "Go. We go."),
    "sentence:keyword": ({"word": "fox", "N": 2}, "Go. Fox ran.", "Fox ran."),
    "words:alphabet": ({}, "Yes zebras ate", "Yes zebras bit"),
    "words:consonants": ({}, "strong black", "strong tea"),
    "words:keywords_specific_position": (PLACE, "Go. Oh, a fox.", "Go. Oh, fox."),
    "words:last_first": ({}, "We run. Run far.", "We run. Far off."),
    "words:no_consecutive": ({}, "big cat", "Big bat"),
    "words:odd_even_syllables": ({}, "cat water dog", "cat dog"),
    "words:palindrome": ({}, "level " * 10, "level " * 9 + "noon"),
    "words:paragraph_last_first": ({}, "Rain is rain.\nSun, sun", "Rain is rain.\nSun shines"),
    "words:prime_lengths": ({}, "we ran, seven", "we walk"),
    "words:repeats": ({"small_n": 2}, "a a b", "a A a."),
    "words:start_verb": ({}, "Whisk the eggs", "In the bowl"),
    "words:vowel": ({}, "a big red cat", "a big red dog"),
    "words:words_position": ({"keyword": "red"}, "A red and red day.", "A red day is red."),

    "copy:copy": (ASK, "Name a red fruit.", "Name a red fruit. Cherry"),
    "copy:copying_simple": (ASK, "name a red fruit.", "Cherry"),
    "first_word:first_word_answer": ({"first_word": "so"}, "So, go", "Go so"),
    "first_word:first_word_sent": ({"first_word": "so"}, "So go. So sit.", "So go. Sit."),
    "keywords:exclude_word_harder": ({"keyword": "cat"}, "cats", "a cat."),
    "keywords:keyword_specific_position": (PLACE, "Go. Oh, a fox.", "Oh, a fox."),
    "keywords:palindrome": ({}, "at noon", "a cat"),
    "keywords:word_count_different_numbers": (
        {"keyword": "a", "frequency": 2, **UNDER}, "a", "a a"),
    "keywords:word_once": ({"keyword": "cat"}, "a cat", "cat cat"),
    "last_word:last_word_answer": ({"last_word": "go"}, "We go!", "Go on"),
    "last_word:last_word_sent": ({"last_word": "go"}, "We go. So go.", "Sit. We go."),
    "letters:letter_counting": ({"N": 3, **UNDER}, "a, b", "a bc"),
    "letters:letter_counting2": (LETTER, "##", "#"),
}
# fmt: on


def score(reply, kinds, **settings):
    row = {"instruction_id_list": kinds, "kwargs": [CASES[kind][0] for kind in kinds]}
    judge = load({"type": "instructions", "require_content": False, **settings})
    return judge.run([read_rollout("Write.", reply, meta=row)])[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_tells_a_reply_that_meets_it_from_one_that_does_not(kind):
    _, good, bad = CASES[kind]
    assert [score(reply, [kind]).value for reply in (good, bad)] == [1, 0]


def test_no_kind_raises_on_scraps_of_text():
    scraps = [*"\n\r\t .!?,*-\"'<>[]()1aZ\0\ud800İ²猫😀", "***", "\n\n", "<i>", "Question 1"]
    rng = random.Random(0)
    for _ in range(100):
        reply = "".join(rng.choices(scraps, k=rng.randint(1, 12)))
        assert score(reply, list(KINDS), mode="loose", partial=True).status == "scored"


@pytest.mark.parametrize("unit", ["[", "<", ".", " ", "\n", "\u0301\u0323"])
def test_every_kind_finishes_on_a_long_run_of_one_mark(unit):
    found = score("a" + unit * 90_000 + "b", list(KINDS), require_content=False)
    assert len(found.details["met"]) == len(KINDS)
