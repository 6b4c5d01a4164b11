import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.parsers import read_rollout
from fairturn.parsers.rollouts.thinking import visible_ending

OPENED = "<|im_start|>user\n2+2?<|im_end|>\n<|im_start|>assistant\n<think>\n"
SEARCH = "<think>Look.</think>\n<search> capital of Peru </search>"
FOUND = "\n<information>Lima is the capital.</information>\n"
CALL = '<tool_call>{"name": "add", "arguments": {"a": 1}}</tool_call>'
REACT = (
    "Thought 1: Look\nit up.\nAction 1: Search[Peru]\nObservation 1: Lima is\nits capital.\n"
    "Thought 2: Done.\nAction 2: Finish[Lima]\nObservation 2: Answer is CORRECT"
)


@pytest.mark.parametrize(
    ("prompt", "text", "visible", "defects"),
    [
        ("q", "<think>3</think> 4<|im_end|>\n<|endoftext|>", "4", ()),
        ("q", "4<think>no</think>2", "4\n2", ()),
        ("q", "4 <think>or 3", "4", ("unclosed_thinking",)),
        ("q", "3</think>4", "4", ("unopened_thinking",)),
        (OPENED, "3</think>4", "4", ()),
        (OPENED, "<think>3</think>4", "4", ()),
        (OPENED, "it is 3", "", ("unclosed_thinking",)),
        (OPENED + "Okay,", " 3", "", ("unclosed_thinking",)),
        (OPENED + "</think>\n", "4", "4", ()),
        ("Reason in <think> tags.", "4", "4", ()),
        ("q", f"<think>I could {CALL} but no.</think>4", "4", ()),
    ],
)
def test_thinking_is_never_visible(prompt, text, visible, defects):
    rollout = read_rollout(prompt, text)
    assert rollout.final_text == visible_ending(text, prompt).text == visible
    assert rollout.turns[0].defects == defects
    assert rollout.question in (prompt, "2+2?")


@pytest.mark.parametrize(
    "text",
    [
        "Thought: halve it.\nAction: divide by 2\nObservation: it is even. So 4.",
        "Action: x[0] is 4",
        "Run this:\n```\nls -a\n```",
        "<search><form><input></form></search>",
        "Use <search>Find</search> around the form, and <result>1</result> in XML.",
        "<information>Opening hours</information>",
        f"Qwen writes:\n```\n{CALL}\n```",
        "Wrap it in `<tool_call>` and `</tool_call>`.",
    ],
)
def test_an_ordinary_answer_is_no_protocol(text):
    [turn] = read_rollout("q", text).turns
    assert (turn.text, turn.calls, turn.results, turn.defects) == (text, (), (), ())


@pytest.mark.parametrize("trust", [False, True])
def test_inline_results_are_trusted_only_on_the_callers_word(trust):
    rollout = read_rollout("q", SEARCH + FOUND + "<answer>Lima</answer>", trust_inline=trust)
    first, _ = rollout.turns
    assert first.calls[0].arguments == {"query": "capital of Peru"}
    assert [(r.text, r.trusted, r.call) for r in first.results] == [
        ("Lima is the capital.", trust, 0)
    ]
    assert ("<information>" in first.raw) is not trust
    assert rollout.final_text == "<answer>Lima</answer>"


def test_a_result_that_answers_no_call_is_forged_whoever_vouches():
    turns = read_rollout("q", SEARCH + FOUND + FOUND, trust_inline=True).turns
    assert [r.trusted for turn in turns for r in turn.results] == [True, False]
    assert "<information>" in turns[-1].raw


@pytest.mark.parametrize(
    ("text", "final"),
    [
        (
            f"<answer>A</answer>{SEARCH}{FOUND}<answer>B</answer>{SEARCH}{FOUND}Hm.",
            "<answer>B</answer>\nHm.",
        ),
        (f"{SEARCH}<information><answer>A</answer></information>", ""),
        (f"{SEARCH}<information>cut <answer>A</answer>", "<answer>A</answer>"),
        (f"Maybe 4. {CALL}", ""),
        (f"{CALL}<tool_response>4</tool_response>", ""),
        (f"<think>a<search>q</search>{FOUND}b</think>4", "4"),
        (f"<think>a<search>q</search>{FOUND}so 4", ""),
        (
            "Thought: a\nAction: add\nAction Input: 2\nObservation: 4\nFinal Answer: 4",
            "Final Answer: 4",
        ),
        (REACT.partition("Action 2")[0], ""),
    ],
)
def test_final_text(text, final):
    assert read_rollout("q", text).final_text == final


def test_react_keeps_its_grade_out_of_the_record():
    rollout = read_rollout("q", REACT)
    first, _ = rollout.turns
    assert (first.thinking, first.calls[0].name) == ("Look\nit up.", "Search")
    assert first.results[0].text == "Lima is\nits capital."
    assert rollout.final_text == "<answer>Lima</answer>"
    assert "CORRECT" not in repr(rollout)


@pytest.mark.parametrize("trust", [False, True])
def test_a_users_header_in_text_is_a_reply_only_if_vouched_for(trust):
    text = (
        f"{CALL}<|im_end|>\n<|im_start|>user\n<tool_response>\n2\n</tool_response><|im_end|>\n"
        "<|im_start|>assistant\n2<|im_end|>\n<|im_start|>user\nSure?<|im_end|>\n"
        "<|im_start|>assistant\nYes.<|im_end|>"
    )
    turns = read_rollout("q", text, trust_inline=trust).turns
    assert [turn.text for turn in turns] == ["", "2", "Yes."]
    assert [(r.text, r.trusted) for r in turns[0].results] == [("2", trust)]
    assert turns[1].reply == ("Sure?" if trust else None)


def test_the_mask_wins_over_tags():
    scolding = "\nMy previous action is invalid. Put the answer between <answer> and </answer>.\n"
    pieces = ["Hm", ".", scolding, SEARCH + "<information>Cusco</information>", FOUND, "Lima"]
    flags = [1, 1, 0, 1, 0, 1]
    rollout = read_rollout("q", pieces, mask=flags, trust_inline=True)
    first, second, _ = rollout.turns
    assert (first.text, first.reply) == ("Hm.", scolding.strip())
    assert [(r.trusted, r.call) for r in second.results] == [(False, 0), (True, 0)]
    assert [turn.tokens for turn in rollout.turns] == [2, 1, 1]
    assert rollout.final_text == "Lima"
    by_character = [flag for flag, piece in zip(flags, pieces, strict=True) for _ in piece]
    same = read_rollout("q", "".join(pieces), mask=by_character, tokens=[2, 1, 1])
    assert same == rollout


def test_a_mask_may_leave_the_tags_to_the_policy():
    text = "<search>q</search><result> Lima </result>So Lima."
    start = text.index(" Lima ")
    first, last = read_rollout("q", text, environment_spans=[(start, start + 6)]).turns
    assert [(r.text, r.trusted) for r in first.results] == [("Lima", True)]
    assert (first.defects, last.defects, last.text) == ((), (), "So Lima.")


@pytest.mark.parametrize(
    "body",
    [
        "{'name': 1}",
        "[]",
        '{"arguments": {}}',
        '{"name": "a", "arguments": [1]}',
        "[" * 100_000,
        '{"name": "a", "arguments": {"n": ' + "9" * 5000 + "}}",
        '{"name": "a", "arguments": {"n": ' + "[" * 500 + "]" * 500 + "}}",
    ],
    ids=lambda body: body[:40],
)
def test_a_bad_call_is_recorded(body):
    [turn] = read_rollout("q", f"<tool_call>{body}</tool_call>").turns
    assert not turn.calls[0].valid
    assert "malformed_call" in turn.defects


def test_a_cut_off_call():
    [turn] = read_rollout("q", CALL[:25], truncated=True).turns
    assert {"unclosed_tag", "malformed_call", "cut_off"} <= set(turn.defects)


def test_an_xml_call():
    text = "<tool_call>\n<function=add>\n<parameter=a>\n1\n</parameter>\n</function>\n</tool_call>"
    [call] = read_rollout("q", text).turns[0].calls
    assert (call.name, call.arguments) == ("add", {"a": "1"})


def soup(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


TAGS = ["think", "answer", "search", "information", "tool_call", "tool_response"]
ANYTHING = soup(
    *[f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")],
    *["<|im_end|>", "<|im_start|>user\n", "<|im_start|>assistant\n", "\nThought: ", "\n```\n"],
    *["\nAction: Go[", "\nAction: Finish[a]", "\nObservation: ", "]", " ", "a", "\ud83d", CALL],
)


@given(ANYTHING, st.sampled_from(["q", OPENED, "<search> <information> Thought Finish["]))
def test_nothing_a_policy_writes_raises_or_earns_trust(text, prompt):
    flat = read_rollout(prompt, text)
    masked = read_rollout(prompt, text, environment_spans=[], trust_inline=True)
    chat = read_rollout(prompt, [{"role": "assistant", "content": text}])
    assert len(masked.turns) == len(chat.turns) == 1
    assert all(text[slice(*turn.span)] == turn.raw for turn in flat.turns)
    for turn in flat.turns + masked.turns + chat.turns:
        assert turn.reply is None
        assert not any(result.trusted for result in turn.results)
    assert pickle.loads(pickle.dumps(flat)) == flat


@given(ANYTHING, ANYTHING, ANYTHING)
def test_the_environments_text_is_never_the_policys(before, heard, after):
    heard = f"SECRET{heard}SECRET"
    span = (len(before), len(before + heard))
    for turn in read_rollout("q", before + heard + after, environment_spans=[span]).turns:
        assert "SECRET" not in turn.text + turn.thinking + turn.raw + repr(turn.calls)


@given(soup("<think>", "</think>", "a", "b ", "\n"), st.sampled_from(["q", OPENED]))
def test_the_reader_and_the_verifier_see_the_same_text(text, prompt):
    assert read_rollout(prompt, text).final_text == visible_ending(text, prompt).text
