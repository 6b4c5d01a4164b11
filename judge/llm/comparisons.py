"""The form on which a judge ranks responses, and who beat whom on it."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from string import ascii_uppercase

from .formats.json_object import Form
from .formats.scale import Scale
from .rulings import Ruling

IDS = ascii_uppercase
_PLACES = "123456789"  # "10" would start as "1" does.


@cache
def ranking_form(count: int, explain: bool) -> Form:
    """A place for each id allows ties and, unlike a list of ids, cannot skip or repeat one."""
    if count == 2:
        fields = {"verdict": ("A", "B", "tie")}
        wording = '"verdict": "A" or "B" for the better response, or "tie"}'
    else:
        places = tuple(_PLACES[:count])
        fields = {f"place_{name}": places for name in IDS[:count]}
        wording = ", ".join(f'"{name}": place' for name in fields) + (
            f'}}. A place is from "1" (best) to "{places[-1]}". Equal responses share a place.'
        )
    if explain:
        return Form(
            {"reason": (), **fields}, '{"reason": what sets them apart, briefly, ' + wording
        )
    return Form(fields, "{" + wording)


def wins(ruling: Ruling, count: int, scale: Scale | None) -> Iterator[tuple[int, int, float]]:
    """Each two positions, and the first's share of the win. A tie is half."""
    if scale:
        yield 0, 1, scale.expected(ruling.odds("verdict"))
        return
    if count == 2:
        yield 0, 1, 0.5 + (ruling.chance("verdict", "A") - ruling.chance("verdict", "B")) / 2
        return
    odds = [ruling.odds(f"place_{name}").items() for name in IDS[:count]]
    for i, j in combinations(range(count), 2):
        lead = sum(p * q * ((a < b) - (a > b)) for a, p in odds[i] for b, q in odds[j])
        yield i, j, min(1.0, max(0.0, 0.5 + lead / 2))
