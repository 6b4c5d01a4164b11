"""Answers that a sentence announces: "The answer is 5", "Answer: 5", "#### 5"."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...scanning import skip
from .. import limits
from ..languages.numerals import with_ascii_signs
from ..languages.words import pattern
from ..patterns import lazy


class Statement(NamedTuple):
    answer: str
    """Up to the end of the sentence, without an explanation that follows it."""
    line: str
    """All that follows the announcement on its line."""
    end: int
    firm: bool
    """Whether it was announced as the answer in so many words, and not just mentioned."""
    is_rival: bool = False
    """Whether it is offered beside an earlier one, as in "or the answer is 6"."""


_ADVERB = (
    r"(?:(?:therefore|thus|then|hence|also|still|indeed|simply|just|clearly|actually|definitely"
    r"|(?:most )?likely|probably),? )"
)
_VERB = (
    rf"{_ADVERB}?(?:is|are|was|(?:would|should|must|will|has to|seems to|appears to) be"
    rf"|remains)\b,? ?{_ADVERB}?"
)
_ANNOUNCEMENT = lazy(
    rf"""
      answers?\b(?: [*_"'}}]{{0,4}}\ ?(?P<colon>[:：=]|[-–—](?=\ ))
                  | (?:\ (?:to|for|of)\ (?:the|this|your|that)\ \w+(?:\ \w+)?|\ here|\ choice)?
                    [*_]{{0,2}}\ (?-x:{_VERB})
                  | (?P<heading>[*_}}]{{0,2}}[ \t]*(?:\n|(?=\$|\\[(\[]))) )
    | (?:correct|right|best|final)\ (?:option|choice|letter|result)s?[*_]{{0,2}}
      (?:\ (?-x:{_VERB})|:)
    | (?P<label>\#\#\#\#|(?-i:A:)|ans[:.]|(?:result|solution)[*_]{{0,2}}:)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OPENING_WORDS = (
    "ans", "correct ", "right ", "best ", "final ", "res", "####", "a:", "solution",
)  # fmt: skip
_LONGEST_WORD = max(map(len, _OPENING_WORDS))
_USUAL_TAIL = 250
_MAY_BE_FOREIGN = lazy(
    r"[^\x00-\xbf×÷\u0370-\u03ff\u2000-\u2bff]|ntwort|rgebnis|esultat|esultado|espuesta|[ei]sposta|isultato"
    r"|oluzione|solution est|bonne option|option correcte|e Option"
)
_FOREIGN_TAIL = 600
_FOREIGN_END = lazy(r"!|[,;](?! ?[-\d$\\A-Z])")
_HEADING = lazy(r"(?:^|\n)[#*_ \t]*(?:\\text\w*\{)?(?:\w+ )?$")
_OR_BEFORE = lazy(
    r"\bor[,:]?\s+(?:(?:maybe|perhaps|possibly|else),? )?[*_]*(?:(?:the|my) (?:\w+ )?|final )?$",
    re.I,
)
_FIRM = lazy(r"(?:final|correct|right|actual|real|true|my)[ _*]*$", re.I)
_SUPPOSED = lazy(
    r"\b(?:if|whether|suppose|assume|assuming|unless|doubt|(?:might|may|would) (?:say|think)"
    r"|(?:not|n't) (?:think|believe|sure|say))(?: that)?(?: (?:the|my|our|that|this))?(?: \w+)? $"
    r"|\b(?:wrong|incorrect|previous|earlier|initial|other|least likely)[ _]$",
    re.I,
)
_LEAD = lazy(r"(?:[\s:：]|[*_]{1,3}(?=[\s:])|\}|as follows|that(?= ))*")
_BLOCK = lazy(
    r"```(?:[a-z]*\n)?(.*?)```|\\\[(.*?)\\\](?! ?(?:or|and)\b)|\$\$(.*?)\$\$(?! ?(?:or|and)\b)"
    r"|\"((?:[^\"\\\n]|\\.)*)\"(?=\s*(?:\}|,\s*\"))|([^\s,{}\"]+|\[[^\[\]]*\])(?=\s*\}\s*(?:```)?$|,\s*\"\w+\":)",
    re.S,
)
_BULLETS = lazy(r"(?:[ \t]*[-*•] +.+(?:\n+|$)){2,}")
_ABBREVIATION = (
    r"(?<!\b[A-Z])(?<!\b(?:St|Mr|Dr|Mt|Jr|Sr|No|vs|Rs|sq))(?<!\bMrs)(?<!\bapprox)(?<!\.[a-z])"
)
_SENTENCE_END = lazy(
    rf"(?<!\\right)(?<!\.\.){_ABBREVIATION}\.(?=[*_$\"')]*(?:\s|$))|[。।۔]|<\|"
    r"|\.(?=[*_$]* (?:The|This|It|I|We|So|Note|Let|Or|Actually|Wait|No|But|However)\b)"
)
_EXPLANATION = lazy(
    r",? \(?(?:because|since|but|though|although|however|as (?:shown|expected|required|desired"
    r"|it|the|we|this))\b"
    r"|(?:,| ?\() ?(?:which|not|and not|i\.e\.|that is|meaning|so|rounded|to the nearest)\b"
    r"| [—–-] (?=[a-z]{2,} )"
)
_REMARK = lazy(
    r"(?:correct|right|consistent|valid|reasonable|unique|in(?:side)?|above|below|as|given|shown|written"
    r"|the same|approximately|about|roughly|verified|confirmed|based|rounded|expressed|boxed"
    r"|derived"
    r"|obtained|calculated|found|simplified)\b"
)
_NOT_BUT = lazy(r"not \S+ but (?:rather )?(?!not)")
_MOST_TRIED = 16


def last_statement(text: str, start: int = 0, overrules: bool = False) -> Statement | None:
    """The last announced answer from `start` on. A mere remark never `overrules` a box."""
    english = _last_in_english(text, start, overrules)
    start = max(english.end if english else start, len(text) - _FOREIGN_TAIL)
    if len(text) - start > 2 and (not text.isascii() or " the " not in text[-120:]):
        if _MAY_BE_FOREIGN.search(text, start):
            return _last_in_other_language(text, start, overrules) or english
    return english


def _last_in_other_language(text: str, start: int, overrules: bool) -> Statement | None:
    tail = with_ascii_signs(text[start:].replace("、", "，")).replace("*", " ")
    for found in reversed(list(pattern("<announces>").finditer(tail))[-_MOST_TRIED:]):
        clause = re.split(r"[.,。\n]", tail[max(0, found.start() - 24) : found.start()])[-1]
        if pattern("<-supposes,denies>").search(clause):
            continue
        begin = start + found.end() + len(re.findall(r"^[ ,—]*", tail[found.end() :])[0].rstrip())
        statement = read_clause(text, begin)
        answer = statement.answer
        if end := _FOREIGN_END.search(with_ascii_signs(answer.replace("、", " ")), 1):
            if not re.search(r"[$(\[{\\]", answer[: end.start()]):
                cut = len(answer) - end.start()
                statement = statement._replace(answer=answer[:-cut], end=statement.end - cut)
        is_remark = overrules and not re.match(r"[-\d$\\(*]|[A-Z]\b", answer)
        if answer and not is_remark:
            # A lone "o" is also the Portuguese "the".
            return statement._replace(is_rival=bool(pattern(r" *(?!o )<-either>").match(clause)))
    return None


def _last_in_english(text: str, start: int, overrules: bool) -> Statement | None:
    for found in islice(_announcements(text, start), _MOST_TRIED):
        before = text[max(0, found.start() - 40) : found.start()]
        if (before[-1:] in " _" and _SUPPOSED.search(before)) or (
            found["heading"] and not _HEADING.search(before)
        ):
            continue
        firm = bool(found["colon"] or found["heading"] or _FIRM.search(before))
        statement = read_clause(text, found.end(), firm)
        if not statement.answer or (found["label"] and not _is_label(found, text, statement)):
            continue
        if not _is_remark(statement, overrules):
            return statement._replace(is_rival=True) if _OR_BEFORE.search(before) else statement
    return None


def _announcements(text: str, start: int) -> Iterator[re.Match[str]]:
    """Latest first. Plain searches for the opening words are far quicker than the pattern."""
    middle = max(start, len(text) - _USUAL_TAIL)
    yield from _announcements_within(text, middle, len(text))
    if middle > start:
        yield from _announcements_within(text, start, middle)


def _announcements_within(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    lower = text[start : end + _LONGEST_WORD].replace("İ", "I").lower()
    places = [(at, word) for word in _OPENING_WORDS if (at := lower.rfind(word)) >= 0]
    while places:
        places.sort()
        at, word = places.pop()
        if start + at < end and (found := _ANNOUNCEMENT.match(text, start + at)):
            before = text[max(0, start + at - 5) : start + at]
            if (
                not found["label"]
                or word == "solution"
                or not before.rpartition("\n")[2].strip("*_ ")
            ):
                yield found
        if (at := lower.rfind(word, 0, at)) >= 0:
            places.append((at, word))


def _is_label(found: re.Match[str], text: str, statement: Statement) -> bool:
    """These also open headings and whole solutions, so they count only before a lone value."""
    if re.match(r"\W*(?:step|case|part)\b|\d\. \w", statement.line, re.I):
        return False
    is_last = not text[found.end() :].strip().partition("\n")[2]
    if found["label"].endswith("A:"):  # As the first of a list of options it is no answer.
        return (
            is_last
            and statement.answer == statement.line.rstrip(". ")
            and " B:" not in statement.line
        )
    lone = re.match(r"[*$\\(]*(?:choice|option)|[-$\d.,/%]+$", statement.answer, re.I)
    return bool(lone) or (is_last and len(statement.line) < 80)


def _is_remark(statement: Statement, overrules: bool) -> bool:
    """ "The answer is correct" is about an answer, and is not one."""
    if not overrules:
        return bool(re.match(r"(?:correct|verified|confirmed|consistent)\b", statement.answer))
    describes = (
        re.match(r"(?!not\b|either\b)(?:an? )?[a-z]{3}", statement.answer) and not statement.firm
    )
    return bool(describes or _REMARK.match(statement.answer))


def read_clause(text: str, start: int, firm: bool = False) -> Statement:
    """The answer that begins at `start`."""
    start = skip(text, start, _LEAD)
    stop = start + 2 * limits.LENGTH
    if block := _BLOCK.match(text, start, stop):
        content = block[block.lastindex or 0].strip()
        return Statement(content, content, block.end(), firm)
    if bullets := _BULLETS.match(text, start, stop):
        items = ", ".join(line.strip()[2:] for line in bullets[0].splitlines() if line.strip())
        return Statement(items, items, bullets.end(), firm)
    newline = text.find("\n", start)
    line = text[start : newline if newline >= 0 else None].rstrip()
    if line.endswith(":") and 0 <= newline < stop and text[newline:stop].strip()[-1:] not in ":":
        if not (below := text[newline:stop].strip()).partition("\n")[0].rstrip().endswith(":"):
            return read_clause(text, text.index(below[0], newline), firm)
    cuts = [
        m.start() for p in (_SENTENCE_END, _EXPLANATION) if (m := p.search(line, 1, stop - start))
    ]
    if instead := _NOT_BUT.match(line):
        return read_clause(text, start + instead.end(), firm)
    answer = line[: min(cuts, default=None)]
    return Statement(answer.strip(), line, start + len(answer), firm)
