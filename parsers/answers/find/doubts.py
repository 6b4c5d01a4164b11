"""Words near an answer that may take it back or offer a rival, in any language."""

import re

from ..languages.numerals import number_in_words, with_ascii_signs
from ..languages.words import LETTER, language_of, pattern
from ..limits import UnreadableError
from ..patterns import lazy
from .operators import BOUNDED_UNKNOWN

_MARKUP = lazy(r"\\(?:text\w*|mathrm|q?quad|[ ,;:!()\[\]])|[$*{}]")
_FRACTION = lazy(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_NAME = lazy(r"(?<=\w )[a-z] ?= ?(?=-?\d)")
_NUMBER = r"(?<![\dA-Za-z_^.])-?\d+(?:[.,/]\d+)*"
NUMBER = lazy(_NUMBER)
_VALUE = rf"(?:{_NUMBER}|(?-i:\b[A-E]\b(?! [a-z])))"
_OPTION = lazy(r"\b[A-E]\b")
_SENTENCE_END = lazy(r"[.!?](?:\s|$)|[。\n]")
_ARITHMETIC = lazy(r"[=≈<>+×·÷^\\]| [-x] ")
_WORDS = lazy(rf"{LETTER}+")
_GAP = r"[^\d.。!?\n=]"
_RIVAL_AFTER = (
    rf"(?:{_GAP}{{0,16}}?<-either>|[\s.。,(]*<-either>|{_GAP}{{0,20}}[.。!]?\s*{_GAP}{{0,24}}?<maybe>)"
    rf"{_GAP}{{0,24}}?(?:[a-z] ?= ?)?({_VALUE})"
    rf"|{_GAP}{{0,12}}[.。]?\s*{_GAP}{{0,12}}?({_VALUE}){_GAP}{{0,8}}?<-maybe>"
)
_RIVAL_BEFORE = (
    rf"({_VALUE})(?:{_GAP}{{0,10}}?<-either>|[ ,]+<maybe>)[ ,]*(?:<maybe>[ 是]*)?(?:[a-z] ?= ?)?$"
)
_OBJECTS = r"(?:^|[.。!?\n])\s*(?:but |oh,? |actually,? )?<objects>"
_CONFIRMS = lazy(
    r"(?<!not )\b(?:yes|correct|right|confirm\w*|checks? out|holds|works|indeed|fine|consistent"
    r"|matches|stands)\b|[✓✔✅]",
    re.I,
)
_IS_NOT = (
    r"\s*(?:[이가] ?)?(?:(?![a-z])<denies>(?! ?\d)|is(?: not|n't) (?:the answer|right|correct)"
    r"|would be\b.{0,30}\bif\b)"
)
_REPLACED = lazy(
    r"(?:\b(?:but|however|actually|wait|no|sorry|rather|in fact)\b[^\d.=]{0,60}"
    r"\b(?:(?:should|must|has to) be|make (?:that|it)|i meant?|there are (?:actually|really)"
    r"|(?:answer|total|count|result) is)|\bi meant?|\bmake that|应该是|應該是|应为|正しくは) ?"
    rf"({_NUMBER})",
    re.I,
)
_IF = lazy(r"\b(?:if|assume)\b", re.I)
_REFUTES = lazy(
    r"(?<!no )(?:contradi|contraddi|absurd|assurd|impossi|imposible|widerspr|unmöglich|противореч"
    r"|невозможн|would (?:fail|break|violate|not)|cannot (?:be|hold)"
    r"|矛盾|不可能|모순|تناقض|विरोधाभास)",
    re.I,
)
_NO_CONJUNCTION = lazy(r"\b(?:in|on|of|to|over|per|not|see|step|de|en|sur|su|из)\W*$")
_PLAIN_LEADS = (" is", " are", " get", "So", " so", "Thus", "Hence", "Therefore", "=", ":", "\n")
_OPERATOR = lazy(r"[-+^(\\]|\d[a-z]\b")
_FORMULA = r"((?:\\[a-z]+|[a-z](?![a-z])|[-+^/()\[\]\d ]|[.,](?=[\d ]*\d)){2,80})"
_LINK = rf"((?:{LETTER}{{2,6}}|[^\W\da-z])(?: {LETTER}{{2,6}})?)"
_ROUNDING = rf"[ ,(]*(?:<either,so> ?)?<about> ?({_NUMBER}%?)"
_HEDGES = "another value may be offered beside it"
_NEAR = 400


def plain_words(text: str) -> str:
    """Without markup, and with simple formulas as one number each."""
    text = _FRACTION.sub(r"\1/\2", with_ascii_signs(text))
    return _NAME.sub("", _MARKUP.sub("", text).replace("\\sqrt", "0"))


def may_be_in_doubt(before: str, after: str) -> bool:
    """A quick test. Most answers end the text, and follow "is", "=" or a line of their own."""
    if after.strip(" \n.$*\\)]}"):
        return True
    lead = before[-24:].rstrip(" ,$*\\([")
    return bool(lead) and not lead.endswith(_PLAIN_LEADS)


def doubt_about(answer: str, before: str, after: str, prompt: str) -> str | None:
    """Why the text may not commit to the answer that stands between `before` and `after`."""
    if len(after) > 2 * _NEAR:
        after = f"{after[:_NEAR]} 0. {after[-_NEAR:]}"
    exact = answer
    answer, earlier, after = plain_words(answer[:200]), plain_words(before), plain_words(after)
    lead = _SENTENCE_END.split(earlier.rstrip())[-1]
    is_in_answer = BOUNDED_UNKNOWN.search(before[-12:])  # `x > 12` has been read as a whole.
    if not is_in_answer and _is_only_bound(lead, after, prompt):
        return "it is given as a bound, and not as the value"
    after = _without_rounding(exact, after)
    own = {answer.strip(), *NUMBER.findall(answer)}
    has_words = bool(_WORDS.search(after))
    if _is_denied(lead, after) or (has_words and _is_withdrawn(own, lead, after)):
        return "the answer may be denied or taken back"
    if _OPERATOR.search(answer, 1):  # Its numbers may well recur in a rival.
        if _has_rival_formula(answer, lead, after):
            return _HEDGES
    rivals = []
    if has_words and (found := pattern(_RIVAL_AFTER).match(after)):
        rivals.append(found[1] or found[2])
    if found := pattern(_RIVAL_BEFORE).search(lead[-48:]):
        rivals.append(found[1])
    if has_words and (found := pattern(r"[ ,(]*<-either> ?([^.。,)]+)").match(after)):
        rivals.append(number_in_words(found[1].strip()) or answer.strip())
    if set(rivals) - own or _has_shape_of_hedge(own, earlier, lead, after, prompt):
        return _HEDGES
    return None


def _is_only_bound(lead: str, after: str, prompt: str) -> bool:
    """ "At least 12" answers a question that asks for the least, and "less than 12" none."""
    lead, after = lead[-32:].rstrip(), after[:16].lstrip()
    # In the languages that put a bound after its number, it is not written in ASCII.
    closing = "" if after[:1].isascii() or NUMBER.search(after) else after
    if pattern(r"(?:<bounds>|[≤≥]|\\[gl]eq?(?:slant)?)$").search(lead) or (
        pattern("<bounds>").match(closing)
    ):
        return not pattern(r"<extremes,bounds>|\\m(?:in|ax)|[≤≥]|\\[gl]e").search(prompt[-600:])
    return bool(
        pattern(r"(?:<exceeds>|(?<![a-z]{2})(?<![</])[a-z] ?(?:[<>]|\\[gl]t))$").search(lead)
        or pattern("<exceeds>").match(closing)
        or (re.match(r"[<>] ?[a-z](?![a-z>])", after) and not lead.endswith("="))
    )


def _without_rounding(exact: str, after: str) -> str:
    """Drops the ", or about 1.73" after √3, if that is its value."""
    if len(exact) > 200 or exact.isdigit() or not (found := pattern(_ROUNDING).match(after)):
        return after
    from ..maths.check import check_maths

    try:
        is_rounding = check_maths(exact, f"{exact} (about {found[1]})", "", None)[0]
    except UnreadableError:
        return after
    return after[found.end() :] if is_rounding else after


def _is_denied(lead: str, after: str) -> bool:
    return bool(
        pattern(r"<denies> ?$").search(lead[-16:])
        or (len(after) > 3 and pattern(_IS_NOT).match(after))
    )


def _is_withdrawn(own: set[str], lead: str, after: str) -> bool:
    if found := pattern("<retracts>").search(after):
        # In "Some get 14. That is wrong." it is the 14 that is taken back.
        named = NUMBER.findall(after, max(0, found.start() - 60), found.start())
        is_personal = re.search(r"\b(?:i|my|box|boxed)\b", found[0], re.I)
        if is_personal or not named or named[-1] in own or "=" in after[: found.start()]:
            return True
    if (found := _REPLACED.search(after)) and found[1] not in own:
        return True
    for found in re.finditer(
        rf"({_NUMBER}) (?:is|was) (?:wrong|incorrect|not (?:the ans|right|cor))", after
    ):
        if found[1] in own:
            return True
    if (found := pattern(_OBJECTS).search(after)) and not _CONFIRMS.search(after, found.end()):
        if not own & set(NUMBER.findall(after, found.end())[-1:]):
            return True
    if _REFUTES.search(after) and (pattern("<supposes>").search(lead) or _IF.search(lead)):
        return True
    if not (found := pattern("<contrasts>").search(after, 0, 60)):
        return False
    is_replaced = set(NUMBER.findall(after, found.end())) - own
    return bool(pattern("<supposes>").search(lead) or (is_replaced and _IF.search(lead)))


def _has_shape_of_hedge(own: set[str], earlier: str, lead: str, after: str, prompt: str) -> bool:
    """A lone value that a word or two join to the answer, whatever those words mean."""
    is_option = any(len(value) == 1 and value.isupper() for value in own)
    values = _OPTION if is_option else NUMBER
    later, former = values.search(after, 0, 80), values.findall(lead[-60:])
    if not later and not former:
        return False
    is_known = language_of(lead[-80:] + " " + after[:80])
    given = set(NUMBER.findall(with_ascii_signs(prompt[-2000:])))
    if later and later[0] not in own:
        link, rest = after[: later.start()], _SENTENCE_END.split(after[later.end() :])[0]
        words, trailing = _WORDS.findall(link), _WORDS.findall(rest)
        is_lone = not _ARITHMETIC.search(link + rest) and (
            not NUMBER.search(rest) or (bool(words) and trailing[:1] == words[-1:])
        )
        if words and is_lone and not language_of(link):
            is_close = _is_conjunction(words) and not re.search(r"[.!?。\n]|\w,", link)
            if is_known:
                return is_close and not trailing and not _NO_CONJUNCTION.search(link)
            is_new = later[0] not in given and later[0] not in NUMBER.findall(earlier)
            is_clause = not trailing or bool(re.match(r"\s*[,.;(]", link))
            if is_close and (not trailing or (later[0] not in given and len("".join(words)) <= 6)):
                return True
            if is_new and is_clause and len(words) <= 7 and len(trailing) <= 3:
                return True
    if is_known or not former or former[-1] in own:
        return False
    start, _, link = lead.rpartition(former[-1])
    if _ARITHMETIC.search(start[-12:] + link) or ":" in link:
        return False
    words = _WORDS.findall(link)
    is_sum = len(former) > 1 and bool(
        set(_WORDS.findall(start.rpartition(former[-2])[2])) - {*words}
    )
    ends_there = not _WORDS.search(_SENTENCE_END.split(after)[0])
    is_short = _is_conjunction(words) and (ends_there or former[-1] not in given)
    return is_short and not is_sum and not _NO_CONJUNCTION.search(link.replace(" of ", " "))


def _has_rival_formula(answer: str, lead: str, after: str) -> bool:
    """As in "x + 1 oder x - 1"."""
    pairs = []
    if found := pattern(rf"[ ,(]*{_LINK}(?: |(?<![a-z])){_FORMULA}(?:[.。\n]|$)").match(after):
        pairs.append((found[1], found[2]))
    if found := pattern(rf"(?<![a-z]){_FORMULA}(?<![a-z]){_LINK}$").search(lead[-60:]):
        if pattern("<-either>").match(found[2]) or not language_of(lead):
            pairs.append((found[2], found[1]))
    return any(
        _OPERATOR.search(formula)
        and formula.replace(" ", "") != answer.replace(" ", "")
        and not language_of(link)
        and not _NO_CONJUNCTION.search(link)
        for link, formula in pairs
    )


def _is_conjunction(words: list[str]) -> bool:
    return 0 < len(words) <= 2 and len(words[0]) <= 5 and len("".join(words)) <= 11
