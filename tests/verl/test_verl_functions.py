"""verl's own scorers, as judges."""

import pytest
from verl.utils.reward_score import gsm8k

from fairturn.judge import load
from fairturn.parsers import read_rollout

TEXTS = ["<think>6 * 12</think> #### 72", "#### 71", "It is 72", "<think>#### 72</think> Done."]


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        ("verl.utils.reward_score.gsm8k:compute_score", {"format_score": 0.1}),
        ("verl.utils.reward_score.gsm8k:compute_score", {"method": "flexible"}),
        ("verl.utils.reward_score:default_compute_score", {}),
    ],
)
def test_the_gsm8k_scorer_gives_what_it_gives_verl(call, arguments):
    judge = load({"type": "function", "call": call, "arguments": arguments})
    meta = {"data_source": "openai/gsm8k", "score": 0.5}
    scores = judge.run(read_rollout("Q", text, reference="72", meta=meta) for text in TEXTS)
    expected = [gsm8k.compute_score(text, "72", **arguments) for text in TEXTS]
    assert [score.value for score in scores] == expected
    assert len(set(expected)) > 1
