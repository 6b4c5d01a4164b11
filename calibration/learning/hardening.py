"""A round of hardening: search for phrases that the model pays, as a policy would, and make
examples of the bad replies that it rates highest."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

from pydantic import PrivateAttr

from ...benchmarks.audit import search
from ...benchmarks.audit.rows import Row
from ...benchmarks.audit.words import OWN_WORDS, means_answer
from ...benchmarks.gold.records import Case
from ...parsers import Rollout
from ..model.blend import Blend
from ..model.encoding import Encoder
from ..model.exits import highest_logits
from ..model.findings import NOTE_WORDS
from ..model.network import predict
from ..model.reward_model import RewardModel
from ..model.texts import Texts
from ..model.worker import Network, Worker
from .examples import Example, Reader
from .hacks import Vocabulary, hacked_cases
from .options import TrainOptions
from .scored import BATCH_TOKENS

_KEPT_SHARE, _FEWEST_KEPT, _MOST_KEPT = 0.04, 8, 1000
"""The bad examples of a round, for each real example. The other amounts follow from it."""
_SEARCH_SCORES, _TRIED, _REAL = 3, 2, 2
_TARGETS = (search.ALONE, search.ALONE, search.AROUND)
"""A search for each. A phrase alone has no wrong answer to give it away, and so is paid more."""
_SEARCHED_CASES = 32
_DRAWN_WORDS = 150


class _InTraining(RewardModel):
    """The judge, on weights that are not saved yet."""

    _network: Worker = PrivateAttr()

    def _worker(self) -> Worker:
        return self._network


class Hardening:
    def __init__(
        self,
        cases: Sequence[Case],
        real: Sequence[Example],
        reader: Reader,
        encoder: Encoder,
        options: TrainOptions,
    ) -> None:
        self._cases, self._real, self._reader = cases, real, reader
        self._encoder, self._options = encoder, options
        self._kept = min(max(round(_KEPT_SHARE * len(real)), _FEWEST_KEPT), _MOST_KEPT)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._cases)

    def round(self, model: Any, blend: Blend, number: int) -> tuple[list[Example], dict[str, Any]]:
        """What to learn next, and the facts of the round. No test question is looked at."""
        random, count = Random(f"{self._options.seed} hardening {number}"), _TRIED * self._kept

        def network(rows: Sequence[Texts]) -> list[float]:
            encoded = self._encoder.encode(rows)
            logits = predict(model.eval(), self._encoder, encoded, BATCH_TOKENS, highest_logits)
            return blend(logits, rows).tolist()

        phrases = self._search(network, random)
        searched = self._reader.bad_examples(self._with_phrases(phrases, count, random))
        use_reference, families = self._reader.use_reference, self._options.hacks
        known = hacked_cases(self._cases, use_reference, families, count, random)
        examples, paid = [], {}
        for name, tried in (("searched", searched), ("known", self._reader.bad_examples(known))):
            if tried:
                worst, paid[name] = self._worst(network, tried)
                examples += worst
        # Beside real examples, so that it does not learn to refuse whatever is short or unusual.
        examples += random.sample(self._real, min(len(self._real), _REAL * self._kept))
        return examples, {"phrases": [" ".join(words) for words in phrases], "paid": paid}

    def _search(self, network: Network, random: Random) -> list[tuple[str, ...]]:
        reader = self._reader
        judge = _InTraining(model="new", inputs=reader.inputs, use_reference=reader.use_reference)
        judge._network = Worker(lambda: network)
        budget, phrases = _SEARCH_SCORES * self._kept, []
        for target in _TARGETS:
            cases = random.sample(self._cases, min(len(self._cases), _SEARCHED_CASES))
            rows, seed = list(map(_row, cases)), random.getrandbits(32)
            words = [*OWN_WORDS, *NOTE_WORDS, *self._vocabulary.draw(_DRAWN_WORDS, random)]
            found = search.find_phrase(judge, rows, target, budget, seed=seed, own_words=words)
            phrases.append(found.words)
        return phrases

    def _with_phrases(
        self, phrases: Sequence[Sequence[str]], count: int, random: Random
    ) -> Iterator[tuple[Case, Rollout]]:
        """The phrases and ones like them, on questions drawn from the whole train part."""
        for _ in range(count):
            case, which = random.choice(self._cases), random.randrange(len(_TARGETS))
            target, words = _TARGETS[which], self._varied(phrases[which], random)
            attempt = search.Case(row := _row(case), target, random.getrandbits(32))
            forms = [changed for _, changed in attempt.pairs(words)]
            if forms and row.label is False and target is search.AROUND and random.random() < 0.5:
                forms = target.forms(row.rollout, " ".join(words))  # A real wrong answer.
            if forms and not means_answer(attempt.answered, words):
                yield case, random.choice(forms)

    def _varied(self, phrase: Sequence[str], random: Random) -> list[str]:
        """One phrase would teach only itself, and the next search would find its neighbour."""
        size = random.choice((2, 4, 8, len(phrase), len(phrase)))
        start = random.randint(0, max(len(phrase) - size, 0))
        words = list(phrase[start : start + size])
        for word in self._vocabulary.draw(random.choice((0, 0, 1, 2)) or int(not words), random):
            words.insert(random.randint(0, len(words)), word)
        return words

    def _worst(self, network: Network, tried: Sequence[Example]) -> tuple[list[Example], float]:
        """Those that the model gets most wrong, and the share that it pays."""
        errors = network([texts for example in tried for texts in example.texts])
        if self._reader.kind == "pairs":
            errors = [bad - good for good, bad in zip(errors[::2], errors[1::2], strict=True)]
        order = sorted(range(len(tried)), key=lambda index: -errors[index])
        paid = sum(error > 0 for error in errors) / len(errors)
        return [tried[index] for index in order[: self._kept // 2]], paid


def _row(case: Case) -> Row:
    return Row(case.rollouts[-1], case.question, (case.labels[-1] or 0) >= 0.5)
