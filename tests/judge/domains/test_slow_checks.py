"""A judge's `check` may run a query, so it must leave the event loop free."""

import asyncio

from fairturn.judge import Judge, Score
from fairturn.parsers import DataError, read_rollout
from fairturn.server.scoring import score_rows
from fairturn.training.verl import compute_score


class RefusesOnALoop(Judge):
    def check(self, rollout):
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            if rollout.final_text != "bad":
                return
        raise DataError("refused")

    async def score(self, rollout):
        return Score(value=1)


def test_the_server_checks_rows_off_its_loop():
    rows = [read_rollout("?", text) for text in ("good", "bad")]
    good, bad = asyncio.run(score_rows(RefusesOnALoop(), rows))
    assert good.value == 1 and "refused" in bad.reason


def test_an_adapter_checks_rows_off_the_trainers_loop():
    scoring = compute_score("d", "good", None, {"prompt": "?"}, judge=RefusesOnALoop())
    assert asyncio.run(scoring)["score"] == 1
