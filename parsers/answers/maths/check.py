"""Steps 3 to 5 for one answer and one reference: parse, evaluate, and ask sympy."""

import re
from contextlib import suppress
from functools import lru_cache

from .. import limits
from ..languages.phrases import in_english
from ..languages.table import ENGLISH
from ..limits import TooLargeError, UnreadableError
from ..verdict import Finding
from . import arithmetic
from .approximations import exact_of
from .arithmetic import UndefinedError
from .clock import is_time, same_time
from .compare import same
from .comparison import Comparison, any_same
from .evaluate import Evaluator, NeedsAlgebraError
from .lists import parts_of
from .names import without_name
from .notation import normalise
from .parameters import with_same_parameter
from .read import Reading, read
from .regions import looks_like_region
from .remarks import split_remark
from .restated import unfinished
from .tree import Bracketed, Call, Listing, Node, Number, Quantity, Words, variables, walk
from .working import conclusion, is_asked

_MAY_BE_WORKING = re.compile(r"=|\\text|arrow|implies|\\iff|\\therefore|[⇒⟹⇔⟺∴]")
_WORDS_BEFORE_EQUATION = re.compile(r"[-\d.]+ ?\\text\{[^{}]*\} ?[a-zA-Z] ?=")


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
    want = read_reference(reference)
    if isinstance(want, str):
        try:
            read(answer)
        except TooLargeError as error:
            return None, "parse", str(error)
        return None, "parse", f"the reference cannot be read: {want}"

    def compare(text: str) -> Finding:
        return _compare(want, text, Comparison(prompt, rounding, same, tolerance))

    answer = in_english(answer, prompt)
    if len(answer) > limits.WORKING or not _MAY_BE_WORKING.search(answer):
        return compare(answer)
    several = len(parts_of(want.tree)) > 1 or looks_like_region(want.tree)
    several = several or isinstance(without_name(want.tree), Bracketed)
    try:
        whole = compare(answer)
    except UnreadableError:
        whole = None
    if whole and (
        whole[0] or (len(answer) <= limits.LENGTH and (several or split_remark(answer)[1]))
    ):
        return whole
    if (last := conclusion(answer, prompt, several)) and last != answer:
        with suppress(UnreadableError):
            return _concluded(compare(last), whole, reference, answer)
    if whole is None and answer.count("\\text") + answer.count("=") * ("\\" in answer) < 3:
        raise UnreadableError("it is prose")
    is_system = "\\begin{al" in answer and answer.count("=") > 1
    if whole is None or (is_system and _may_hold(answer, reference)):
        return None, "parse", "its working has no clear conclusion"
    return whole


def _concluded(finding: Finding, whole: Finding | None, reference: str, answer: str) -> Finding:
    """The choice of conclusion is a guess, so it is no proof while another step may be right."""
    if finding[0]:
        return True, finding[1], finding[2] or "its working ends on it"
    if whole and len(answer) <= limits.LENGTH:
        return whole
    if finding[0] is False and _may_hold(answer, reference):
        return None, finding[1], "its working ends on another value, but may hold this one"
    return finding


def _may_hold(answer: str, reference: str) -> bool:
    return set(re.findall(r"\d+", answer)).issuperset(re.findall(r"\d+", reference))


def _compare(want: Reading, answer: str, check: Comparison) -> Finding:
    try:
        got = read(answer)
    except TooLargeError as error:
        return False, "parse", str(error)
    is_joined = not got.remark and "=" in answer and _WORDS_BEFORE_EQUATION.match(answer)
    if is_joined and not isinstance(got.tree, Listing):
        return None, "parse", "unknown words join a value to an equation"
    try:
        with arithmetic.lock:
            want, got = _as_one_value(want, check), _as_one_value(got, check)
            result = any_same(same(a, b, check) for a, b in _pairs(want, got, check.prompt))
            if result and got.restated and not same(want.tree, got.restated, check):
                result = check.says(None, "its inequality and its interval differ")
    except TooLargeError as error:
        return False, check.step, str(error)
    except (UnreadableError, UndefinedError, NeedsAlgebraError) as error:
        return None, check.step, str(error) or "its value cannot be worked out"
    if result and want.tree != got.tree and (why := unfinished(want.tree, got.tree, check.prompt)):
        return False, check.step, why
    if result and not got.remark and "\\text" in answer and re.search(ENGLISH.rejected, answer):
        return None, check.step, "it may reject its own value"
    if result is None and is_words(got.tree) and not is_words(want.tree):
        raise UnreadableError("it is words, not mathematics")
    if result is not None and (why := _why_unsure(want, got, result, check.prompt)):
        return None, check.step, why
    return result, check.step, check.notes.get(result, "")


def _as_one_value(reading: Reading, check: Comparison) -> Reading:
    if not isinstance(reading.tree, Listing):
        return reading
    is_marked = bool(reading.remark and reading.remark.kind == "approximation")
    exact = exact_of(reading.as_quantity or reading.tree, is_marked, check)
    return Reading(exact, reading.parameters) if exact else reading


def _why_unsure(want: Reading, got: Reading, result: bool, prompt: str) -> str | None:
    """Why what was set aside in reading the two may overturn their comparison."""
    if not result and (want.has_pieces or got.has_pieces):
        return "the same thing may be given under other conditions"
    if not (want.remark or got.remark):
        return None
    ours, theirs = (
        "".join(normalise(r.text).split()) if r and r.kind == "condition" else ""
        for r in (want.remark, got.remark)
    )
    if result and ours and re.sub(r"q(?:slant)?", "", ours) != re.sub(r"q(?:slant)?", "", theirs):
        if theirs or (variables(want.tree) and re.search(r"[<>≤≥]|\\[gl]e", ours)):
            return "it does not state the reference's condition"
    names = re.findall(r"(?<![a-zA-Z\\])([a-zA-Z])=", theirs)
    if not ours and any(is_asked(name, prompt) for name in names):
        return "its remark gives a value to what is asked for"
    if result and not ours and variables(without_name(got.tree)) & {*names}:
        return "it is given for one case alone"
    if not result and names and len(parts_of(want.tree)) > 1:
        return "its remark may hold the other values"
    return None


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
    if _are_variables(reading, prompt) or (variables(other.tree) and not other.as_quantity):
        return reading.tree
    is_unit = reading.unit_letters[0] == " " or letters in ("kg", "mm", "ml", "mL", "ft")
    return reading.as_quantity if is_unit else reading.tree


def _are_variables(reading: Reading, prompt: str) -> bool:
    """Whether the question uses the closing letters as variables, as the `m g` of `2 m g`."""
    letters = reading.unit_letters.strip()
    if reading.unit_letters[0] == " " and " " not in letters:
        value = reading.as_quantity.value if isinstance(reading.as_quantity, Quantity) else None
        if (
            isinstance(value, Number)
            and value.last_place
            and abs(value.value) > 10 * value.last_place
        ):
            return False  # A measured value, such as 0.354, is seldom a coefficient.
    maths = re.sub(r"\\(?:mathrm|text) ?\{[^{}]*\}", " ", prompt)
    firsts = [part.strip()[:1] for part in letters.split("/")]
    return all(re.search(rf"[$(=+^{{,-] ?{re.escape(first)}\b", maths) for first in firsts)
