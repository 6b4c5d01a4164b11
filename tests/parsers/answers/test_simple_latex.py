"""Simple LaTeX is read without pylatexenc's walker, and must mean the same as with it."""

import random

from fairturn.parsers import verify

TERMS = [
    r"\frac12", r"\frac{3}{4}", r"\sqrt3", r"\sqrt{8}", r"\frac{\sqrt2}{2}", r"2\pi x", r"\sin x",
    r"x^{2}", r"3 \cdot 4", r"\frac35 x",
]  # fmt: skip
FRAMES = [
    r"%s \text{ apples}",
    r"%s \text{ or } 7",
    r"\begin{pmatrix} %s \\ \frac14 \end{pmatrix}",
    r"\begin{bmatrix} 1 & %s \\ 0 & 2 \end{bmatrix}",
]


def test_simple_latex_has_the_value_that_the_walker_finds():
    rng = random.Random(0)
    for _ in range(60):
        frame, (first, second) = rng.choice(FRAMES), rng.sample(TERMS, 2)
        # A font command is left to the walker.
        reference = frame % rf"\boldsymbol{{{second}}} + {first}"
        right, wrong = (frame % f"{first} {sign} {second}" for sign in "+-")
        assert verify(rf"\boxed{{{right}}}", reference).correct, (right, reference)
        assert not verify(rf"\boxed{{{wrong}}}", reference).correct, (wrong, reference)
