"""Questions that ask for their values in an order."""

import re
from collections.abc import Callable
from functools import lru_cache

from .languages.words import pattern
from .markup import undress, unwrap
from .numbers import decimal_form
from .verdict import Finding

_ASKS_AGAIN = r"[.。].*(?:[?？]|\b(?:find|determine|solve|compute)\b|求)"
_BETWEEN = r" ?(?:[,;，、]? ?(?:and )?then |,? and |[,;，、<>→]|-+>|\\(?:to|rightarrow|lt|gt)\b) ?"
_NUMBER = r"\d+(?:\.\d+)?"


def with_order(
    finding: Finding,
    reference: str,
    answer: str,
    prompt: str,
    same_item: Callable[[str, str], bool | None],
) -> Finding:
    """`finding` took the values in any order. Values with names need none."""
    is_chain = not finding[0] and re.search(r"[<>→]|then|\\to|arrow", answer + reference)
    is_settled = finding[0] is False and not is_chain
    if is_settled or len(answer) > 400 or "=" in answer or len(reference) > 400:
        return finding
    wanted, given = (_items(text) for text in (reference, answer))
    ours, theirs = ([item.rstrip(".。") for item in items] for items in (wanted, given))
    has_signs = re.search("<|(?<!-)>", answer + reference)
    if not has_signs and len(ours) > 1 and sorted(ours) == sorted(theirs):
        if ours == theirs and not finding[0] and asks_for_order(prompt):
            return True, "exact", ""
        if ours != theirs and asks_for_order(prompt):
            return False, "exact", "its order differs"
    if not (finding[0] or is_chain):
        return finding
    if len(wanted) < 2 or (wanted == given and not is_chain):
        return finding
    is_asked = asks_for_order(prompt) or only_reorders(wanted, prompt)
    are_letters = all(re.fullmatch("[A-Z]", item) for item in wanted)
    # Sets of options are written alphabetically.
    if not is_asked and not (are_letters and len(wanted) > 2 and wanted != sorted(wanted)):
        return finding
    if are_letters and not is_chain:
        given = list(dict.fromkeys(re.findall(r"\b[A-Z]\b", " ".join(given).upper())))
    signs = [set(re.findall("[<>]", text.replace("->", ""))) for text in (reference, answer)]
    if len(wanted) != len(given) or len(signs[0] | signs[1]) > 1 or (all(signs) and finding[0]):
        return finding
    if is_chain and "=" in reference:
        return finding
    same = list(map(same_item, wanted, given))
    if all(same):
        return finding if is_chain and _is_false_chain(answer) else (True, "exact", "")
    if is_chain:
        return finding
    return False if is_asked and False in same else None, "exact", "its order differs"


def _items(text: str) -> list[str]:
    items = items_in(text)
    return list(items[0]) if len(items) == 1 and re.fullmatch("[A-J]{3,8}", items[0]) else items


def _is_false_chain(text: str) -> bool:
    """Whether `1 > 2 > 3` has its signs the wrong way round."""
    values = [decimal_form(item) for item in items_in(text)[:2]]
    first, second = (float(value or "nan") for value in values)
    return first >= second if "<" in text else ">" in text.replace("->", "") and first <= second


@lru_cache(maxsize=256)
def asks_for_order(prompt: str) -> bool:
    """By its words. An order among the givens, before the question proper, does not count."""
    task = prompt[-400:].lower()
    if pattern("<any_order>").search(task):
        return False
    cues = list(pattern("(?m)<in_order>").finditer(task))
    if cues and not re.search(_ASKS_AGAIN, task[cues[-1].end() :], re.S):
        return True
    return bool(pattern(r"<respectively>[^.?。]*\W*$").search(task))


def only_reorders(items: list[str], prompt: str) -> bool:
    """Whether the values are just the question's own, so that their order is the whole answer."""
    if len(items) < 3 or len(prompt) > 400:
        return False
    own = re.findall(_NUMBER, " ".join(items))
    return bool(own) and sorted(own) == sorted(re.findall(_NUMBER, prompt))


def items_in(text: str) -> list[str]:
    """The values of a list or a chain, as written. Commas within brackets part nothing.

    >>> items_in("(1, 2), (0, 3)"), items_in("[B > A > C]")
    (['(1, 2)', '(0, 3)'], ['B', 'A', 'C'])
    """
    text = unwrap(undress(text))
    items, depth, at = [], 0, 0
    for mark in re.finditer(rf"([(\[{{])|([)\]}}])|{_BETWEEN}", text):
        depth += bool(mark[1]) - bool(mark[2])
        if not depth and not mark.lastindex:
            items.append(text[at : mark.start()].strip())
            at = mark.end()
    if not items and (inner := re.fullmatch(r"(?:[(\[]|\\\{)([^()\[\]]*?)(?:[)\]]|\\\})", text)):
        return items_in(inner[1]) if "\\{" not in inner[1] else [text]
    return [*items, text[at:].strip()]
