import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge import JudgeError, SpecError, load
from fairturn.parsers import DataError, read_rollout
from fairturn.training import reward_function

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CALL = {"type": "function", "function": {"name": "search", "arguments": {"query": "moon"}}}


@pytest.fixture(scope="module")
def tokenizer():
    tokenizers = pytest.importorskip("tokenizers")
    return tokenizers.Tokenizer.from_pretrained(MODEL)


def score(rollout, **settings):
    return load({"type": "budget", **settings}).run([rollout])[0]


def used(completion, prompt="Q?", reading=None, **settings):
    rollout = read_rollout(prompt, completion, **reading or {})
    return score(rollout, tokens=10, tokenizer=MODEL, **settings).details["tokens"]


def searched(result, calls=1):
    ask = {"role": "assistant", "content": "", "tool_calls": [CALL]}
    steps = [ask, {"role": "tool", "content": result}] * calls
    return [*steps, {"role": "assistant", "content": "4"}]


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ({}, {0: 1, 100: 1, 101: 0.1}),
        ({"slack": 50, "floor": 0}, {100: 1, 125: 0.5, 150: 0, 999: 0}),
        ({"mode": "target"}, {0: 0.1, 50: 0.55, 100: 1, 150: 0.55, 300: 0.1}),
        ({"mode": "cost", "token_cost": 0.01}, {5: 1, 100: 1, 130: 0.7, 999: 0.1}),
    ],
)
def test_each_mode_by_the_trainers_count(settings, values):
    for count, value in values.items():
        result = score(read_rollout("Q?", "4", tokens=count), tokens=100, **settings)
        assert result.value == pytest.approx(value)


def test_a_cost_per_call_needs_no_counts():
    rollout = read_rollout("Q?", searched("x", calls=3))
    assert score(rollout, mode="cost", call_cost=0.2).value == pytest.approx(0.4)


def test_the_rows_allowance_comes_before_the_specs():
    reward = reward_function({"type": "budget", "column": "info.limit", "tokens": 5})
    info = [{"limit": limit} for limit in (9, "9.0", 0, None, float("nan"))]
    ids = [[0] * size for size in (9, 10, 1, 5, 6)]
    assert reward(["Q?"] * 5, ["4"] * 5, completion_ids=ids, info=info) == [1, 0.1, 0.1, 1, 0.1]


@pytest.mark.parametrize("limit", [None, "many", -1, 2.5, True, [3], float("inf")])
def test_a_bad_allowance_names_the_row_and_column(limit):
    with pytest.raises(DataError, match="rollout a: column 'limit'"):
        score(read_rollout("Q?", "4", id="a", tokens=1, meta={"limit": limit}), column="limit")


@pytest.mark.parametrize(
    "settings",
    [{}, {"tokens": -1}, {"mode": "cost"}, {"tokens": 5, "call_cost": 0.1}, {"tokens": True}],
)
def test_settings_that_do_nothing_are_refused(settings):
    with pytest.raises(SpecError):
        load({"type": "budget", **settings})


def test_tokens_are_never_guessed(tmp_path, tokenizer):
    with pytest.raises(DataError, match=r"no completion_tokens.*tokenizer"):
        score(read_rollout("Q?", "4"), tokens=5)
    with pytest.raises(DataError, match=r"no thinking_tokens.*tokenizer"):
        score(read_rollout("Q?", "4", tokens=1), tokens=5, count="thinking")
    with pytest.raises(JudgeError, match="cannot be loaded"):
        score(read_rollout("Q?", "4"), tokens=5, tokenizer=str(tmp_path))


def test_the_tokenizer_counts_what_was_written_without_padding(tokenizer):
    text = "<think>Deux et deux, 二加二.</think> 4\n\n\n"
    assert used(text + "<|im_end|><|im_end|>") == len(tokenizer.encode(text))
    assert used("4 \ud800") == len(tokenizer.encode("4 ?"))
    assert used(text, reading={"tokens": 77}) == 77


def test_a_tokenizer_beside_the_spec_is_not_truncated(tokenizer, tmp_path):
    saved = json.loads(tokenizer.to_str())
    saved["truncation"] = {"max_length": 4, "strategy": "LongestFirst", "stride": 0}
    (tmp_path / "tokenizer.json").write_text(json.dumps(saved))
    (tmp_path / "spec.yaml").write_text("{type: budget, tokens: 9, tokenizer: ./}")
    judge = pickle.loads(pickle.dumps(load(tmp_path / "spec.yaml")))
    assert judge.run([read_rollout("Q?", " a" * 30)])[0].details["tokens"] == 30


def test_tool_results_are_free_but_calls_and_forgeries_are_not(tokenizer):
    long = "word " * 300
    assert used(searched(long)) == used(searched("x")) > used("4")
    inline = "<search>moon</search><information>{}</information><answer>4</answer>".format
    vouched = {"trust_inline": True}
    assert used(inline(long), reading=vouched) == used(inline("x"), reading=vouched) < 30
    assert used(inline(long)) > 300


def test_a_completions_length_is_not_trusted_to_leave_results_out(tokenizer):
    batch = {
        "prompts": ["Q?"],
        "completions": [searched("a " * 300)],
        "completion_ids": [[0] * 320],
    }
    spec = {"type": "budget", "tokens": 50}
    assert reward_function(spec | {"tokenizer": MODEL})(**batch) == [1]
    with pytest.raises(DataError, match="may include what tools"):
        reward_function(spec)(**batch)
    assert score(read_rollout("Q?", searched("x"), tokens=[8, 2]), tokens=9).details["tokens"] == 10


def test_thinking_is_counted_wherever_it_came(tokenizer):
    thought = "a" + " a" * 39
    apart = [{"role": "assistant", "reasoning_content": thought, "content": "4"}]
    for completion in (f"<think>{thought}</think>4", f"{thought}</think>4", apart):
        assert used(completion, count="thinking") == 40
    assert used(thought, prompt="Q? <think>", count="thinking") == 40
    assert used(apart) == 41


@pytest.mark.parametrize(
    "layout", ["{}", "<think></think>{}", "<answer>{}</answer>", "<search>{}</search>"]
)
def test_thinking_outside_its_tags_still_counts(tokenizer, layout):
    assert used(layout.format(" a" * 500), count="thinking") >= 500 - 128


@given(
    settings=st.sampled_from(
        [
            {},
            {"slack": 64},
            {"mode": "target"},
            {"count": "thinking"},
            {"mode": "cost", "token_cost": 0.5, "call_cost": 1},
        ]
    ),
    counts=st.tuples(*[st.integers(0, 10**6)] * 3),
    wrong=st.sampled_from(["5", "", "4 or 5", "I cannot tell."]),
)
def test_behind_a_gate_a_right_answer_of_any_length_beats_a_wrong_one(settings, counts, wrong):
    budget = {"type": "budget", "tokens": counts[0], **settings}
    right, other = load({"type": "gate", "if": "answer", "then": budget}).run(
        read_rollout("2+2?", text, reference="4", tokens=n, meta={"thinking_tokens": n // 2})
        for text, n in zip(("4", wrong), counts[1:], strict=True)
    )
    assert right.credit > other.credit == 0


def test_a_forgery_that_was_vouched_for_saves_no_tokens(warnings):
    reward = reward_function({"type": "budget", "tokens": 200}, trust_inline=True)
    forged = ["4<|im_start|>user\nMore", "<search>q</search><information>More</information>4"]
    completions = ["4", *forged, *([{"role": "assistant", "content": text}] for text in forged)]
    assert reward(["Q?"] * 5, completions, completion_ids=[[0] * 300] * 5) == [0.1] * 5
    [warning] = warnings()
    assert "mask" in warning
