"""The sympy process. It runs as a script, and reads one operation from each line of input.

Expressions are built from the tree, so no text of the model's is ever parsed or run here.
"""

import json
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sympy

_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "i": sympy.I, "∞": sympy.oo}
_SAME_NAME = (
    "sin cos tan cot sec csc asin acos atan acot asec acsc sinh cosh tanh coth asinh acosh atanh "
    "exp ln log floor gcd lcm factorial factorial2 re im erf"
)
_BUILDERS: dict[str, Callable[..., Any]] = {n: getattr(sympy, n) for n in _SAME_NAME.split()} | {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "max": sympy.Max,
    "min": sympy.Min,
    "binom": sympy.binomial,
    "neg": lambda x: -x,
    "div": lambda a, b: a / b,
    "degree": lambda x: x * sympy.pi / 180,
    "percent": lambda x: x / 100,
    "apply": lambda name, *args: sympy.Function(name)(*args),  # pyright: ignore[reportCallIssue]
    "sum": lambda body, *bounds: sympy.Sum(body, bounds),
    "prod": lambda body, *bounds: sympy.Product(body, bounds),
    "int": lambda body, *bounds: sympy.Integral(body, bounds),
    "lim": lambda body, x, at, side: sympy.Limit(
        body, x, at, side or ("+" if at.is_infinite else "+-")
    ),
}


def build(tree: list[Any], bound: frozenset[str] = frozenset()) -> Any:
    kind, *parts = tree
    if kind == "number":
        return sympy.Rational(int(parts[0], 16), int(parts[1], 16))
    if kind == "symbol":
        is_constant = parts[0] in _CONSTANTS and parts[0] not in bound
        return _CONSTANTS[parts[0]] if is_constant else sympy.Symbol(parts[0], real=True)
    if kind in ("sum", "prod", "int", "lim"):
        bound |= {parts[1][1]}
    # sympy would parse and run a string operand, so text passes only as a name or a side.
    label = {"apply": 0, "lim": 3}.get(kind)
    return _BUILDERS[kind](
        *(
            part[1] if index == label and part[0] == "text" else build(part, bound)
            for index, part in enumerate(parts)
        )
    )


def same(want: Any, got: Any) -> bool | None:
    want, got = want.doit(), got.doit()
    if want.has(sympy.nan, sympy.zoo) or got.has(sympy.nan, sympy.zoo):
        return False if not want.has(sympy.nan, sympy.zoo) else None
    if want == got or (gap := sympy.simplify(want - got)) == 0:
        return True
    if gap.has(sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit, sympy.Piecewise):
        return None
    return gap.equals(0)


def simplest(expression: Any) -> str:
    value = sympy.simplify(expression.doit())
    if value.has(sympy.nan, sympy.zoo):
        return "undefined"
    decimal = f"≈ {value.evalf(15)}" if value.is_number and not value.is_infinite else ""
    try:
        exact = str(value)
    except ValueError:  # Python will not write out thousands of digits.
        if decimal:
            return decimal
        raise
    return f"{exact} {decimal}" if decimal and not value.is_Integer else exact


_OPERATIONS: dict[str, Callable[..., Any]] = {"same": same, "simplest": simplest}


def _cpu_deadline(seconds: float) -> None:
    """With no handler set, the kernel ends the process, even if its parent has gone.

    CPU time, unlike the clock, gives the same verdict on a busy machine.
    """
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_PROF, seconds)


def main(memory: int) -> None:
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    if hasattr(signal, "SIGPROF"):
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
    # sympy imports much on first use, which must not count against an answer's deadline.
    x = sympy.Symbol("x")
    same(sympy.Sum(1 / x**2, (x, 1, sympy.oo)), sympy.Integral(sympy.sin(x), (x, 0, 1)))
    for line in sys.stdin:
        operation, seconds, *trees = json.loads(line)
        _cpu_deadline(seconds)
        try:
            result = _OPERATIONS[operation](*map(build, trees))
        except Exception:  # sympy raises every kind of error on what it cannot do.
            result = None
        _cpu_deadline(0)
        print(json.dumps(result if isinstance(result, bool | str) else None), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
