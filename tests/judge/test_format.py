import pytest

from fairturn.judge import SpecError, load
from fairturn.parsers import read_rollout

GOOD = "<think>Add.</think>\n<answer>4</answer>"
SEARCH = "<think>Look.</think><search>q</search><information>4</information>"


def score(completion, prompt="q", **fields):
    [result] = load({"type": "format", **fields}).run([read_rollout(prompt, completion)])
    return result


def said(content, **fields):
    return {"role": "assistant", "content": content, **fields}


@pytest.mark.parametrize(
    ("completion", "fields"),
    [
        (GOOD + "<|im_end|>\n", {}),
        ("<think>Add.</think>It is <answer>∅</answer>", {}),
        ("Add.</think><answer>4</answer>", {"prompt": "Assistant: <think>\n"}),
        ([said("Add.</think><answer>4</answer>")], {"think_opened": True}),
        ([said("<answer>4</answer>", reasoning_content="Add.")], {}),
        (SEARCH + GOOD, {}),
        (SEARCH + "<answer>4</answer>", {"every_turn": False}),
        ([said(GOOD), {"role": "user", "content": "Again"}, said(GOOD)], {}),
        ("<think>Add.</think>4", {"answer": False}),
        *((f"<think>더하기</think><answer>{x}</answer>", {}) for x in ("⠙", "❤️", "사")),
        ("<think>Strip `</think>`.</think>Use `<answer>`. <answer>4</answer>", {}),
        ("[THINK]Add.[/THINK]<answer>4</answer></s>", {"prompt": "[INST]q[/INST]"}),
        ("<answer>4</answer>", {"think": False}),
        ("<why>Add.</why><so>4</so>", {"think_tag": "why", "answer_tag": "so"}),
        ("Add.</why><answer>4</answer>", {"think_tag": "why", "prompt": "q <why>"}),
    ],
)
def test_full_credit(completion, fields):
    assert score(completion, **fields).value == 1


@pytest.mark.parametrize(
    ("completion", "partial", "reason"),
    [
        ("", 0, "empty"),
        ([], 0, "empty"),
        ("4", 0, "no <think>; no <answer>"),
        ("<think> </think><answer>\u200b</answer>", 0, "<think> is empty; <answer> is empty"),
        ("<think>\uffa0</think><answer>\u2800\u034f</answer>", 0, "<think> is empty; <answer> is"),
        ("<think>\u3164\u115f</think><answer>\ufe0f\U000e0100</answer>", 0, "empty; <answer> is"),
        ("<think>...</think><answer>...</answer>", 0, "empty"),
        ("<think>Add. <answer>4</answer>", 0, "<think> is never closed"),
        ("<think>Add.</think><answer>4", 0.5, "<answer> is never closed"),
        ("Add.</think><answer>4</answer>", 0.5, "think_opened"),
        (SEARCH + "<answer>4</answer>", 0.5, "turn 2: no <think>"),
        ("So " + GOOD, 0.75, "before <think>"),
        (GOOD + " or 5", 0.75, "goes on after"),
        (GOOD + "<information>5</information>", 0.75, "goes on after"),
        (GOOD + "<answer>5</answer>", 0.75, "<answer> is repeated"),
        ("<think>a</think>" + GOOD, 0.75, "<think> is repeated"),
        ("<think>a</think><answer><answer>4</answer></answer>", 0.75, "nested"),
        ("<think><answer>5</answer></think><answer>4</answer>", 0.75, "nested"),
        ("<answer>4</answer><think>Add.</think>", 0.5, "before <think>"),
        (GOOD + "<search>q</search><information>4</information>" + GOOD, 0.75, "earlier turn"),
    ],
)
def test_flaws(completion, partial, reason):
    strict = score(completion)
    assert strict.value == 0
    assert reason in strict.reason
    assert score(completion, partial=True).value == partial


def test_without_answer_tags_both_thinking_and_a_reply_are_needed():
    assert score("<think>Add.</think>", answer=False).value == 0
    assert score("4", answer=False, partial=True).value == 0


@pytest.mark.parametrize(
    "fields", [{"think": False, "answer": False}, {"think_tag": "<x>"}, {"think_tag": "answer"}]
)
def test_bad_settings_are_refused(fields):
    with pytest.raises(SpecError):
        load({"type": "format", **fields})
