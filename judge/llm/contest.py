"""One group's entrants, the rulings on them so far, and the scores that follow."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

from ..fence import Section
from ..score import NO_USAGE, Score, Usage
from .base import noting_cut
from .comparisons import IDS, wins
from .prompts import AnyForm
from .rulings import Ruling
from .tournament import Heat


@dataclass(slots=True)
class Entrant:
    """A distinct transcript. Rollouts that read the same are judged once, and tie."""

    sections: list[Section]
    rows: list[int]
    cut: int = 0
    usage: Usage = NO_USAGE
    evidence: list[dict[str, Any]] = field(default_factory=list)


@dataclass(slots=True)
class Contest:
    prompt: list[Section]
    reference: list[Section]
    entrants: list[Entrant]
    size: int
    """The whole group, with the rollouts that lose unseen: empty and overlong ones."""
    at_once: int
    pair_form: AnyForm
    shares: dict[tuple[int, int], list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: dict[tuple[int, int], Ruling] = field(default_factory=dict)

    def note(self, order: Heat, ruling: Ruling) -> None:
        """Keep a call's cost and evidence. One entrant holds the bulk, so that totals are right."""
        self.entrants[order[0]].usage += ruling.usage
        verdicts = {n: x for n, x in ruling.fields.items() if n != "reason"}
        said = {"reason": ruling.reason() or ruling.why_not, **verdicts, **ruling.details}
        for name, entrant in zip(IDS, order, strict=False):
            self.entrants[entrant].evidence.append({"id": name, "among": len(order), **said})

    def count(self, order: Heat, ruling: Ruling) -> None:
        if ruling.status == "scored":
            for i, j, share in wins(ruling, len(order), self.pair_form.scales.get("verdict")):
                self.shares[order[i], order[j]].append(share)
                self.shares[order[j], order[i]].append(1 - share)
            return
        innocent = self._innocent(order, ruling)
        for a, b in permutations(order, 2):
            if a == innocent:
                self.shares[a, b].append(1.0)
            elif (a, b) not in self.faults or ruling.status == "undecided":
                self.faults[a, b] = ruling

    def _innocent(self, order: Heat, ruling: Ruling) -> int | None:
        """Who wins a pair whose reply was set aside, if only the other one states a verdict."""
        if len(order) != 2 or "reply" not in ruling.details:
            return None
        texts = {i: "\n".join(s.text for s in self.entrants[i].sections) for i in order}
        silent = [i for i, text in texts.items() if not self.pair_form.is_stated_in(text)]
        return silent[0] if len(silent) == 1 else None

    def scores(self) -> dict[int, Score]:
        found = {}
        for index, entrant in enumerate(self.entrants):
            score = self._standing(index)
            details = score.details | {"comparisons": entrant.evidence}
            score = noting_cut(score.model_copy(update={"details": details}), entrant.cut)
            found |= dict.fromkeys(entrant.rows, score)
            found[entrant.rows[0]] = score.model_copy(update={"usage": entrant.usage})
        return found

    def _standing(self, me: int) -> Score:
        """The share of its group-mates that an entrant beats. An undecided pair earns neither."""
        rivals = [other for other in range(len(self.entrants)) if other != me]
        faults = [self.faults[me, other] for other in rivals if (me, other) in self.faults]
        if failed := [fault for fault in faults if fault.status == "failed"]:
            return failed[0].no_verdict()  # The orders that are left would let position decide.
        if faults and len(faults) == len(rivals):
            return faults[0].no_verdict()
        met = {other: self.shares[me, other] for other in rivals if (me, other) not in self.faults}
        unseen = self.size - sum(len(entrant.rows) for entrant in self.entrants)
        twins = len(self.entrants[me].rows) - 1
        beaten = math.fsum(
            len(self.entrants[other].rows) * math.fsum(shares) / len(shares)
            for other, shares in met.items()
        )
        won = round(unseen + twins / 2 + beaten, 9)  # GRPO would blow up a rounding error.
        reason = f"beats {won:.3g} of {self.size - 1}"
        if faults:
            reason += f"; no verdict against {len(faults)}"
        swings = [max(shares) - min(shares) for shares in met.values()]
        details = {"disagreement": sum(swings) / len(swings)} if swings else {}
        return Score(value=won / (self.size - 1), reason=reason, details=details)
