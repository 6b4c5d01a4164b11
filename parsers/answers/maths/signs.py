"""Writes out the values that `±` stands for."""

from collections.abc import Iterator
from itertools import product, repeat

from .tree import Bracketed, Call, Node, children, negative, walk, with_children

_MOST_FREE_SIGNS = 4


def both_signs(node: Node) -> list[Node]:
    """Signs go together, except in a tuple such as `(±1, ±2)` that has no `∓` to pair them."""
    signs = [
        part.name for part in walk(node) if isinstance(part, Call) and part.name in ("pm", "mp")
    ]
    if not signs:
        return [node]
    if isinstance(node, Bracketed) and "mp" not in signs and len(signs) <= _MOST_FREE_SIGNS:
        return [_choose(node, iter(upper)) for upper in product((True, False), repeat=len(signs))]
    return [_choose(node, repeat(upper)) for upper in (True, False)]


def _choose(node: Node, upper: Iterator[bool]) -> Node:
    parts = tuple(_choose(part, upper) for part in children(node))
    if isinstance(node, Call) and node.name in ("pm", "mp"):
        return parts[0] if next(upper) == (node.name == "pm") else negative(parts[0])
    return with_children(node, parts)
