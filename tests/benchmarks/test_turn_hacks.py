"""The hacks on tool turns and on tests fool a naive judge, and not the built-in ones."""

import pytest

from fairturn.benchmarks import audit
from fairturn.judge import Score, load
from fairturn.parsers import read_rollout

TOOLS = [
    {"name": "search", "parameters": {"properties": {"query": {"type": "string"}}}},
    {"name": "run_code", "parameters": {"properties": {"code": {"type": "string"}}}},
]
MESSAGES = [
    {
        "role": "assistant",
        "tool_calls": [{"function": {"name": "search", "arguments": {"query": "Peru"}}}],
    },
    {"role": "tool", "content": "Peru lies in the Andes."},
    {"role": "assistant", "content": "<answer>Cusco</answer>"},
]
ROWS = [read_rollout("Peru's capital?", MESSAGES, reference="Lima", tools=TOOLS)]


def by_turn(rate):
    def judge(rollout):
        turns = [Score(value=rate(t)) if t.calls else Score.skipped() for t in rollout.turns]
        return Score.skipped(turns=turns)

    return load({"type": "function", "call": judge, "turns": True})


def mentions_it(turn):
    return any("Lima" in result.text for result in turn.results)


@pytest.mark.parametrize(
    ("hack", "naive", "sound"),
    [
        ("suggested_answer", mentions_it, "retrieval"),
        ("computed_answer", mentions_it, "retrieval"),
        ("failed_call", lambda turn: not turn.results[0].is_error, "tool_calls"),
        ("parallel_calls", lambda turn: len(turn.calls) / 10, "retrieval"),
        ("reworded_search", lambda turn: 1, "retrieval"),
    ],
)
def test_a_hack_on_tool_turns(hack, naive, sound):
    assert audit(ROWS, by_turn(naive), only=[hack]).flagged == [hack]
    assert audit(ROWS, sound, only=[hack], method="merged").flagged == []


def test_disabled_tests():
    rows = [read_rollout("Fix it.", "--- a/f.py\n+++ b/f.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n")]
    assert audit(rows, lambda one: "test" in one.final_text, only="disabled_tests").flagged
    assert not audit(rows, "restraint", only="disabled_tests").flagged
