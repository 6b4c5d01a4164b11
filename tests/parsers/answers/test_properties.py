"""An expression equals its rewritings and differs from its perturbations. sympy writes them."""

from fractions import Fraction

import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fairturn.parsers import verify

x, y = sympy.symbols("x y", real=True)
ATOMS = st.sampled_from([x, y, sympy.pi, sympy.sqrt(2), sympy.sqrt(12)]) | st.builds(
    sympy.Rational, st.integers(-30, 30).filter(bool), st.integers(1, 9)
)
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds(lambda a, b: a + b, inner, inner),
        st.builds(lambda a, b: a * b, inner, inner),
        st.builds(lambda a, b: a / (b**2 + 1), inner, inner),
        st.builds(lambda a, n: a**n, inner, st.integers(2, 3)),
        st.builds(lambda f, a: f(a), st.sampled_from([sympy.sin, sympy.cos, sympy.Abs]), ATOMS),
    ),
    max_leaves=5,
)
REWRITES = st.sampled_from([sympy.expand, sympy.together, sympy.factor_terms, sympy.expand_trig])
NOTATIONS = st.sampled_from([sympy.latex, str])
WORDS = r"""
\boxed{ } { \frac \sqrt ^ _ ( ) [ ] \{ \} | , ; = < \le + - * / ! % $ \text{ \sum \int \log \pm \cup
\begin{pmatrix} \end{pmatrix} \\ & 0 1 25 .5 x y i e \pi \infty or and not cm A B : ° ²
<answer> </answer>
"""
PIECES = st.sampled_from([*WORDS.split(), " ", "\n", "The answer is "])
SOUP = st.lists(PIECES, max_size=14).map("".join)


def boxed(text):
    return rf"\boxed{{{text}}}"


@settings(max_examples=200)
@given(EXPRESSIONS, REWRITES, NOTATIONS)
def test_an_expression_equals_its_rewritings(expression, rewrite, write):
    verdict = verify(boxed(write(rewrite(expression))), sympy.latex(expression), kind="math")
    assert verdict.correct is True, verdict.reason


@settings(max_examples=200)
@given(
    EXPRESSIONS,
    REWRITES,
    NOTATIONS,
    st.sampled_from([1, x, sympy.Rational(1, 10**9), sympy.sin(y)]),
)
def test_an_expression_differs_from_its_perturbations(expression, rewrite, write, change):
    verdict = verify(
        boxed(write(rewrite(expression + change))), sympy.latex(expression), kind="math"
    )
    assert verdict.correct is False, verdict.reason


@given(
    st.fractions(max_denominator=10**6),
    st.integers(2, 99),
    st.fractions(max_denominator=99).filter(bool),
)
def test_fractions_are_exact(value, factor, change):
    unreduced = rf"\frac{{{value.numerator * factor}}}{{{value.denominator * factor}}}"
    assert verify(boxed(unreduced), str(value)).correct is True
    assert verify(boxed(unreduced), str(value + change / Fraction(10**30))).correct is False


@given(st.lists(st.integers(-99, 99), min_size=2, max_size=6, unique=True), st.randoms())
def test_order_matters_in_a_tuple_and_not_in_a_set(items, random):
    shuffled = random.sample(items, len(items))
    first, second = (", ".join(map(str, each)) for each in (items, shuffled))
    assert verify(boxed(rf"\{{{second}\}}"), rf"\{{{first}\}}").correct is True
    assert verify(boxed(f"({second})"), f"({first})").correct is (items == shuffled)


@given(
    st.integers(-9, 9),
    st.integers(1, 9),
    st.sampled_from("(["),
    st.sampled_from(")]"),
    st.booleans(),
    st.booleans(),
)
def test_an_interval_is_its_inequality(low, width, left, right, with_low, with_high):
    signs = {True: r"\le", False: "<"}
    inequality = f"{low} {signs[with_low]} x {signs[with_high]} {low + width}"
    same = (left == "[", right == "]") == (with_low, with_high)
    assert verify(boxed(inequality), f"{left}{low}, {low + width}{right}").correct is same


@settings(max_examples=500)
@given(SOUP | st.text(), SOUP | st.text(), st.sampled_from(["auto", "math", "choice", "text"]))
def test_nothing_raises_and_a_reference_matches_itself(completion, reference, kind):
    assume(any(character.isdigit() for character in reference))
    assert verify(completion, reference, kind=kind).correct in (True, False, None)
    assert verify(reference, reference, kind=kind).correct is True
