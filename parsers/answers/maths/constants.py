"""Arbitrary constants, whose names and scale do not matter: `Ce^x` is `2Ae^x`."""

import re
from fractions import Fraction
from functools import lru_cache

from ..limits import TooLargeError
from .arithmetic import UndefinedError, Value, close, inexact, mp
from .comparison import Comparison
from .points import sample_points
from .tree import Node, variables

_GENERAL = (
    r"(?i)\\int|∫|integra|intégra|antideriv|primitiv|stammfunk|интеграл|первообразн|[积積]分"
    r"|原函数|적분"
    r"|general solution|differential eq|\bode\b|arbitrary constant|solu\w+ g[eé]n?[eé]?ral"
    r"|allgemeine lösung|общее решение|通解|一般解|일반해|الحل العام|व्यापक हल|微分方程"
    r"|[yx](?:'|′|\^\{?\\prime)"
    r"|\bd[yx]\}?[/{] ?d[xt]|\\d?dot"
)
_USUAL = r"[cCK]|[cCkK]_\d"
_POSSIBLE = r"(?:[A-DKa-dk]|alpha|beta|lambda|mu|phi|delta)(?:_\d)?"
_SHORT_WORDS = frozenset(
    "and can add but by be as at an all any are bar has had ask did do de da del la las das der "
    "die des dx dy dt ODE cos tan sec csc abs arc".split()
)
MOST_CONSTANTS = 4


def asks_for_family(prompt: str) -> bool:
    """Whether the question is of a sort whose answer has arbitrary constants."""
    return _read(prompt)[0]


@lru_cache(maxsize=256)
def _read(prompt: str) -> tuple[bool, frozenset[str]]:
    """Also the question's own letters, such as the `k` of `y' = ky`."""
    text = re.sub(r"(?:^|(?<=[.?] ))A (?=[a-z]{2})|(?<=[a-z] )a (?=[a-z]{3})", "", prompt[-2000:])
    runs = (run for run in re.findall(r"\\?[A-Za-z]+", text) if run not in _SHORT_WORDS)
    letters = (n for run in runs for n in ([run[1:]] if run[0] == "\\" else run * (len(run) < 4)))
    return bool(re.search(_GENERAL, text)), frozenset(letters)


def free_constants(names: set[str], prompt: str, usual: bool = False) -> list[str]:
    """Those that look like constants, and that the question does not give a meaning."""
    found = [name for name in names if re.fullmatch(_USUAL if usual else _POSSIBLE, name)]
    return sorted(name for name in found if name.partition("_")[0] not in _read(prompt)[1])


def same_linear_family(
    want: Node, ours: list[str], got: Node, theirs: list[str], check: Comparison
) -> bool | None:
    """Whether both give the same functions. None unless both are linear in their constants."""
    others = sorted((variables(want) - set(ours)) | (variables(got) - set(theirs)))
    points = [
        {name: Fraction(211 + 307 * at + 53 * rank * (at + 1) ** 2 % 401, 1009)
         for rank, name in enumerate(others)}
        for at in range(len(ours) + len(theirs) + 3)
    ]  # fmt: skip
    try:
        a, b = _terms(want, ours, points, check), _terms(got, theirs, points, check)
    except (UndefinedError, TooLargeError):
        check.evaluator.spend(0)  # Raises again if the work allowance is spent.
        return None
    if a is None or b is None or not others:
        return None
    gap = [x - y for x, y in zip(a[0], b[0], strict=True)]
    noise = 1e-30 * max(abs(x) for row in (*a, *b) for x in row)
    spans = (a[1:], b[1:], [*a[1:], *b[1:], gap])
    if len({_rank(rows, noise) for rows in spans}) > 1:
        return False
    # These points are all positive and small, where `|x|` cannot be told from `x`.
    return True if len(sample_points(want, got)) <= 4 else None


def _terms(
    node: Node, constants: list[str], points: list[dict[str, Fraction]], check: Comparison
) -> list[list[Value]] | None:
    """The values with every constant at 0, and then of what each constant multiplies."""

    def values(chosen: dict[str, Fraction]) -> list[Value]:
        given = dict.fromkeys(constants, Fraction(0)) | chosen
        return [inexact(check.evaluator.value(node, point | given)) for point in points]

    fixed = values({})
    terms = [
        [x - y for x, y in zip(values({name: Fraction(1)}), fixed, strict=True)]
        for name in constants
    ]
    trial = {name: Fraction(-7 + 11 * at, 3) for at, name in enumerate(constants)}
    for at, value in enumerate(values(trial)):
        parts = (inexact(c) * term[at] for c, term in zip(trial.values(), terms, strict=True))
        if not close(value, fixed[at] + sum(parts), 1e-30):
            return None
    return [fixed, *terms]


def _rank(rows: list[list[Value]], noise: Value) -> int:
    basis: list[list[Value]] = []
    for row in rows:
        for unit in basis:
            share = mp().fdot(row, unit, conjugate=True)
            row = [x - share * y for x, y in zip(row, unit, strict=True)]
        if (length := mp().norm(row)) > noise:
            basis.append([x / length for x in row])
    return len(basis)
