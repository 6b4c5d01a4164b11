"""Who meets whom in a ranking, and in what order."""

from itertools import combinations

Heat = tuple[int, ...]
"""The entrants of one request, in the order shown."""


def heats(entrants: int, at_once: int) -> list[Heat]:
    """Everyone meets everyone: all together if they fit, else half a heat against each other half.

    Separate heats would be cheaper, but would reward the luck of the draw.
    """
    everyone = tuple(range(entrants))
    if entrants <= at_once:
        return [everyone] if entrants > 1 else []
    half = at_once // 2
    blocks = [everyone[start : start + half] for start in range(0, entrants, half)]
    return [first + second for first, second in combinations(blocks, 2)]


def orders(heat: Heat, count: int) -> list[Heat]:
    """Rotations, each with its reverse: of any two entrants, each comes first equally often."""
    found: list[Heat] = []
    for turn in range(count // 2):
        start = turn * len(heat) // (count // 2)
        rotated = heat[start:] + heat[:start]
        if rotated not in found:
            found += [rotated, rotated[::-1]]
    return found
