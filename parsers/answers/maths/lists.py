"""Answers with several parts: sets, lists of solutions, and values for several unknowns."""

import re
from itertools import chain

from ..order import asks_for_order
from .comparison import Comparison, all_same, any_same
from .names import split_name, without_name
from .parameters import same_angles
from .signs import both_signs
from .tree import Bracketed, Listing, Node, Relation, Symbol, Words, children


def parts_of(node: Node) -> list[Node]:
    """Each value that the answer gives, with `±` written out."""
    if (
        isinstance(node, Relation)
        and isinstance(last := node.operands[-1], Listing)
        and node.signs == ("=",)
    ):
        node = last
    return [
        value
        for item in (node.items if isinstance(node, Listing) else [node])
        for value in both_signs(item)
    ]


def same_parts(want: Node, got: Node, check: Comparison) -> bool | None:
    wanted, given = parts_of(want), parts_of(got)
    check.evaluator.spend(len(wanted) * len(given))
    if (angles := same_angles(_values(wanted), _values(given), check)) is not None:
        return angles
    unknowns = [_unknowns(wanted), _unknowns(given)]
    if any(unknowns):
        return _with_unknowns(want, got, unknowns, check)
    for one, many in ((want, got), (got, want)):
        items = _tuple_items(one)
        if items and _is_joined(many, ",") and len(items) == len(children(many)):
            is_interval = isinstance(one, Bracketed) and (one.brackets, len(items)) == ("[]", 2)
            if not _tuple_items(children(many)[0]) and not is_interval:
                return check.in_order(*((items, given) if one is want else (wanted, items)))
    if len(wanted) == len(given) > 1 and wanted != given and asks_for_order(check.prompt):
        if _is_joined(want, ",") and len(children(want)) == len(wanted):
            return check.in_order(wanted, given)
    return _in_any_order(wanted, given, check)


def _is_joined(node: Node, joiner: str) -> bool:
    return isinstance(node, Listing) and node.joiner == joiner


def _tuple_items(node: Node) -> list[Node]:
    value = without_name(node)
    is_tuple = isinstance(value, Bracketed) and value.brackets in ("()", "[]", "⟨⟩")
    return list(children(value)) if is_tuple else []


def _values(items: list[Node]) -> list[Node]:
    return list(map(without_name, items))


def _unknowns(items: list[Node]) -> list[Node]:
    """The names in `x = 1, y = 2`, if there are several. `x_1` and `x_2` are roots of one."""
    names = [named.name for item in items if (named := split_name(item)) and named.name]
    if len(names) < len(items):
        return []
    distinct = list(dict.fromkeys(names))
    roots = all(
        isinstance(n, Symbol) and re.fullmatch(r"(?:x|lambda|z|t)_\d", n.name) for n in distinct
    )
    repeats_in_order = len(distinct) > 1 and names == distinct * (len(names) // len(distinct))
    return distinct if repeats_in_order and not roots else []


def _with_unknowns(
    want: Node, got: Node, unknowns: list[list[Node]], check: Comparison
) -> bool | None:
    """`x = 1, y = 2` is the tuple `(1, 2)`. Unnamed values follow the names' own order."""
    order = _order(want, got, unknowns[0] or unknowns[1])
    sides: list[list[Node]] = []
    for node, names in zip((want, got), unknowns, strict=True):
        values: list[Node] = _values(parts_of(node))
        if names and set(names) != set(order):
            return check.says(None, "its unknowns have other names than the reference's")
        if node is got and _is_joined(node, "or") and len(values) == len(names):
            return check.says(False, "it offers one unknown or the other")
        if names:
            groups = [
                dict(zip(names, values[at:], strict=False))
                for at in range(0, len(values), len(names))
            ]
            values = [Bracketed("()", tuple(group[name] for name in order)) for group in groups]
        elif any(isinstance(part, Relation) and not _tuple_items(part) for part in parts_of(node)):
            return _in_any_order(parts_of(want), parts_of(got), check)
        elif len(values) == len(order) and not _tuple_items(values[0]):
            if isinstance(node, Listing) and node.joiner != ",":
                return check.says(None, "its values are not matched to the unknowns")
            values = [Bracketed("()", tuple(values))]
        sides.append(values)
    result = _in_any_order(sides[0], sides[1], check)
    if result is False and not _tuple_items(parts_of(want)[0]) and not unknowns[0]:
        if _in_any_order(parts_of(want), _values(parts_of(got)), check):
            if all(isinstance(name, Words) for name in order):
                return True  # Words, unlike letters, have no order.
            return check.says(None, "its values match, but perhaps not in the reference's order")
    return result


def _order(want: Node, got: Node, names: list[Node]) -> list[Node]:
    for node in (want, got):
        named = split_name(node)
        if named and isinstance(named.name, Bracketed):
            return list(named.name.items)
    letters = sorted(name.name for name in names if isinstance(name, Symbol))
    runs = len(letters) == len(names) and "".join(letters) in "abcdefghijklmnopqrstuvwxyz ABCDEF"
    return [Symbol(letter) for letter in letters] if runs else names


def _in_any_order(wanted: list[Node], given: list[Node], check: Comparison) -> bool | None:
    if not _unknowns(wanted):
        wanted, given = _without_root_names(wanted), _without_root_names(given)
    unmatched = [item for item in given if item not in wanted]
    missing = [item for item in wanted if item not in given]
    known: dict[tuple[int, int], bool | None] = {}

    def match(a: Node, b: Node) -> bool | None:
        if (id(a), id(b)) not in known:
            known[id(a), id(b)] = check.same(a, b)
        return known[id(a), id(b)]

    found = (any_same(match(a, b) for b in unmatched + given) for a in missing)
    belong = (any_same(match(a, b) for a in missing + wanted) for b in unmatched)
    result = all_same(chain(found, belong))
    if result is False and len(wanted) != len(given):
        counts = f"it gives {len(given)} {'value' if len(given) == 1 else 'values'}"
        return check.says(False, f"{counts}, and the reference {len(wanted)}")
    if result and len(set(wanted)) < len(wanted):
        if any(wanted.count(a) != sum(bool(match(a, b)) for b in given) for a in wanted):
            return check.says(None, "it does not repeat values as the reference does")
    return result


def _without_root_names(items: list[Node]) -> list[Node]:
    return _values(items) if len(items) > 1 and not _unknowns(items) and _one_stem(items) else items


def _one_stem(items: list[Node]) -> bool:
    names = [named.name for item in items if (named := split_name(item))]
    return len({name.name.partition("_")[0] for name in names if isinstance(name, Symbol)}) == 1
