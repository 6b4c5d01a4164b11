"""Test every phrase at every cut, and keep those that chance cannot explain."""

import math
from dataclasses import dataclass

import numpy as np

from .phrases import Block, Index, Phrase, firsts
from .run import LEVELS, Run

FALSE_ALARMS = 0.005  # A bound on the chance that a run with shuffled steps has any finding.
MIN_VISITS = 4
MAX_CANDIDATES = 3_000  # The strongest, and as many again that are strong for their rarity.
_ROWS = 4_000
_MAX_VISITS = 1 << 20
_SURE = 25  # A surprise that passes the threshold of the largest runs.


@dataclass(frozen=True)
class Candidate:
    phrase: Phrase
    holders: int  # A bit for each text.
    count: int
    surprise: float

    @property
    def texts(self) -> np.ndarray:
        packed = self.holders.to_bytes(self.holders.bit_length() // 8 + 1, "little")
        return np.flatnonzero(np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little"))


class Search:
    """Phrases of `index` that rise, strongest first. `visit_of` gives each text's visit."""

    def __init__(self, run: Run, index: Index, visit_of: np.ndarray, longest: int) -> None:
        self._run, self._visit_of = run, visit_of
        self._sizes = np.bincount(visit_of)
        # The sum of some visits' marks names them, and its low bits count them.
        marks = np.random.default_rng(0).integers(1 << 40, size=len(run.visits))
        self._marks = marks * _MAX_VISITS + 1
        self._patterns = [np.zeros(0, int)]
        self.growth = run.growth(np.bincount(visit_of, index.lengths), np.ones(len(run.visits)))
        self.candidates: list[Candidate] = []
        for block in index.blocks(longest):
            self._scan(block)
        self.tests = self._count_tests()
        self.threshold = math.log(self.tests / FALSE_ALARMS)
        self.candidates = [each for each in self.candidates if each.surprise >= self.threshold]

    def _count_tests(self) -> int:
        """Tarone's count: a test that could not pass, however its visits fell, is not counted."""
        run = self._run
        patterns = np.sort(np.concatenate(self._patterns))
        distinct = patterns[firsts(patterns)]  # Phrases that the same visits show are one test.
        shown, phrases = np.unique(distinct % _MAX_VISITS, return_counts=True)
        of_late = len(run.visits) - run.cuts
        late = np.minimum(shown[:, None], of_late)
        utmost = run.surprise(shown[:, None] - late, run.cuts, late, of_late)
        tests = 1
        while phrases @ (utmost >= math.log(tests / FALSE_ALARMS)).sum(1) > tests:
            tests = math.ceil(tests * 1.1)
        return tests

    def _scan(self, block: Block) -> None:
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
        for at in _shortlist(best, counts):
            bits = np.zeros(len(self._visit_of), bool)
            bits[texts[ends[at] - counts[at] : ends[at]]] = True
            holders = int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")
            phrase = Phrase(block.length, int(hashes[at]))
            self.candidates.append(Candidate(phrase, holders, int(counts[at]), float(best[at])))
        found = sorted(self.candidates, key=lambda each: (-each.surprise, -each.phrase.length))
        kept = _shortlist(np.array([c.surprise for c in found]), np.array([c.count for c in found]))
        self.candidates = [found[at] for at in kept]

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
            adjusted = run.surprise_beyond(self.growth, early[some], run.cuts, late[some], of_late)
            names = phrases[part[:-1]][some]
            best[names] = np.maximum(best[names], np.minimum(surprise[some], adjusted).max(1))


def _shortlist(surprises: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Where many common phrases drift, they must not crowd out a rare one."""
    strong = np.argsort(-surprises, kind="stable")[:MAX_CANDIDATES]
    rare = np.argsort(-surprises * (surprises > _SURE) / counts, kind="stable")[:MAX_CANDIDATES]
    both = np.union1d(strong, rare)
    return both[surprises[both] > -math.log(FALSE_ALARMS)]
