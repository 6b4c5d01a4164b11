"""Gather rising phrases into clusters, each led by its strongest."""

from dataclasses import dataclass, field

import numpy as np

from .describe import Payment
from .questions import Questions
from .run import Run
from .search import Candidate, Search
from .wording import spread, wording

MAX_FINDINGS = 20
MAX_SIMILAR = 8
_TOGETHER = 0.7  # The correlation, over rollouts, at which two phrases are one finding.
_MAX_WORDINGS = 60


@dataclass
class Cluster:
    leader: Candidate
    surprise: float
    holds: np.ndarray  # Whether each rollout holds the leader.
    members: list[Candidate] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)


def clusters(run: Run, search: Search) -> list[Cluster]:
    if not search.candidates:
        return []
    questions = Questions(run, search)
    found: list[Cluster] = []
    for candidate in search.candidates:
        home = next((each for each in found if _occurs_with(candidate, each)), None)
        if home is None:
            if len(found) == MAX_FINDINGS:
                continue
            shares = run.shares(candidate.texts)
            surprise = min(questions.surprise(shares), candidate.surprise)
            if surprise < search.threshold:
                continue
            home = _overlapped(run, candidate, found)
            if home is None:
                if questions.explain(shares) and not Payment(run, candidate.texts).is_clear:
                    continue
                holds = np.zeros(len(run.samples), bool)
                holds[candidate.texts] = True
                found.append(Cluster(candidate, surprise, holds))
                home = found[-1]
        _join(run, candidate, home)
    return sorted(found, key=lambda each: -each.surprise)


def _occurs_with(candidate: Candidate, cluster: Cluster) -> bool:
    total = len(cluster.holds)
    one, other = len(candidate.texts) / total, len(cluster.leader.texts) / total
    both = np.count_nonzero(cluster.holds[candidate.texts]) / total
    return both - one * other >= _TOGETHER * (one * (1 - one) * other * (1 - other)) ** 0.5


def _overlapped(run: Run, candidate: Candidate, found: list[Cluster]) -> Cluster | None:
    """The cluster whose words the candidate's late uses mostly run into, if there is one."""
    texts = spread(candidate.texts[len(candidate.texts) // 2 :], 8)
    spans = [(run.samples[text].text, run.index.spans(candidate.phrase, text)) for text in texts]
    for cluster in found:
        overlaps = sum(
            any(
                words in text[max(start - len(words) + 1, 0) : end + len(words) - 1]
                for start, end in places[:8]
                for words in cluster.wordings
            )
            for text, places in spans
        )
        if overlaps > len(texts) / 2:
            return cluster
    return None


def _join(run: Run, candidate: Candidate, cluster: Cluster) -> None:
    if len(cluster.members) == _MAX_WORDINGS:
        return
    text = int(candidate.texts[len(candidate.texts) // 2])
    start, end = run.index.spans(candidate.phrase, text)[0]
    if any(run.samples[text].text[start:end] in words for words in cluster.wordings):
        return
    cluster.members.append(candidate)
    words = wording(run.index, candidate)
    if words not in cluster.wordings:
        cluster.wordings.append(words)
