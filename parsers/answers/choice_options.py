"""The lettered options of a multiple-choice question."""

import re
from functools import lru_cache

from .patterns import lazy

_LABEL = lazy(
    r"(?<![^\s*\"'$])(?:\\text\w*\{ ?)?(?:Choice[_ ])?(?:[(\[（]([A-Za-z])[)\]）]|([A-Z])[.:)．、]"
    r"|([a-z])\))"
)
_LONGEST = 20_000


@lru_cache(maxsize=256)
def read_options(prompt: str) -> dict[str, str]:
    """The last run of labels A, B, ... with their texts. Do not change the result: it is cached."""
    prompt = prompt[-_LONGEST:]
    best: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for label in _LABEL.finditer(prompt):
        letter = label[label.lastindex or 0].upper()
        # Within an option that has a line to itself, "vitamin A." starts nothing.
        if run and _opens_line(prompt, run[-1]) and len(run) > 1 and not _opens_line(prompt, label):
            continue
        if letter == chr(ord("A") + len(run)):
            run.append(label)
        elif letter == "A" and (
            not run or _opens_line(prompt, label) >= _opens_line(prompt, run[0])
        ):
            run = [label]
        if len(run) > 1:
            best = run
    ends = [label.start() for label in best[1:]] + [len(prompt)]
    return {
        chr(ord("A") + at): prompt[label.end() : end].strip(" \n*}").partition("\n")[0].strip(" ,;")
        for at, (label, end) in enumerate(zip(best, ends, strict=False))
    }


def _opens_line(prompt: str, label: re.Match[str]) -> bool:
    return prompt[max(0, label.start() - 4) : label.start()].rstrip(" *-")[-1:] in ("", "\n")
