"""Steps 3 to 5 for one answer and one reference: parse, evaluate, and ask sympy."""

import re
from functools import lru_cache

from ..limits import TooLargeError, UnreadableError
from ..verdict import Finding
from . import arithmetic
from .arithmetic import UndefinedError
from .clock import is_time, same_time
from .compare import same
from .comparison import Comparison, any_same
from .evaluate import Evaluator, NeedsAlgebraError
from .lists import parts_of
from .parameters import with_same_parameter
from .read import Reading, read
from .restated import unfinished
from .tree import Call, Listing, Node, Quantity, Words, variables, walk


@lru_cache(maxsize=4096)  # A group shares its reference.
def read_reference(text: str) -> Reading | str:
    """Its reading, or why it has none."""
    try:
        return read(text)
    except (UnreadableError, TooLargeError) as error:
        return str(error)


def reference_fault(text: str) -> str | None:
    """Why a reference cannot be read or has no value."""
    reading = read_reference(text)
    if isinstance(reading, str):
        return None if is_time(text) else reading
    try:
        with arithmetic.lock:
            for part in parts_of(reading.tree):
                if isinstance(part, Call) and not variables(part):
                    Evaluator().value(part, {})
    except (UndefinedError, TooLargeError, UnreadableError) as error:
        return str(error) or "it has no value"
    except NeedsAlgebraError:
        pass
    return None


def count_parts(reference: str) -> int:
    reading = read_reference(reference)
    return 1 if isinstance(reading, str) else len(parts_of(reading.tree))


def is_maths(text: str) -> bool:
    """Whether a reference reads as mathematics, and not as words alone."""
    reading = read_reference(text)
    return is_time(text) if isinstance(reading, str) else not is_words(reading.tree)


def is_words(tree: Node) -> bool:
    return any(isinstance(part, Words) for part in parts_of(tree))


def check_maths(
    reference: str, answer: str, prompt: str, rounding: int | None, tolerance: float | None = None
) -> Finding:
    """Raises `UnreadableError` if the answer is not mathematics."""
    if (same_clock := same_time(reference, answer, prompt)) is not None:
        return same_clock, "parse", ""
    lacks_colon = ":" in reference and ":" not in answer
    if lacks_colon and is_time(reference) and re.search(r"\btime\b|clock", prompt):
        raise UnreadableError("it is not a time of day")
    check = Comparison(prompt, rounding, same, tolerance)
    want = read_reference(reference)
    try:
        got = read(answer)
    except TooLargeError as error:
        return None if isinstance(want, str) else False, "parse", str(error)
    if isinstance(want, str):
        return None, "parse", f"the reference cannot be read: {want}"
    try:
        with arithmetic.lock:
            result = any_same(same(a, b, check) for a, b in _pairs(want, got, prompt))
    except TooLargeError as error:
        return False, check.step, str(error)
    except (UnreadableError, UndefinedError, NeedsAlgebraError) as error:
        return None, check.step, str(error) or "its value cannot be worked out"
    if result and want.tree != got.tree and (why := unfinished(want.tree, got.tree, prompt)):
        return False, check.step, why
    if result is None and is_words(got.tree) and not is_words(want.tree):
        raise UnreadableError("it is words, not mathematics")
    return result, check.step, check.notes.get(result, "")


def _pairs(want: Reading, got: Reading, prompt: str) -> list[tuple[Node, Node]]:
    """Where text can be read in two ways, the other side's shape says which is meant."""
    wanted, given = _resolved(want, got, prompt), _resolved(got, want, prompt)
    given = with_same_parameter(wanted, given, want.parameters | got.parameters, prompt)
    pairs = [(wanted, given)]
    if want.as_list and isinstance(given, Listing):
        pairs.append((want.as_list, given))
    if got.as_list and isinstance(wanted, Listing):
        pairs.append((wanted, got.as_list))
    if want.as_quantity and got.as_quantity and wanted is want.as_quantity:
        pairs.append((want.tree, got.tree))
    return pairs


def _resolved(reading: Reading, other: Reading, prompt: str) -> Node:
    if reading.as_quantity is None:
        return reading.tree
    if any(isinstance(part, Quantity) for part in walk(other.tree)):
        return reading.as_quantity
    letters = reading.unit_letters.strip()
    is_variable = re.search(rf"(?:[$(=+^{{,-]|\\\() ?{re.escape(letters[0])}\b", prompt)
    if is_variable or (variables(other.tree) and not other.as_quantity):
        return reading.tree
    is_unit = reading.unit_letters[0] == " " or letters in ("kg", "mm", "ml", "mL", "ft")
    return reading.as_quantity if is_unit else reading.tree
