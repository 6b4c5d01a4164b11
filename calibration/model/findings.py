"""The `v2` layout: a rollout as text, with what the verifier finds in it.

Stored models were trained on these words and marks, so other ones need a new `inputs` name.
"""

import math
import re
from contextlib import suppress
from itertools import groupby

from ...parsers import Rollout
from ...parsers.answers.find.extract import NoAnswerError, extract
from ...parsers.answers.matching import Rules
from ...parsers.answers.reference import Reference, read_reference
from ...parsers.answers.text.contains import stems
from ...parsers.answers.text.f1 import has_formula
from ...parsers.answers.verify import DEFAULT_ROUNDING, verify_visible
from ...parsers.json_values import encodable
from .encoding import MARK, both_ends
from .texts import Texts, has_rivals, texts_of
from .word_matches import Match, best_matches, word_stems

_MOST_REFERENCES = 4
_MOST_MISSING = 6
_READ_AT_EACH_END = 2000
"""Characters. A reply long enough to name every possible answer must not be seen to match."""
_MARKED_AT_EACH_END = 50_000
_VERDICTS = {True: "exact", False: "different"}
_PLAIN_VERDICTS = {"exact": True, "contained": True, "different": False}
_NOT_IN_TEXT = ("none", "formula", "number")
"""Beside a reference that is not matched, a reply with the same word would look like a match."""
NOTE_WORDS = ("close", "different", "guesses", "lacks", "most", "repeated", "some", "|")
"""A reply can echo these too, so the bad examples use them."""
_LIKE_MARK = re.compile(f"[{MARK}\uff20\ufe6b]")
"""Some tokenizers turn the wide and the small form into the plain one."""
_FIGURES = re.compile(r"[\d\s.,:/%$£€–-]+")


def texts_in(
    inputs: str, rollout: Rollout, use_reference: bool, through: int | None = None
) -> Texts:
    """Only `v2` has findings, and only for an outcome with a reference."""
    if inputs != "v2" or not use_reference or through is not None:
        return texts_of(rollout, use_reference, through)
    if not (references := list(filter(None, map(read_reference, rollout.references)))):
        return texts_of(rollout, use_reference)
    question, _, response, _ = texts_of(rollout, use_reference=False)
    response = _LIKE_MARK.sub(" at ", response)  # The marks are ours alone.
    rules = Rules(question, "auto", False, DEFAULT_ROUNDING)
    verdict = verify_visible(rollout.final_text, references, rules, cut_off=rollout.truncated)
    said, is_set_apart = _answer_in(rollout.final_text)
    notes, shown, numbers = ["formula"], [one.text for one in references], {}
    missing: tuple[str, ...] = ()
    if words := [one.text for one in references if _is_words(one)]:
        matches = best_matches(words, said, question[-_READ_AT_EACH_END:])
        notes, shown = _notes(matches[0], said, rollout), [one.reference for one in matches]
        numbers, missing = _numbers(matches, said), matches[0].missing if matches[0].share else ()
        response = _marked(response, matches[0].found, said if is_set_apart else None)
    if verdict.correct is not None:
        notes[0] = _VERDICTS[verdict.correct]
    numbers |= dict.fromkeys(["any", *notes], 1.0)
    told = [note for note in notes if note not in _NOT_IN_TEXT]
    told += ["lacks", *missing[:_MOST_MISSING]] if missing else []
    reference = f"{' '.join(told)}: {' | '.join(shown[:_MOST_REFERENCES])}"
    return Texts(question, encodable(reference), response, tuple(numbers.items()))


def plain_verdict(texts: Texts) -> bool | None:
    """What the findings say, where they leave little doubt."""
    return _PLAIN_VERDICTS.get(texts.reference.partition(":")[0])


def _answer_in(text: str) -> tuple[str, bool]:
    """The working before a box or tags may hold the reference, and is not the answer."""
    with suppress(NoAnswerError):
        if ("oxed" in text or "<" in text) and (found := extract(text)).source in ("box", "tags"):
            return both_ends(found.text, _READ_AT_EACH_END), True
    return both_ends(text, _READ_AT_EACH_END), False


def _is_words(reference: Reference) -> bool:
    """Two formulas can share every word and still differ, as can a letter and an article."""
    text = reference.text
    return not reference.letters and bool(not has_formula(text) or _FIGURES.fullmatch(text))


def _notes(match: Match, said: str, rollout: Rollout) -> list[str]:
    notes = [match.level]
    if match.share and has_rivals(said, rollout):
        notes.append("guesses")
    known = {*match.words, *word_stems(rollout.question[-_READ_AT_EACH_END:])}
    lacks_number = any(word[0].isdigit() for word in match.missing)
    if lacks_number and any(word[0].isdigit() and word not in known for word in stems(said)):
        notes.append("number")
    return notes


def _numbers(matches: list[Match], said: str) -> dict[str, float]:
    """From 0 to about 1. None is the reply's length, which a policy could choose freely."""
    best = matches[0]
    figures = {word for word in best.words if word[0].isdigit()}
    names = set(stems(" ".join(word for word in best.reference.split() if word[0].isupper())))
    letters, unspaced = "".join(best.words), "".join(stems(said))
    triples = {letters[at : at + 3] for at in range(len(letters) - 2)}
    numbers = {
        "share": best.share,
        "mean share": sum(one.share for one in matches) / len(matches),
        "references": math.log(len(matches)) / 3,
        "words": min(len(best.words), 6) / 6,
        "missing": min(len(best.missing), 4) / 4,
        "letters found": min(sum(map(len, best.found)), 16) / 16,
        "triples found": sum(one in unspaced for one in triples) / max(len(triples), 1),
        "last word found": not best.found.isdisjoint(best.words[-1:]),
        "only near": not best.found.issubset(best.words),
        "figure found": not figures.isdisjoint(best.found),
        "figure missing": not figures.isdisjoint(best.missing),
        "name found": not names.isdisjoint(best.found),
        "name missing": not names.isdisjoint(best.missing),
        "lower case": best.reference.islower(),
    }
    # Each means something else where all the words match, some or none.
    where = "all" if best.share == 1 else "some" if best.share else "none"
    return {f"{where}, {name}": float(value) for name, value in numbers.items() if value}


def _marked(response: str, found: frozenset[str], answer: str | None) -> str:
    """With a mark on each side of the words that match, from the answer on if it is set apart."""
    if not found:
        return response
    response = both_ends(response, _MARKED_AT_EACH_END)
    start = max(response.rfind(answer), 0) if answer else 0
    runs = groupby(response[start:].split(), lambda word: not found.isdisjoint(word_stems(word)))
    parts = (f"{MARK} {' '.join(run)} {MARK}" if same else " ".join(run) for same, run in runs)
    return response[:start] + " ".join(parts)
