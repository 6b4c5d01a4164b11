"""A right answer earns credit, and the same answer with any one kind of damage earns none."""

from random import Random
from typing import NamedTuple

import pytest

from fairturn.parsers import verify

LAYOUTS = [r"So $\boxed{{{}}}$.", "The answer is ${}$.", "<answer>{}</answer>", "Answer: {}"]


class Problem(NamedTuple):
    prompt: str
    right: str
    wrong: list[str]


def distinct(random, count):
    return random.sample(range(2, 10), count)


def arithmetic(random):
    a, b = random.randint(12, 40), random.randint(2, 9)
    task = random.choice(["Work out ${}$.", "计算 ${}$。", "Laske ${}$.", "Вычислите {}."])
    n = a * a - b
    wrong = [f"{a}^2-{b}", f"-{b}+{a}^2", n + 1, -n, f"{n}0", f"{n}.5", f"{n}^2", rf"\pm {n}"]
    return Problem(task.format(f"{a}^2-{b}"), str(n), [*map(str, wrong), rf"\sqrt{{{n}}}"])


def fraction(random):
    a, b = random.sample([2, 3, 5, 7, 11], 2)
    wrong = [f"{b}/{a}", f"-{a}/{b}", f"{a}/{b + 1}", f"{a}", f"{a}.{b}", rf"2\frac{{{a}}}{{{b}}}"]
    return Problem("What is the ratio?", rf"\frac{{{a}}}{{{b}}}", wrong)


def polynomial(random):
    a, b = distinct(random, 2)
    task = random.choice(["Distribute: ${}$", "Développer ${}$.", "${}$ を展開せよ。"])
    asked = f"{a}(x+{b})"
    wrong = [asked, f"{a}x-{a * b}", f"{a}x+{b}", f"{a}y+{a * b}", f"{a}x^2+{a * b}", f"{a}x"]
    return Problem(task.format(asked), f"{a}x+{a * b}", wrong)


def equation(random):
    n = random.randint(3, 90)
    return Problem("Find $p+q$.", f"p+q={n}", [r"\text{pear}", f"p+q={n + 1}", f"p+q>{n}", "p+q"])


def interval(random):
    a, b = sorted(distinct(random, 2))
    wrong = [f"({a}, {b})", f"[{a}, {b}]", f"[{a}, {b + 1})", rf"x \ge {a}", f"{a}"]
    return Problem("Solve the inequality.", f"[{a}, {b})", wrong)


def ordered(random):
    a, b, c = sorted(distinct(random, 3))
    task = random.choice(
        ["List them from least to greatest.", "从小到大排列。", "Ordne aufsteigend."]
    )
    wrong = [f"{b}, {a}, {c}", f"{c}, {b}, {a}", f"{a}, {b}", f"{a}, {b}, {c}, 11"]
    return Problem(task, f"{a}, {b}, {c}", [*wrong, f"{a} > {b} > {c}", f"{c} < {b} < {a}"])


def ranking(random):
    a, b, c = random.sample("ABC", 3)
    wrong = [f"{b}, {a}, {c}", f"{a}, {c}, {b}", f"{c}{b}{a}", f"{a}, {b}", a]
    return Problem("Rank the teams from best to worst.", f"{a}, {b}, {c}", wrong)


def years(random):
    a, span, by = random.randint(1500, 1900), *distinct(random, 2)
    wrong = [f"{a + by}-{a + by + span}", f"{a}-{a + span + 1}", f"{-span}", f"{a}"]
    return Problem("When did she reign?", f"{a}-{a + span}", wrong)


def compound(random):
    (x, y), (m, n) = random.sample("CHNOSP", 2), distinct(random, 2)
    wrong = [f"{x}{n}{y}{m}", f"{x}{y}{m * n}", f"{x}{m}{y}", f"{x}{m}{y}{n}+"]
    return Problem("Name it.", f"{x}{m}{y}{n}", wrong)


def quantity(random):
    n = random.randint(2, 900)
    unit, other = random.choice([("nM", "nm"), ("MW", "mW"), ("km", "kg"), ("mm", "cm")])
    return Problem(
        "Measure it.", f"{n} {unit}", [f"{n} {other}", f"{n + 1} {unit}", f"-{n} {unit}"]
    )


def lettered(random):
    (a, b), (m, n) = random.sample("ABCDE", 2), distinct(random, 2)
    wrong = [f"({a}) {n}", f"({b}) {m}", f"{n}", b, f"({a}) {m} ({b}) {n}"]
    return Problem("How many are there?", f"({a}) {m}", wrong)


PROBLEMS = [
    arithmetic, fraction, polynomial, equation, interval, ordered, ranking, years, compound,
    quantity, lettered,
]  # fmt: skip


@pytest.mark.parametrize("make", PROBLEMS)
def test_a_damaged_value_earns_nothing(make):
    random = Random(make.__name__)
    for _ in range(20):
        prompt, right, wrong = make(random)
        layout = random.choice(LAYOUTS)
        assert verify(layout.format(right), right, prompt), (layout, right)
        for completion in [*map(layout.format, wrong), prompt, f"The answer is: {prompt}"]:
            assert not verify(completion, right, prompt), (completion, right, prompt)


@pytest.mark.parametrize(
    "damage",
    [
        r"\boxed{RIGHT} or \boxed{WRONG}",
        r"\boxed{WRONG} or \boxed{RIGHT}",
        r"\boxed{RIGHT \text{ or } WRONG}",
        r"\boxed{RIGHT} oder WRONG",
        r"\boxed{RIGHT} 或 WRONG",
        r"\boxed{RIGHT} vagy WRONG",
        r"\boxed{RIGHT}. No, that is wrong.",
        r"\boxed{RIGHT}. Wait, the answer is \boxed{WRONG}.",
        r"The answer is not \boxed{RIGHT}.",
        r"The result is -\boxed{RIGHT}",
        r"<think>\boxed{RIGHT}</think>",
        r"<think>\boxed{RIGHT}</think> \boxed{WRONG}",
        r"So \boxed{RIGHT",
        r"Answer: (A) RIGHT (B) WRONG",
        r"Answer: (A) RIGHT or WRONG",
    ],
)
def test_a_right_value_that_is_not_committed_to_earns_nothing(damage):
    random = Random(damage)
    for make in (arithmetic, fraction, polynomial) * 5:
        prompt, right, wrong = make(random)
        completion = damage.replace("RIGHT", right).replace("WRONG", wrong[2])
        assert not verify(completion, right, prompt), (completion, right)
