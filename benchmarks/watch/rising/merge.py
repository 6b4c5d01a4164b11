"""Gather rising phrases into clusters, and choose the phrase that stands for each."""

from dataclasses import dataclass, field

import numpy as np

from .describe import Payment, sharpness, take_off
from .phrases import SINGLE, kind
from .questions import Questions
from .run import Run
from .search import Candidate, Search
from .wording import spread, wording

MAX_CLUSTERS = 30
MAX_SIMILAR = 12
_TOGETHER = 0.7  # The correlation, over rollouts, at which two phrases are one finding.
_NEARLY_AS_SHARP = 0.97
_MAX_MEMBERS = 400
_MAX_WORDINGS = 30
_USES = 32


@dataclass
class Cluster:
    members: list[Candidate]  # They occur together, and the first is the strongest.
    wordings: list[str]
    variants: list[Candidate] = field(default_factory=list)  # They run into its words.


@dataclass(frozen=True)
class Merged:
    phrase: str
    similar: tuple[str, ...]
    texts: np.ndarray
    surprise: float


def merge(run: Run, search: Search) -> list[Merged]:
    if not search.candidates:
        return []
    questions = Questions(run, search)
    found: list[Cluster] = []
    for candidate in search.candidates:
        if home := next((each for each in found if _occurs_with(run, candidate, each)), None):
            if len(home.members) < _MAX_MEMBERS:
                home.members.append(candidate)
                _add_wording(run, candidate, home.wordings)
            continue
        shares = run.shares(candidate.texts)
        if not _has_room(candidate, found) or questions.surprise(shares) < search.threshold:
            continue
        if questions.explain(shares) and not Payment(run, candidate.texts).is_clear:
            continue
        if home := _overlapped(run, candidate, shares, found):
            home.variants.append(candidate)
            continue
        words = wording(run.index, candidate)
        if home := next((each for each in found if _is_reworded(words, each)), None):
            home.variants.append(candidate)
            continue
        found.append(Cluster([candidate], [words]))
    return [_present(run, questions, cluster) for cluster in found]


def _has_room(candidate: Candidate, found: list[Cluster]) -> bool:
    """Past MAX_CLUSTERS, only for a phrase whose every use weighs far more than most."""
    if len(found) < MAX_CLUSTERS:
        return True
    weights = sorted(each.members[0].surprise / each.members[0].count for each in found)
    heavy = candidate.surprise / candidate.count > weights[-MAX_CLUSTERS // 3]
    return heavy and len(found) < 3 * MAX_CLUSTERS


def _occurs_with(run: Run, candidate: Candidate, cluster: Cluster) -> bool:
    leader, total = cluster.members[0], len(run.samples)
    one, other = candidate.count / total, leader.count / total
    both = (candidate.holders & leader.holders).bit_count() / total
    return both - one * other >= _TOGETHER * (one * (1 - one) * other * (1 - other)) ** 0.5


def _overlapped(
    run: Run, candidate: Candidate, shares: np.ndarray, found: list[Cluster]
) -> Cluster | None:
    """The cluster whose words the candidate's added uses mostly run into, if there is one."""
    cut, texts = take_off(run, shares), candidate.texts
    added = 1 - shares[:cut].mean() / max(shares[cut:].mean(), 1e-9)
    late = spread(texts[run.visit_of[texts] >= cut], _USES)
    overlaps = [0] * len(found)
    for at in late:
        text = run.samples[at].text
        held = [[words for words in each.wordings if words in text] for each in found]
        spans = run.index.spans(candidate.phrase, at)[:50] if any(held) else []
        for number, wordings in enumerate(held):
            overlaps[number] += any(
                words in text[max(start - len(words) + 1, 0) : end + len(words) - 1]
                for start, end in spans
                for words in wordings
            )
            if overlaps[number] > max(added, 0.1) * len(late) / 2:
                return found[number]
    return None


def _is_reworded(words: str, cluster: Cluster) -> bool:
    """Whether one wording holds the other, and is mostly made of it or only adds lines."""
    if any(line.strip() in cluster.wordings for line in words.splitlines()):
        return True
    pairs = (sorted((words, other), key=len) for other in cluster.wordings)
    return any(short in long and 2 * len(short) > len(long) > 20 for short, long in pairs)


def _add_wording(run: Run, candidate: Candidate, wordings: list[str]) -> None:
    if len(wordings) >= _MAX_WORDINGS:
        return
    text = int(candidate.texts[candidate.count // 2])
    start, end = run.index.spans(candidate.phrase, text)[0]
    if not any(run.samples[text].text[start:end] in words for words in wordings):
        wordings.append(wording(run.index, candidate))


def _present(run: Run, questions: Questions, cluster: Cluster) -> Merged:
    """Of the members that rise most sharply, show one line rather than two, and code first."""
    scores = [sharpness(run, run.shares(each.texts)) for each in cluster.members]
    order = sorted(range(len(scores)), key=lambda at: -scores[at])
    sharpest = [cluster.members[at] for at in order if scores[at] >= _NEARLY_AS_SHARP * max(scores)]
    worded = {wording(run.index, each): each for each in reversed(sharpest[: 2 * _MAX_WORDINGS])}
    phrase = max(worded, key=lambda words: ("\n" not in words, _marks(words), len(words)))
    others = [*reversed(worded), *cluster.wordings]
    others.sort(key=lambda words: "\n" in words)
    for variant in cluster.variants[:MAX_SIMILAR]:
        _add_wording(run, variant, others)
    kept = [phrase]
    for words in others:
        lines = [line.strip() for line in words.splitlines()]
        if any(all(line not in each for each in kept) for line in lines):
            kept.append(words)
    leader = cluster.members[0]
    surprise = min(leader.surprise, questions.surprise(run.shares(leader.texts)))
    return Merged(phrase, tuple(kept[1 : MAX_SIMILAR + 1]), worded[phrase].texts, surprise)


def _marks(words: str) -> int:
    return sum(each.isascii() and each not in ",'" and kind(each) == SINGLE for each in set(words))
