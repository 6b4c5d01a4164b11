"""One answer against one reference, cheapest step first."""

import re
from functools import partial
from typing import NamedTuple

from . import limits
from .choice import letters_of, picked
from .choice_options import read_options
from .find.extract import Answer
from .find.sentences import is_prose, values_in
from .forms import repeats_question, wrong_form
from .limits import UnreadableError
from .lookalikes import match_lookalike
from .markup import undress, unwrap, without_spaces
from .numbers import decimal_form, fraction_value
from .order import with_order
from .patterns import lazy
from .reference import MAY_HAVE_OPTION, Kind, Reference, option_letters, read_reference
from .tolerance import may_be_near
from .verdict import Finding
from .wrapping import is_claim, split_option


class Rules(NamedTuple):
    prompt: str
    kind: Kind
    contained_counts: bool
    rounding: int | None
    tolerance: float | None = None


_LETTERED = lazy(
    r"(?:\W|\\text\w*|(?i:choice|option)_?)*(?:[A-Za-z]|[A-J]{2,8})(?:$|[.,:)}*$]| and)"
)
_LONE_LETTER = lazy(r"[*( ]*(?:Choice[_ ])?([A-Z])[*).]*")
_WORDLIKE = lazy(r"[\w\s.,'’%$£€–-]+")
_MEASURE = lazy(
    r"[\d.,]+ ?(?!(?i:[ap]m)$|AD|BC|CE|st|nd|rd|th|s$)[A-Za-z]{1,3}"
)  # `nM` is not `nm`.
_RESTATED = lazy(r"([^()]+) \(([^()]+)\)")
_DENIES = lazy(r"(?:not|never|neither|no answer|none of)\b", re.I)
_MAY_BE_LIST = lazy(r"[,;，、>→]|\A[A-J]{3,8}\Z")
_ONLY_DENIES: Finding = False, "extract", "it only says what the answer is not"


def match(reference: Reference, answer: Answer, rules: Rules) -> tuple[Finding, str]:
    """The finding, and the part of the answer that it is about."""
    if answer.text in (reference.text, reference.given):
        return (True, "exact", ""), answer.text
    finding, read = _match(reference, answer, rules)
    if not finding[0] and answer.source == "box" and not reference.decimal:
        if len(answer.text) <= limits.LENGTH and undress(answer.text) == reference.text:
            return (True, "exact", ""), answer.text
    if not finding[0] and reference.spellings and _agree(reference.spellings, rules):
        others = [_match(one, answer, rules) for one in reference.spellings]
        finding, read = max(others, key=lambda one: (bool(one[0][0]), one[0][0] is None))
    said, is_line = answer.line or answer.text, answer.source == "statement"
    # `contains` has its own guard against the question's words, unless the question has options.
    is_guarded = finding[2] == "it contains the reference" and " or " not in rules.prompt
    if finding[0] is not False and not is_guarded and repeats_question(said, rules.prompt, is_line):
        says_more = len(said) > 1.3 * len(rules.prompt)
        return (None if says_more else False, "extract", "it repeats the question"), read
    if not reference.decimal and _MAY_BE_LIST.search(reference.text):
        finding = with_order(
            finding, reference.text, read, rules.prompt, partial(_same_item, rules=rules)
        )
    return finding, read


def _agree(spellings: list[Reference], rules: Rules) -> bool:
    """`1 OR 2` may well be two solutions, of which both are needed."""
    first, *rest = spellings
    rules = rules._replace(prompt="")
    return all(_match(first, Answer(one.text, "box"), rules)[0][0] is not False for one in rest)


def _same_item(reference: str, answer: str, rules: Rules) -> bool | None:
    plain = rules._replace(prompt="", kind="auto")
    return (
        reference == answer
        or _match(Reference(reference, reference), Answer(answer, "box"), plain)[0][0]
    )


def _match(reference: Reference, answer: Answer, rules: Rules) -> tuple[Finding, str]:
    wanted = rules.kind == "choice" and reference.letters
    if wanted and (lone := _LONE_LETTER.fullmatch(answer.text)):
        return ({lone[1]} == wanted, "exact", f"it picks {lone[1]}"), answer.text
    # Reading the prompt's options is slow, and only a letter on one side calls for it.
    lettered = (
        rules.kind == "choice" or _LETTERED.match(reference.text) or _LETTERED.match(answer.text)
    )
    options = read_options(rules.prompt) if lettered and rules.kind != "text" else {}
    if finding := _match_lettered(reference, answer, options, rules):
        return finding, answer.text
    if (
        not options
        and not reference.decimal
        and (finding := match_lookalike(reference, answer, rules.prompt, rules.contained_counts))
    ):
        return finding, answer.text
    if letters := option_letters(reference, options, rules.kind):
        return _match_choice(reference, letters, answer, options, rules), answer.text
    if options and (letters := letters_of(undress(answer.text[:80]))) and len(letters) == 1:
        if reference.unspaced != without_spaces(answer.text) and (
            option := options.get(min(letters))
        ):
            answer = Answer(option, "box")  # The reference is an option's text.
    if _compares_as_maths(reference, rules.kind):
        finding, read = _match_maths(reference, answer, rules)
        if finding[0] and (why := wrong_form(reference.unspaced, read, rules.prompt)):
            return (False, finding[1], why), read
        if finding[0] and " " in read and not reference.decimal and is_claim(undress(read), False):
            return (None, "parse", "it says something about the value"), read
        if finding[0] and reference.text[0] == "-" and re.fullmatch(r"\d+[-–]\d+", read):
            return (None, "parse", "it may be a range"), read
        may_be_text = rules.kind == "auto" and finding[0] is None
        may_be_text = may_be_text and not _MEASURE.fullmatch(reference.text)
        if not (may_be_text and _WORDLIKE.fullmatch(reference.text)):
            return finding, read
        as_text = _match_text(reference, answer, rules)  # A year or "Route 66" may be either.
        return (as_text, answer.text) if as_text[0] else (finding, read)
    finding = _match_text(reference, answer, rules)
    if finding[0] is None and rules.kind == "math" and len(answer.text) <= limits.LENGTH:
        if (other := _match_value(reference, undress(answer.text), rules)) and other[0]:
            return other, answer.text
    return finding, answer.text


def _match_lettered(
    reference: Reference, answer: Answer, options: dict[str, str], rules: Rules
) -> Finding | None:
    """None unless a side such as `(C) 31` gives a value, which must then be right as well."""
    wanted = reference.option
    given = split_option(answer.text) if MAY_HAVE_OPTION.search(answer.text[:200]) else None
    if not (wanted or given) or (options and option_letters(reference, options, rules.kind)):
        return None
    if not wanted and (
        reference.letters or (given and re.search(rf"\b{given[0]}\b|\d{given[0]}", reference.text))
    ):
        return None
    if wanted and not given and (letters := letters_of(undress(answer.text[:80]))):
        return letters == {wanted[0]}, "exact", f"it picks {', '.join(sorted(letters))}"
    value = wanted[1] if wanted else reference.text
    plain = rules._replace(kind="auto") if rules.kind == "choice" else rules
    said = answer._replace(text=given[1], line="") if given else answer
    finding = _match(Reference(value, value), said, plain)[0]
    if finding[0] and given:
        option = options.get(given[0])
        if (wanted and wanted[0] != given[0]) or (
            option and not _is_option(option, given[1], rules)
        ):
            return None, "exact", "its letter and its value disagree"
    return None if finding[0] is None and rules.kind == "choice" else finding


def _compares_as_maths(reference: Reference, kind: Kind) -> bool:
    if kind == "text":
        return False
    return reference.is_maths or (kind != "auto" and "\\" in unwrap(reference.text))


def _match_text(reference: Reference, answer: Answer, rules: Rules) -> Finding:
    from .text.check import check_text

    return check_text(reference.text, answer, rules.prompt, rules.contained_counts)


def _match_choice(
    reference: Reference,
    wanted: frozenset[str],
    answer: Answer,
    options: dict[str, str],
    rules: Rules,
) -> Finding:
    given = picked(answer, options, lambda option, text: _is_option(option, text, rules))
    if given is None:
        if _DENIES.match(answer.text.lstrip("*$ ")) and answer.source != "bare":
            return _ONLY_DENIES
        if not options and rules.kind == "auto" and reference.is_maths:  # Perhaps a variable.
            finding = _match_value(reference, undress(answer.text[: limits.LENGTH]), rules)
            if finding and finding[0]:
                return finding
        return None, "extract", "it names no option clearly"
    if "or" in given:
        return False, "exact", "it hedges between options"
    return given == wanted, "exact", f"it picks {', '.join(sorted(given))}"


def _is_option(option: str, text: str, rules: Rules) -> bool:
    from .text.check import cached_key

    if len(text) > 400 or len(option) > 400:
        return False
    if re.search(r"[\d\\]", option) and len(text) < 60 and (reference := read_reference(option)):
        if reference.is_maths and (
            finding := _match_value(reference, text, rules._replace(prompt="", tolerance=None))
        ):
            return bool(finding[0])
    return bool(key := cached_key(text)) and key == cached_key(option)


def _match_maths(reference: Reference, answer: Answer, rules: Rules) -> tuple[Finding, str]:
    text = answer.text
    if answer.source == "statement" and re.fullmatch(r"[\d,.* ]+!+\**", text):
        text = text.replace("!", "")  # In prose it is more likely joy than a factorial.
    if ")" in text[-3:] and (twice := _RESTATED.fullmatch(undress(text[:200]))):  # 7/8 (87.5%)
        first, second = (_match_value(reference, form, rules) for form in twice.groups())
        if first and second and first[0] and second[0]:
            return first, text
    stated = answer.source != "bare"
    if stated or not is_prose(text):
        if finding := _match_value(reference, undress(text), rules):
            return finding, text
    if stated and _DENIES.match(text.lstrip("*$ ")):
        return _ONLY_DENIES, text
    for piece in values_in(unwrap(text) if answer.source == "box" else text, stated, rules.prompt):
        if finding := _match_value(reference, undress(piece), rules):
            if finding[0] is False and not stated and " or " not in piece:
                why = "no final answer is stated, and its last value differs"
                return (None, "extract", why), piece
            return finding, piece.strip()
    if stated:
        return (None, "parse", "it is prose, or notation that the rules do not know"), text
    return (None, "extract", "no final answer is stated"), text


def _match_value(reference: Reference, text: str, rules: Rules) -> Finding | None:
    """None if the text is not mathematics."""
    if not text or text == "\\boxed{}":
        return False, "extract", "it is empty"
    if reference.decimal and "." in reference.text and re.fullmatch(r"-?\d+,\d\d", text):
        text = text.replace(",", ".")  # A decimal comma, since a single value is wanted.
    if reference.decimal and (decimal := decimal_form(text)):
        is_exact = "." not in reference.text and not may_be_near(
            text, rules.prompt, rules.tolerance
        )
        if decimal == reference.decimal or is_exact:
            return decimal == reference.decimal, "exact", ""
    if (
        len(text) < 3 * len(reference.text) + 40
        and without_spaces(unwrap(text)) == reference.unspaced
    ):
        return True, "exact", ""
    given = fraction_value(text)
    if given is not None and (wanted := fraction_value(reference.text)) is not None:
        if given == wanted or not may_be_near(text, rules.prompt, rules.tolerance):
            return given == wanted, "exact", ""
    from .maths.check import check_maths

    try:
        return check_maths(reference.text, text, rules.prompt, rules.rounding, rules.tolerance)
    except UnreadableError:
        return None
