"""Chooses a text's one final answer among its tags, boxes and statements."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from ...._support.errors import FairturnError
from ...quoted import quoted_spans, without_quoted
from .. import limits
from ..languages.numerals import with_ascii_digits
from ..languages.words import language_of, pattern
from ..patterns import lazy
from .hedges import correction_after, rival_after, rival_before, why_withdrawn
from .marks import Mark, boxes, tags
from .operators import sign_before
from .statements import last_statement

Require = Literal["box", "tags"]
Count = Callable[[], int]


class Answer(NamedTuple):
    text: str
    source: Literal["tags", "box", "statement", "bare"]
    line: str = ""
    """For a statement, the whole line, in case its answer holds a full stop or a "because"."""
    open_ended: bool = False
    """Whether it runs to the very end of the text, so that a cut may have shortened it."""
    before: str = ""
    """The text that leads up to it."""
    after: str = ""


class NoAnswerError(FairturnError):
    """The text commits to no answer."""


_PLAIN_LAST_LINE = lazy(
    r"(?:A:|####|(?:Final )?[Aa]nswer:|The (?:final )?answer is:?) (-?\d+(?:[,.]\d+)*)(\.?)",
    re.ASCII,
)
_OR_ABOVE = lazy(r"[oO](?<!\w.)[rR]\W*$")
_MARKUP = lazy(r"\\(?:text\w*|mathrm|q?quad|[ ,;:!()\[\]])|[$*{}&]")
_MOVES_ON = lazy(
    r"[.!?]\s|^\s*(?:=|≈|\\approx)|\\(?:implies|Rightarrow|to)\b"
    r"|\b(?:so|then|thus|hence|therefore|giv(?:es|ing)|get|which|wait|actually|but|final|answer|not|instead|step)\b",
    re.I,
)
_OFFERS_RIVAL = lazy(
    r"\b(?:or|maybe|perhaps|possibly|alternatively|otherwise|another possibility|(?:could|might"
    r"|may)(?: also)? be)\b[^.]{0,24}$",
    re.I,
)
_AROUND_TAGS = lazy(r'(?:```\w*|[`"]+)\s*(?:<think>.*</think>)?[\s`"]*', re.S)
_WORKING = lazy(
    r"\\(?:implies|Rightarrow|Longrightarrow|begin\{align)|=[^=,]*=|(?:=|\\approx).*[.,]\s*\}?\s*$"
    r"|\\text\{[^{}]*[a-z]{2} [a-z]+ [a-z]{2}",
    re.S,
)
_FEW_WORDS = lazy(r"\. [^\W\d]+(?: [^\W\d]{1,4}){0,2}")
_LEMMA = lazy(r"\s*\\text\w*\{ ?(?:If|Lemma|Claim)\b")
_LEAD = 200
_CONTINUED = lazy(r"(?: |\\,)?\\(?:sqrt|pi)(?:(?!\\[)\]])[^$\n]){0,80}")
_NAMED = lazy(r"(?<![\w\\^+*/-])([A-Za-z](?:_\{?\w+\}?)?)\s*=\s*$")


def extract(text: str, require: Require | None = None, parts: Count = lambda: 1) -> Answer:
    """The final answer of a visible text. `parts` counts how many values the question asks for."""
    if not require and (plain := _PLAIN_LAST_LINE.fullmatch(text, text.rfind("\n") + 1)):
        if not _OR_ABOVE.search(text, max(0, plain.start() - 8), plain.start()):
            return Answer(plain[1], "statement", "", not plain[2])
    text = with_ascii_digits(text[-limits.WINDOW :])
    if answer := _announced(text, require, parts):
        return answer
    if require:
        raise NoAnswerError(
            f"the answer is not in {'a box' if require == 'box' else 'answer tags'}"
        )
    if not text.strip():
        raise NoAnswerError("there is no answer")
    return Answer(text.strip(), "bare", "", not text.rstrip().endswith((".", "$", "\\]", "\\)")))


def extract_from_solution(text: str) -> Answer:
    """As `extract`, for a reference. Its box stands whatever commentary follows."""
    for require in ("box", None) if "ox" in text else (None,):
        try:
            return extract(text, require)
        except NoAnswerError:
            continue
    return Answer(text.strip(), "bare")


def _announced(text: str, require: Require | None, parts: Count) -> Answer | None:
    if require != "box" and (marks := _used_tags(text)):
        later = None if require else _after(text, marks[-1], parts)
        return later or _from_tags(text, marks, parts)
    if require != "tags" and (marks := boxes(text)):
        later = None if require else _overruling(text, marks[-1]) or _after_lemma(text, marks[-1])
        return later or _from_marks(text, marks, parts)
    return None if require else _stated(text)


def _used_tags(text: str) -> list[Mark]:
    """Tags in code are an example, unless the code is nothing else and no answer comes before."""
    marks = tags(text)
    if not marks or (unquoted := without_quoted(text)) == text:
        return marks
    if used := [m for m in marks if unquoted[m.start] == "<"]:
        return used
    last = marks[-1]
    start, end = next(span for span in quoted_spans(text) if span[1] > last.start)
    is_alone = _AROUND_TAGS.fullmatch(text[start : last.start] + text[last.end : end])
    before = text[:start]
    return [last] if is_alone and not boxes(before) and not last_statement(before) else []


def _after(text: str, mark: Mark, parts: Count) -> Answer | None:
    """A change of mind after the answer tags."""
    tail = text[mark.end :]
    return _announced(tail, None, parts) if boxes(tail) else _overruling(text, mark)


def _overruling(text: str, mark: Mark) -> Answer | None:
    """A change of mind after a mark. A sentence that only puts it into words is none."""
    if mark.end >= len(text) - 6:
        return None
    later = _stated(text, mark.end, overrules=True)
    is_sentence = later and later.text.count(" ") > 4 and not re.search(" (?:or|not) ", later.text)
    if later and is_sentence and mark.content:
        if re.search(rf"(?<![\w.]){re.escape(mark.content[:99])}(?![\w/]|\.\d)", later.text):
            return None
    corrected = None if later else correction_after(text, mark.end)
    return Answer(corrected, "statement") if corrected else later


def _after_lemma(text: str, mark: Mark) -> Answer | None:
    """A boxed lemma is no answer, if the work goes on to a conclusion of its own."""
    if len(text) - mark.end < 40 or not _LEMMA.match(mark.content or ""):
        return None
    rest = text[mark.end :].strip()
    concludes = rest.rpartition("\n")[2].startswith(("Therefore", "Thus", "Hence", "So "))
    return Answer(rest, "bare", "", not rest.endswith(".")) if concludes else None


def _from_tags(text: str, marks: list[Mark], parts: Count) -> Answer:
    outer = _from_marks(text, marks, parts)
    if not outer.text:
        raise NoAnswerError("the answer tags are empty")
    inner = _announced(outer.text, None, parts)
    if not inner:
        return outer._replace(source="tags")
    return inner._replace(open_ended=False, after=f"{inner.after}\n{outer.after}")


def _stated(text: str, start: int = 0, overrules: bool = False) -> Answer | None:
    if start >= len(text) - 4 or not (statement := last_statement(text, start, overrules)):
        return None
    if corrected := correction_after(text, statement.end):
        return Answer(corrected, "statement")
    if why := why_withdrawn(text, 0, statement.end) or (
        statement.is_rival and "it hedges between answers"
    ):
        raise NoAnswerError(why)
    if rival := rival_after(text, statement.end):
        return Answer(f"{statement.answer} or {rival}", "statement")
    end = statement.end
    before = text[max(0, end - _LEAD) : end].rstrip().removesuffix(statement.answer)
    return Answer(
        statement.answer, "statement", statement.line, end >= len(text), before, text[end:]
    )


def _from_marks(text: str, marks: list[Mark], parts: Count) -> Answer:
    """The last mark, joined to those that stand beside it as its other parts or its rivals."""
    last = marks[-1]
    if last.content is None:
        raise NoAnswerError("the answer is cut off")
    if why := why_withdrawn(text, last.start, last.end):
        raise NoAnswerError(why)
    run, joiner = [last], ", "
    for mark in marks[-2::-1]:
        if not (link := _link(text[mark.end : run[0].start], parts)) or mark.content is None:
            break
        if link == ", " and _WORKING.search(mark.content[-limits.LENGTH :]) and parts() == 1:
            break
        run.insert(0, mark)
        joiner = link if link == " or " else joiner
        if len(run) > limits.ITEMS:
            raise NoAnswerError(f"there are more than {limits.ITEMS} answers")
    has_one_for_each_part = len(run) == 1 and len(marks) > 1 and len(marks) == parts()
    if has_one_for_each_part and not any("," in (m.content or ",") for m in marks):
        run = marks
    values = [_with_name(text, mark) if len(run) > 1 else _in_context(text, last) for mark in run]
    answer = joiner.join(
        values if len(values) > 1 and len(values) == parts() else dict.fromkeys(values)
    )
    rivals = [rival_before(text, run[0].start), answer, rival_after(text, last.end)]
    before = text[max(0, run[0].start - _LEAD) : run[0].start]
    is_whole = len(run) == 1 and answer == last.content.strip()
    if not is_whole:  # What stands right beside it has been read as a part of it.
        before = before.rstrip("-−")
    after = (
        text[last.end :] if is_whole or len(run) > 1 else _CONTINUED.sub("", text[last.end :], 1)
    )
    return Answer(" or ".join(filter(None, rivals)), "box", "", False, before, after)


def _link(gap: str, parts: Count) -> str | None:
    """How the words between two marks join them, if they do."""
    if len(gap) > 200:
        return None
    words = _MARKUP.sub("", gap).strip()
    if _OFFERS_RIVAL.search(words) or (
        len(words) > 1 and pattern(r"<-either,maybe>[^.。]{0,16}$").search(words)
    ):
        return " or "
    if not words.strip(".,;-•\n\t 0123456789)"):
        return ", "
    if _FEW_WORDS.fullmatch(words) and not _MOVES_ON.search(words, 1) and not language_of(words):
        return ", "  # They may well mean "or maybe".
    if _MOVES_ON.search(words) or "\n\n" in words:
        return None
    return ", " if (len(words.split()) < 4 and ":" not in words) or parts() > 1 else None


def _in_context(text: str, mark: Mark) -> str:
    """A box around part of an expression, as in `-\\boxed{2}\\sqrt{3}`, answers the whole of it."""
    sign = sign_before(text, mark.start)
    rest = _CONTINUED.match(text, mark.end)
    content = (mark.content or "").strip()
    if not rest and content.isdigit():
        return sign + content
    return f"{sign}({content}){rest[0] if rest else ''}" if sign or rest else content


def _with_name(text: str, mark: Mark) -> str:
    """In `y = \\boxed{2}, x = \\boxed{3}` the order alone would mislead."""
    content = _in_context(text, mark)
    named = _NAMED.search(text, max(0, mark.start - 16), mark.start)
    return f"{named[1]} = {content}" if named and "=" not in content else content
