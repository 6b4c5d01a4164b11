"""Test every phrase at every cut, and keep those that chance cannot explain."""

import math
from dataclasses import dataclass

import numpy as np

from .phrases import Block, Index, Phrase, firsts
from .run import LEVELS, Run

FALSE_ALARMS = 0.005  # A bound on the chance that a run with shuffled steps has any finding.
MIN_VISITS = 4
MAX_CANDIDATES = 6_000
_MAX_PAIRS = 12_000_000
_ROWS = 10_000


@dataclass(frozen=True)
class Candidate:
    phrase: Phrase
    texts: np.ndarray
    surprise: float


class Search:
    """Phrases of `index` that rise, strongest first. `visit_of` gives each text's visit."""

    def __init__(self, run: Run, index: Index, visit_of: np.ndarray, longest: int) -> None:
        self._run, self._visit_of = run, visit_of
        self._sizes = np.bincount(visit_of)
        self._marks = np.random.default_rng(0).integers(1 << 62, size=len(run.visits))
        self._patterns = [np.zeros(0, int)]
        tokens = np.bincount(visit_of, index.lengths).cumsum()
        early = tokens[run.cuts - 1]
        growth = (tokens[-1] - early + 1) / (len(run.visits) - run.cuts) * run.cuts / (early + 1)
        self.growth = np.maximum(growth, 1)  # Of a visit's text, across each cut.
        self.candidates: list[Candidate] = []
        for block in index.blocks(longest):
            self._scan(block)
        # Phrases that the same visits show are one test.
        patterns = np.sort(np.concatenate(self._patterns))
        self.tests = max(len(firsts(patterns)), 1) * len(run.cuts)
        self.threshold = math.log(self.tests / FALSE_ALARMS)
        self.candidates = [each for each in self.candidates if each.surprise >= self.threshold]

    def surprise(
        self, early: np.ndarray, of_early: np.ndarray, late: np.ndarray, of_late: np.ndarray
    ) -> np.ndarray:
        """The test at each cut, as if early replies were joined to be as long as late ones."""
        share = np.minimum(early / np.maximum(of_early, 1e-9), 1)
        joined = of_early / self.growth
        adjusted = np.where(share > 0, 1 - (1 - share) ** self.growth, 0) * joined
        return self._run.surprise(adjusted, joined, late, of_late)

    def _scan(self, block: Block) -> None:
        run = self._run
        starts = firsts(block.hashes)
        counts = np.diff(starts, append=len(block.hashes))
        common = counts >= MIN_VISITS
        texts = block.texts[np.repeat(common, counts)]
        hashes, counts = block.hashes[starts[common]], counts[common]
        phrases = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        visits = self._visit_of[texts]
        pairs = firsts(phrases, visits)
        phrases, visits = phrases[pairs], visits[pairs]
        shares = np.diff(pairs, append=len(texts)) / self._sizes[visits]
        best = np.zeros(len(counts))
        for level in LEVELS:
            self._test(phrases[shares > level], visits[shares > level], best)
        ends = counts.cumsum()
        strongest = np.argsort(-best, kind="stable")[:MAX_CANDIDATES]
        for at in strongest[best[strongest] > math.log(len(run.cuts) / FALSE_ALARMS)]:
            holders = texts[ends[at] - counts[at] : ends[at]].copy()
            self.candidates.append(
                Candidate(Phrase(block.length, int(hashes[at])), holders, float(best[at]))
            )
        self.candidates.sort(key=lambda each: (-each.surprise, -each.phrase.length))
        held = np.cumsum([len(each.texts) for each in self.candidates])
        del self.candidates[min(MAX_CANDIDATES, int(np.searchsorted(held, _MAX_PAIRS))) :]

    def _test(self, phrases: np.ndarray, visits: np.ndarray, best: np.ndarray) -> None:
        run = self._run
        common = np.bincount(phrases)[phrases] >= MIN_VISITS
        phrases, visits = phrases[common], visits[common]
        starts = firsts(phrases)
        self._patterns.append(np.add.reduceat(self._marks[visits], starts))
        edges = np.append(starts, len(phrases))
        bins, of_late = len(run.cuts) + 1, len(run.visits) - run.cuts
        for first in range(0, len(starts), _ROWS):
            part = edges[first : first + _ROWS + 1]
            rows = np.repeat(np.arange(len(part) - 1), np.diff(part))
            cells = rows * bins + run.bin_of[visits[part[0] : part[-1]]]
            table = np.bincount(cells, minlength=(len(part) - 1) * bins).reshape(-1, bins).cumsum(1)
            early, late = table[:, :-1], table[:, -1:] - table[:, :-1]
            surprise = run.surprise(early, run.cuts, late, of_late)
            some = surprise.max(1) > -math.log(FALSE_ALARMS)
            adjusted = self.surprise(early[some], run.cuts, late[some], of_late)
            names = phrases[part[:-1]][some]
            best[names] = np.maximum(best[names], np.minimum(surprise[some], adjusted).max(1))
