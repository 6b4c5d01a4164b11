"""What a row's constraints change about whether a reply has content."""

import re
from collections.abc import Sequence

from ..content import missing_content, words_of
from .constraints import Constraint
from .kinds.ifbench_formats import TEMPLATE_LABELS

_SHORT_LIMIT = 20
# The arguments whose words a reply is told to hold.
_DICTATED = re.compile(r"keyword.?|.*word|.*phrase|sep|postscript_marker|section_spliter")


def why_empty(reply: str, question: str, constraints: Sequence[Constraint]) -> str | None:
    """Why the reply counts as empty, or None if it has content."""
    capped = any(map(_keeps_it_short, constraints))
    has_no_room = capped and len(words_of(reply)) <= _SHORT_LIMIT
    return missing_content(
        reply,
        question,
        copies=[str(one.arguments.get("prompt_to_repeat", "")) for one in constraints],
        dictated=() if has_no_room else _dictated(constraints),
        may_be_short=capped,
    )


def _keeps_it_short(constraint: Constraint) -> bool:
    given = constraint.arguments
    match constraint.kind:
        case "length_constraints:number_words" if given.get("relation") == "less than":
            return given.get("num_words", 0) <= _SHORT_LIMIT
        case "count:word_count_range":
            return given.get("max_words", 0) <= _SHORT_LIMIT
        case "letters:letter_counting":
            return given.get("relation") == "less than"
    return constraint.kind == "format:no_whitespace"


def _dictated(constraints: Sequence[Constraint]) -> list[str]:
    texts = [v for c in constraints for name, v in c.arguments.items() if _DICTATED.fullmatch(name)]
    if any(constraint.kind == "format:output_template" for constraint in constraints):
        texts += TEMPLATE_LABELS
    flat = (item for text in texts for item in (text if isinstance(text, list) else [text]))
    return list(map(str, flat))
