"""The conclusion of an answer that shows its working. It never looks at the reference's value."""

import re

from ..languages.words import pattern
from ..markup import undress, unwrap
from .remarks import DOUBT, split_remark
from .statements import CONCLUDING, Statement, sides, statements

_NEGATION = r"\b(?:not|never|cannot)\b|n['’]t"
_CHANGES = (
    rf"{_NEGATION}|\b(?:no|than|at (?:most|least)|up to|bound|except|extraneous|reject\w*|twice"
    r"|half|double|times|square[ds]?|cube[ds]?|root|minus|plus|negative|mod\w*)\b"
)
_ASSUMES = r"(?i)\b(?:if|let|given|suppose|assum\w+|try|when|where|since|because|case|with|for|at)$"
_CHECKS = r"(?i)\W*(?:check|verif|indeed|to check|note)"
_STATES = rf"(?i)(?:^|\b(?:{CONCLUDING}|is|are|be|equals?|equal to|exactly|answer)|[⇒.:])[ ,:]*$"
_CLOSES_ON_NUMBER = r"(\D*\b(?:is|are|equals)) (-?\d+(?:[.,/]\d+)*)((?: [a-z]+)*)[ .,]*"
_NARROWS = r"[.,;] *(?:[Bb]ut )?(?:[Ss]ince|[Bb]ecause|[Aa]s)\b"
_OPENS_STEP = rf"(?i)[⇒.]|\b(?:{CONCLUDING})\b"
_NOT_EQUAL = r"[<>≤≥≠]|\\(?:[gl]eq?(?:slant)?|[gl]t|neq?|equiv|not|n?mid|pmod)(?![a-z])"
_CONFIRMING = frozenset(
    """this that it is the our only unique final required desired answer solution result value as
    which works checks out satisfies all both condition conditions equation equations maximum
    minimum smallest largest possible attainable achievable done qed so hence thus""".split()
)
_ASKS = r"\b(?:find|compute|determine|evaluate|calculate|what|which|how|solve for)\b|<-asks>"
_BOUND = r"([a-zA-Z]) ?(?:[<>≤≥]|\\[gl]eq?) ?-?[\d.]+"


def conclusion(text: str, prompt: str, several: bool) -> str | None:
    """What the working ends on, if it commits to that. `several` values may be wanted."""
    steps = _without_closing_prose(statements(text))
    if not steps:
        return None
    start = max((at for at, s in enumerate(steps) if re.search(_OPENS_STEP, s.lead)), default=0)
    if _is_tentative(steps, start):
        return None
    steps = _without_remark(steps, start)
    last = steps[start:]
    if any(map(_is_denied, last)) or (start and _does_not_follow(steps[start - 1], last[0])):
        return None
    if several:
        is_list = all(re.fullmatch(r"(?:,|and| )*", s.lead) for s in last[1:])
        if not (is_list and last[0].lead and re.search(_STATES, last[0].lead)):
            return None
        earlier = steps[:start]
        if any(_has_rival(step, [*earlier, step], "") for step in last):
            return None
        return ", ".join(step.maths for step in last)
    chosen = _chosen(last, prompt)
    if chosen is None or _has_rival(chosen, steps, prompt):
        return None
    if "=" in chosen.maths and _compact(chosen.maths) in _compact(undress(prompt[-2000:])):
        return None  # It is one of the question's own facts.
    return _value(chosen, steps, prompt)


def is_asked(name: str, prompt: str) -> bool:
    """Whether the question closes by asking for this."""
    question = prompt[-300:]
    starts = [found.start() for found in pattern(_ASKS).finditer(question)]
    if not starts or not (name := _compact(name)):
        return False
    question = question[starts[-1] :]
    if span := re.match(r"[^$\\]{0,45}(?:\$+([^$]+)\$|\\\((.+?)\\\))", question):
        return _compact(undress(span[1] or span[2])) == name
    before = question.partition(f" {name}")[0]
    after = question[len(before) + len(name) + 1 :]
    if before == question or not re.search(r"(?i:find|compute|of|is|for|the)$", before):
        return False
    return bool(re.match(r"[.?,]|$| (?:if|in|is|of|when|such|given|that|does|do)\b", after))


def _is_tentative(steps: list[Statement], start: int) -> bool:
    """Whether the last sentence doubts its result, or gives it as one case of several."""
    first = max((at for at, step in enumerate(steps) if "." in step.lead), default=0)
    leads = [step.lead.rpartition(".")[2] for step in steps[first:]]
    # In "each is red or blue, so there are 16" the "or" offers no other answer.
    words = " ".join(re.sub(r"[a-z] or (?=[a-z].*\bso\b)", " ", lead) for lead in leads)
    if re.search(rf"{DOUBT}|\bcase\b", words) or steps[start - 1].maths.endswith("\\not"):
        return True
    conditions = [bool(re.search(r"(?i)\bif\b", step.lead)) for step in steps]
    offers_rival = any("{or" in step.maths.replace(" ", "") for step in steps[first:start])
    return offers_rival or (any(conditions[first:]) and sum(conditions) > 1)


def _is_denied(step: Statement) -> bool:
    """In "the cube's volume is" the word "cube" is harmless, but not in "it is the cube of"."""
    lead = step.lead.rpartition(".")[2].lower()
    if pattern("<-denies,maybe,either>$").search(lead[-24:]):
        return True
    if step.maths[0] == "=":
        return bool(re.search(rf"(?:{_CHANGES})(?: be)?$", lead)) and " is " in lead
    clause = re.split(rf"\b(?:{CONCLUDING})\b", lead)[-1]
    after_verb = re.split(r"\b(?:is|are|equals)\b", clause)[-1]
    return bool(re.search(rf"{_NEGATION}|\bbound\b", clause) or re.search(_CHANGES, after_verb))


def _does_not_follow(before: Statement, step: Statement) -> bool:
    """Two results that only look like working: `3+4=7 ⇒ 3+3=6`, or `x<4 ⇒ x<3`."""
    if step.lead != "⇒":
        return False
    first, second = (re.fullmatch(_BOUND, s.maths) for s in (before, step))
    if first and second:
        return first[1] == second[1] and "." not in first[0] and not re.search("[≤≥e]", second[0])
    chain = sides(before.maths)
    if len(chain) < 2 or "=" not in step.maths or _letters(before.maths + step.maths):
        return False
    return "\\text" not in step.maths and _is_number(chain[-1]) and chain[-1] not in step.maths


def _compact(text: str) -> str:
    return re.sub(r"[\s{}]", "", unwrap(text))


def _without_closing_prose(steps: list[Statement]) -> list[Statement]:
    """Drops a closing check or comment. Words that go on from the last value stay, as its label."""
    for at, step in enumerate(steps[1:], 1):
        if len(steps) - at < 4 and re.match(_CHECKS, step.lead):
            rest = " ".join(f"{s.lead} {s.maths}" for s in steps[at:])
            if re.search("Thus|Hence|Therefore", rest):
                break
            if re.search(f"{DOUBT}|{_NOT_EQUAL}|answer|{_CHANGES}", rest):
                return []
            return steps[:at]
    if steps[-1].maths:
        return steps
    *steps, (closing, _) = steps
    if stated := re.fullmatch(_CLOSES_ON_NUMBER, closing):
        lead, number, label = stated.groups()
        if not steps or re.search(f"{DOUBT}|{_CHANGES}", label):
            return []
        return [*steps, Statement(lead, rf"{number} \text{{{label}}}" if label else number)]
    if not steps or re.search(rf"{DOUBT}|{_CHANGES}|\d|\bbut\b|[^\0-~’]", closing):
        return []
    if label := re.match(r"(?!(?:is|are) )[a-zA-Z]+", closing):
        steps[-1] = Statement(steps[-1].lead, rf"{steps[-1].maths} \text{{{label[0]}}}")
    label, _, comment = closing.partition(".")
    is_label = not label.strip(" ,)") or re.search(r"\b(?:the|of|in|to|as|is|are)\b", label)
    is_plain = set(re.findall("[a-z]+", comment.lower())) <= _CONFIRMING
    return steps if is_label and is_plain and not label.startswith("and") else []


def _without_remark(steps: list[Statement], start: int) -> list[Statement]:
    for at in range(max(start + 1, len(steps) - 3), len(steps)):
        rest = "".join(rf" \text{{ {s.lead} }} {s.maths}" for s in steps[at:])
        if split_remark(steps[at - 1].maths + rest)[0] == steps[at - 1].maths:
            return steps[:at]
    return [*steps[:-1], steps[-1]._replace(maths=split_remark(steps[-1].maths)[0] or "?")]


def _name(step: Statement) -> str:
    """Its left side, or the word that stands for one. A lone value has none."""
    chain = sides(step.maths)
    if len(chain) == 1:
        return ""
    return _compact(chain[0]) or re.split(r"[,.⇒:]", step.lead)[-1].strip().lower()


def _chosen(last: list[Statement], prompt: str) -> Statement | None:
    """Of the statements in the last step, the one that is asked for or that the rest lead up to."""
    if asked := [step for step in last if is_asked(_name(step), prompt)]:
        return asked[-1] if all(map(_name, last[last.index(asked[-1]) :])) else None
    *before, final = last
    if re.search(_ASSUMES, final.lead):
        return None
    if not before:
        return final
    if re.search(r"[a-zA-Z]{3} [a-z]+ .*\b(?:is|are)[ :]*$", final.lead):
        return final
    if not _name(final):
        repeats = _compact(sides(before[-1].maths)[-1]) == _compact(final.maths)
        is_stated = re.search(r"\b(?:is|are|equals)[ :]*$", final.lead)
        return final if repeats or is_stated else None
    name = _name(final)
    is_solved = len(name) == 1 and all(name in _letters(step.maths) for step in before)
    is_derived = len(sides(final.maths)) > 2 or re.search(_ASSUMES, before[-1].lead)
    # `a_10` follows from a formula for `a_n`, and `f(2)` from one for `f(x)`.
    general = re.sub(r"(?<=[_(])\d+", "#", name)
    is_derived = is_derived or (
        general != name and general == re.sub(r"(?<=[_(])[a-z]\b", "#", _name(before[-1]))
    )
    if not (is_solved or is_derived or re.search(r"answer|result|total", name)):
        return None
    # One unknown word between two statements may be another language's "or".
    is_joined = final.maths[0] == "=" or not re.fullmatch(r"[ ,]*(?!and)[^\W\dA-Z]+", final.lead)
    return final if is_joined and re.fullmatch(r"[\w\s,:’'()-]*", final.lead, re.A) else None


def _has_rival(chosen: Statement, steps: list[Statement], prompt: str) -> bool:
    """Whether the same thing, or the thing that is asked for, is also given another value."""
    name, value = _name(chosen), _compact(sides(chosen.maths)[-1])
    for step, following in zip(steps, [*steps[1:], chosen], strict=True):
        other, end = _name(step), _compact(sides(step.maths)[-1])
        if step is chosen or end == value or _letters(sides(step.maths)[-1]):
            continue
        if other and (other == name or is_asked(other, prompt)):
            is_same_step = following is chosen and "⇒" in chosen.lead and not _is_number(end)
            is_narrowed = re.search(r"\\pm|±|\{ ?or", step.maths) and re.search(
                _NARROWS, following.lead
            )
            if not (is_same_step or is_narrowed) and not re.search(_ASSUMES, step.lead):
                return True
        if not other and following is chosen and _is_number(end) and re.search(_STATES, step.lead):
            if "answer" in step.lead or not (name or "." in chosen.lead):
                return True
    return False


def _letters(text: str) -> set[str]:
    return set(re.findall(r"[a-zA-Z]", re.sub(r"\\text\{[^{}]*\}|\\[a-zA-Z]+", "", text)))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?[\d./]+|-?\\frac\d+", text))


def _value(step: Statement, steps: list[Statement], prompt: str) -> str | None:
    """The end of its chain, unless the chain is an equation that is still to be solved."""
    chain = sides(step.maths)
    outside = re.sub(r"\((?:[^()]|\([^()]*\))*\)|_\{[^{}]*\}", "", step.maths)
    if re.search(rf"{_NOT_EQUAL}|\bor\b|\\(?:lor|vee)\b", outside):
        return step.maths
    if len(chain) == 1:
        is_stated = re.search(_STATES, step.lead) or step.lead == ","
        return step.maths if is_stated else None
    if chain[0] and any(re.search(rf"[/|] ?{re.escape(chain[0])}$", side) for side in chain[1:-1]):
        return None  # `x = 7 / x = 6`.
    before, end = chain[-2:]
    if before and not _letters(before) and _is_number(end) and ("." in end or _is_number(before)):
        return f"{before} = {end}"  # The end may be a rounding, or a second guess.
    known = {_name(other) for other in steps if other is not step}
    is_name = re.fullmatch(
        r"(?:\\?[a-zA-Z]+|[ {}|\[\]']|_(?:\w|\{[^{}]*\})|(?<=[\w}])\(.*\)|\[.*\])*+", chain[0][:200]
    )
    is_computed = len(chain) > 2 and not re.fullmatch(r"\d+ ?[a-z]|[a-z]\^\{?\d\}?", chain[0])
    if re.fullmatch(r"[a-zA-Z](?:\([a-z]\))?", chain[0]):
        return f"{chain[0]} = {chain[-1]}"
    is_stated = re.search(r"\b(?:is|are)[ :]*$", step.lead) and re.search(r"\b[Tt]he\b", step.lead)
    is_known = _letters(chain[0]) <= known
    if is_name or is_computed or is_stated or is_known or is_asked(chain[0], prompt):
        return chain[-1]
    return f"{chain[0]} = {chain[-1]}"
