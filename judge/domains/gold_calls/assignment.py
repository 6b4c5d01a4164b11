"""The best way to pair each of some things with one of some others."""

import math
from collections.abc import Sequence


def best_pairs(weights: Sequence[Sequence[float]]) -> dict[int, int]:
    """A column for each row, with the greatest total. There are no more rows than columns.

    This is the Hungarian method. Taking each row's best in turn can use up another's only match.
    """
    width = len(weights[0]) if weights else 0
    row_price, column_price = [0.0] * len(weights), [0.0] * (width + 1)
    owner: dict[int, int] = {}
    for row in range(len(weights)):
        column = width  # A spare column, from which the search for a free one starts.
        owner[column] = row
        slack, came_from, reached = [math.inf] * width, [width] * width, set()
        while column in owner:
            reached.add(column)
            at, others = owner[column], [c for c in range(width) if c not in reached]
            for other in others:
                cost = -weights[at][other] - row_price[at] - column_price[other]
                if cost < slack[other]:
                    slack[other], came_from[other] = cost, column
            column = min(others, key=slack.__getitem__)
            step = slack[column]
            for other in reached:
                row_price[owner[other]] += step
                column_price[other] -= step
            for other in others:
                slack[other] -= step
        while column != width:
            owner[column], column = owner[came_from[column]], came_from[column]
    return {row: column for column, row in owner.items() if column != width}
