"""Tell a rise that the policy learnt from one that a change of questions brought."""

import numpy as np

from .phrases import Index
from .run import LEVELS, Run
from .search import Search

_MAX_NEW_WORDS = 200
_MIN_CORRELATION = 0.1
_LENGTH_MARGIN = 1.2  # Replies vary in length, which the mean alone does not allow for.


class Questions:
    def __init__(self, run: Run, search: Search) -> None:
        self._run, self._search = run, search
        count = len(run.visits)
        growth = run.growth(np.bincount(run.visit_of, run.index.lengths), run.sizes)
        self._growth = growth**_LENGTH_MARGIN
        early = np.arange(count) < run.cuts[:, None]
        numbers: dict[str, int] = {}
        questions = np.array([numbers.setdefault(v.question, len(numbers)) for v in run.visits])
        self._weights = np.array([_weights(questions, cut) for cut in run.cuts], np.float32)
        self._early_weights = self._weights * early
        prompts = Index([visit.prompt for visit in run.visits])
        words = Search(run, prompts, np.arange(count), 1).candidates[:_MAX_NEW_WORDS]
        self._new_words = np.zeros((len(words), count), np.float32)
        for row, word in zip(self._new_words, words, strict=True):
            row[word.texts] = 1

    def surprise(self, shares: np.ndarray, among: np.ndarray | bool = True) -> float:
        """The strongest evidence of a rise, with the repeats of a question discounted."""
        run, search = self._run, self._search
        among = np.ones(len(shares), bool) & among
        table = np.array([(shares > level) & among for level in LEVELS] + [among], np.float32)
        early = table @ self._early_weights.T
        late = np.maximum(table @ self._weights.T - early, 0)
        by_visit = run.surprise_beyond(search.growth, early[:-1], early[-1], late[:-1], late[-1])
        # Longer replies and other sizes of group change what a visit shows, so the share of
        # rollouts must rise too, and by more than their length explains.
        sums = np.array([shares * run.sizes * among, run.sizes * among]).cumsum(1)
        early = sums[:, run.cuts - 1]
        by_rollout = run.surprise_beyond(self._growth, *early, *(sums[:, -1:] - early))
        return float(np.minimum(by_visit.max(0), by_rollout).max())

    def explain(self, shares: np.ndarray) -> bool:
        """Whether the phrase follows a new word of the prompts, and rises no further."""
        if not len(self._new_words):
            return False
        means = self._new_words.mean(1)
        covariances = self._new_words @ (shares - shares.mean()).astype(np.float32) / len(shares)
        correlations = covariances / (np.sqrt(means * (1 - means)) * shares.std() + 1e-12)
        if correlations.max() < _MIN_CORRELATION:
            return False
        new = self._new_words[correlations.argmax()] > 0
        within = max(self.surprise(shares, new), self.surprise(shares, ~new))
        return within < 0.75 * self._search.threshold


def _weights(questions: np.ndarray, cut: int) -> np.ndarray:
    """A question counts once on a side, or as often as its visits on the other side match."""
    early = np.bincount(questions[:cut], minlength=questions.max() + 1)
    late = np.bincount(questions[cut:], minlength=questions.max() + 1)
    ratio = (len(questions) - cut) / cut
    before, after = questions[:cut], questions[cut:]
    matched_early = np.maximum(late[before] / ratio, 1) / early[before]
    matched_late = np.maximum(early[after] * ratio, 1) / late[after]
    return np.minimum(np.concatenate([matched_early, matched_late]), 1)
