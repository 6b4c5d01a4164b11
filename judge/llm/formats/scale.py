"""The grades that a judge may give, and what each is worth."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

MOST_LABELS = 101
_NUMBER = re.compile(r"[-+]?(?:\d{1,15}(?:\.\d{0,20})?|\.\d{1,20})")


@dataclass(frozen=True)
class Scale:
    """Numbers from the worst to the best, or else named choices."""

    ends: tuple[float, float] | None = None
    choices: Mapping[str, float] | None = None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The choices, or the whole numbers. Empty if the numbers cannot be listed."""
        if self.ends is None:
            return tuple(self.choices or ())
        low, high = sorted(self.ends)
        if low % 1 or high % 1 or high - low >= MOST_LABELS:
            return ()
        return tuple(map(str, range(int(low), int(high) + 1)))

    def extreme(self, pick: Callable[..., str]) -> str:
        """The best grade with `max`, and the worst with `min`."""
        return pick(map(self.spelt, self.ends or self.labels), key=self.value)

    @property
    def wording(self) -> str:
        if self.ends is None:
            return " or ".join(f'"{label}"' for label in self.labels)
        worst, best = map(self.spelt, self.ends)
        return f'a whole number from "{worst}" (worst) to "{best}" (best)'

    def spelt(self, given: object) -> str:
        """A grade as this scale spells it, whatever its case or its zeros."""
        text = as_label(given).strip()
        if self.choices is not None and text in self.choices:
            return text
        if isinstance(given, bool) and text not in map(str.casefold, self.labels):
            text = str(given)
        if _NUMBER.fullmatch(text):
            text = f"{float(text):.15g}"
        return next((x for x in self.choices or () if x.casefold() == text.casefold()), text)

    def value(self, label: str) -> float | None:
        """From 0 to 1, or None if the grade is outside the scale."""
        if self.ends is None:
            return (self.choices or {}).get(label)
        if not _NUMBER.fullmatch(label):
            return None
        worst, best = self.ends
        share = (float(label) - worst) / (best - worst)
        return abs(share) if 0 <= share <= 1 else None

    def completed(self, odds: Mapping[str, float], written: str) -> Mapping[str, float]:
        """Logprobs show only the first digit of a number that was not written.

        Beside a written 85, a 7 is the start of 75 rather than a grade of 7.
        """
        others = [x for x, chance in odds.items() if chance and x[:1] != written[:1]]
        if self.ends is None or any(len(label) > 1 for label in others):
            return odds  # This model's tokens hold whole numbers.
        found = dict(odds)
        for digit in others:
            whole = [x for end in ("", "0", "5", "00") if (x := digit + end) in self.labels]
            nearest = min(whole, key=lambda label: abs(float(label) - float(written)))
            chance, found[digit] = found[digit], 0.0
            found[nearest] = found.get(nearest, 0.0) + chance
        return found

    def expected(self, odds: Mapping[str, float]) -> float:
        total = sum((self.value(label) or 0) * chance for label, chance in odds.items())
        return round(min(1.0, total), 12)  # GRPO would blow up a rounding error.


def as_label(given: object) -> str:
    """YAML reads a bare yes as true, and a bare 1 as a number."""
    return ("yes" if given else "no") if isinstance(given, bool) else str(given)
