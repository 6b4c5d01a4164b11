"""IFBench's kinds that constrain layout and punctuation."""

import re
import string
from itertools import pairwise, takewhile

from ..text import filled_lines, sentences, whole_words, without_punctuation
from .arguments import Check, Text

TEMPLATE_LABELS = ("My Answer:", "My Conclusion:", "Future Outlook:")
_OPENER_OF = {")": "(", "]": "[", "}": "{"}


def uses_every_mark(text: str) -> bool:
    rest, interrobangs = re.subn(r"\?!|!\?|‽", "", text, count=1)
    return interrobangs > 0 and all(mark in rest for mark in ".,!?;:")


def nests_five_brackets(text: str) -> bool:
    opened: list[str] = []
    for bracket in re.findall(r"[()\[\]{}]", text):
        if bracket not in _OPENER_OF:
            opened.append(bracket)
        elif not opened or opened.pop() != _OPENER_OF[bracket]:
            opened.clear()
        elif len(opened) >= 4:
            return True
    return False


def nests_three_quotes(text: str) -> bool:
    opened: list[str] = []
    deepest = 0
    for quote in re.findall("[\"']", text):
        if opened and opened[-1] == quote:
            opened.pop()
        else:
            opened.append(quote)
        deepest = max(deepest, len(opened))
        if deepest - len(opened) >= 3:
            return True
    return False


def one_word_a_line(text: str) -> bool:
    return all(len(line.split()) == 1 for line in filled_lines(without_punctuation(text)))


def indents_grow(text: str) -> bool:
    indents = [len(line) - len(line.lstrip(" ")) for line in filled_lines(text)]
    return len(indents) > 1 and all(a < b for a, b in pairwise(indents))


def explains_quotes(text: str) -> bool:
    packed = "".join(re.sub("[“”]", '"', text).replace("'\"'", "").split())
    ending = packed.rstrip(string.digits + string.punctuation.replace('"', ""))
    return '""' not in packed and not ending.endswith('"')


def lists_with(text: str, sep: Text) -> bool:
    return text.count(sep) >= 2


def has_italic_thesis(text: str) -> bool:
    after_opening = re.split("<i>|<em>", text, maxsplit=1)[1:]
    parts = re.split("</i>|</em>", "".join(after_opening), maxsplit=1)
    return len(parts) == 2 and all(part.strip() for part in parts)


def bullets_have_sub_bullets(text: str) -> bool:
    bullets = text.split("*")[1:]
    return bool(bullets) and all("-" in bullet for bullet in bullets)


def sentences_then_bullets(text: str) -> bool:
    lines = [line.strip() for line in filled_lines(text)]
    prose = list(takewhile(lambda line: not line.startswith("*"), lines))
    bullets = lines[len(prose) :]
    enough = sum(len(sentences(line)) for line in prose) >= 2 and len(bullets) >= 2
    return enough and all(line.startswith("*") for line in bullets)


def is_title_case(text: str) -> bool:
    return not any(len(word) > 1 and word[0].islower() for word in whole_words(text))


KINDS: dict[str, Check] = {
    "count:punctuation": uses_every_mark,
    "format:line_indent": indents_grow,
    "format:list": lists_with,
    "format:newline": one_word_a_line,
    "format:no_bullets_bullets": sentences_then_bullets,
    "format:no_whitespace": lambda text: not re.search(r"\s", text),
    "format:output_template": lambda text: all(label in text for label in TEMPLATE_LABELS),
    "format:parentheses": nests_five_brackets,
    "format:quote_unquote": explains_quotes,
    "format:quotes": nests_three_quotes,
    "format:sub-bullets": bullets_have_sub_bullets,
    "format:thesis": has_italic_thesis,
    "format:title_case": is_title_case,
}
