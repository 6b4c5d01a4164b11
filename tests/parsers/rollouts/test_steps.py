"""A reply cut into steps: where the cuts fall, and that nothing is lost by them."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairturn.parsers import DataError, read_rollout, read_rollouts
from fairturn.parsers.rollouts.parsed import as_completion


def texts(completion, steps=True, **options):
    return [turn.text for turn in read_rollout("?", completion, steps=steps, **options).turns]


@pytest.mark.parametrize(
    "steps",
    [
        ["One.", "Two\nlines.", "三"],
        ["Run:\n```py\na = 1\n\nb = 2\n```", "Done."],
        ["````md\n```\n\nx\n```\n\ny\n````", "~~~\na\n\nb\n~~~", "Done."],
        ["So $$a\n\n= b$$", "And \\[c\n\n= d\\]", "\\begin{align*}e\n\nf\\end{align*}"],
        ["It costs $$ and \\[ more", "a \\\\[2pt] b", "Done \\begin{x}."],
        ["Type `$$`", "or `$$`, or ```x``` here", "Done."],
        ["Well.", "<answer>1\n\n2</answer>"],
        ["Cut off in:\n```py\na = 1\n\nb ="],
        ["---\n\nOne.\n\n***\n\n\u200b\n\n\u3164", "Two.\n\n..."],
    ],
)
def test_blank_lines_cut_but_not_inside_a_block_or_before_nothing(steps):
    assert texts("\n\n".join(steps)) == steps


def test_blank_lines_may_hold_spaces_and_a_separator_is_literal():
    assert texts("a\r\n \t\r\n\r\nb") == texts("a\n \nb", "\n\n") == ["a", "b"]
    assert texts("a\nb\n\nc", "\n") == texts("a .* b.*c.*", ".*") == ["a", "b", "c"]
    assert texts("a\n\nb", False) == ["a\n\nb"]


def test_a_list_gives_exactly_its_steps_and_hides_no_text():
    assert texts("a\n\nb c\nd", ["a\n\nb", "", " c", "d"]) == ["a\n\nb", "", "c", "d"]
    assert texts("first a, then b!", ["a", "b"]) == ["first a, then", "b!"]
    with pytest.raises(DataError, match=r"step 2 \('a'\) is not in the reply"):
        texts("a b", ["b", "a"])


@pytest.mark.parametrize("steps", ["", 2, [1], {"a": 1}])
def test_other_values_are_refused(steps):
    with pytest.raises(DataError, match="steps must be true, a separator or a list"):
        texts("a", steps)


def test_thinking_is_not_cut_and_a_copy_in_it_moves_no_step():
    copy = "<think>a\n\nb</think>"
    turns = read_rollout("?", f"{copy}a\n\nb{copy}", steps=True).turns
    assert [(turn.text, turn.raw) for turn in turns] == [("a", f"{copy}a\n\n"), ("b", f"b{copy}")]
    assert turns[0].thinking and not turns[1].thinking
    unopened = read_rollout("?", "a\n\nb</think>a\n\nb", steps=True).turns
    assert [turn.raw for turn in unopened] == ["a\n\nb</think>a\n\n", "b"]


@pytest.mark.parametrize("completion", ["", " \n\n ", "<think>a\n\nb"])
def test_a_reply_that_says_nothing_is_one_empty_step(completion):
    [turn] = read_rollout("?", completion, steps=True).turns
    assert (turn.step, turn.text) == (0, "")


def test_only_the_final_reply_is_cut_and_its_last_step_is_the_one_cut_off():
    search = "Let me.\n\nLook.<search>x</search>"
    text = f"{search}<information>p\n\nq</information>a\n\nb"
    turns = read_rollout("?", text, steps=True, trust_inline=True, truncated=True).turns
    assert [(t.step, t.defects) for t in turns] == [(None, ()), (0, ()), (1, ("cut_off",))]
    assert not read_rollout("?", search, steps=True).has_steps


@pytest.mark.parametrize(
    "piece", ["a\n\n", "\n", " ", ".\n\n", "\\[\n\n", "`", "```\n", "~~~ x\n", "\\begin{a}x\n\n"]
)
def test_a_runaway_reply_is_cut_quickly_into_at_most_100_steps(piece):
    start = time.process_time()
    rollout = read_rollout("?", f"a{piece * 50_000}b", steps=True)
    assert time.process_time() - start < 3
    assert len(rollout.turns) <= 100 and rollout.turns[-1].text.endswith("b")


PIECES = [
    *"a|b c|é|😀|4|.| |\n|\n\n|\n \n|;|```|$$|\\[|\\]|<think>|</think>|<answer>|</answer>".split(
        "|"
    ),
    *["<|im_end|>", "<search>x</search>", "<information>y</information>", "Action: Finish[z]"],
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from([True, "\n", ";", " ", "a"]),
    st.sampled_from(["text", "message", "masked"]),
    st.booleans(),
)
def test_cutting_loses_nothing(text, steps, shape, flag):
    options = {"tokens": 37, "truncated": flag, "starts_in_thinking": flag}
    if shape == "masked":
        options["environment_spans"] = [(len(text) // 3, len(text) // 2)]
    completion = [{"role": "assistant", "content": text}] if shape == "message" else text
    whole = read_rollout("?", completion, **options)
    cut = read_rollout("?", completion, steps=steps, **options)
    assert cut.uncut() == whole and cut.final_text == whole.final_text
    assert read_rollout(None, json.loads(json.dumps(as_completion(cut)))) == cut
    own = [turn for turn in cut.turns if turn.step is not None]
    assert [turn.step for turn in own] == list(range(len(own)))
    assert len(own) < 2 or all(turn.text for turn in own)
    if shape == "text" and len(whole.turns) == 1 and whole.turns[0].raw == text:
        assert all(text[slice(*turn.span)] == turn.raw for turn in own)
    if "Finish" not in text:
        assert all(word in turn.raw for turn in own for word in turn.text.split())


def test_a_file_is_cut_only_on_request_and_by_its_own_steps_first(tmp_path):
    rows = [{"completion": "a b\n\nc", "steps": ["a", "b\n\nc"]}, {"completion": "a b\n\nc"}]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def read(**options):
        return [[turn.text for turn in one.turns] for one in read_rollouts(file, **options)]

    assert read() == [["a b\n\nc"]] * 2
    assert read(steps=True) == [["a", "b\n\nc"], ["a b", "c"]]
    assert read(steps=" ", family="qwen") == [["a", "b\n\nc"]] * 2
    file.write_text(json.dumps({"completion": "a", "steps": ["z"]}))
    with pytest.raises(DataError, match=r"rows.jsonl: line 1: step 1 \('z'\)"):
        read(steps=True)
    with pytest.raises(DataError, match="go in its 'steps' column"):
        read(steps=["a"])


def test_a_table_can_list_steps_and_say_how_to_cut(tmp_path):
    (file := tmp_path / "rows.csv").write_text(
        "completion,steps,cut_into_steps\n"
        "a b;c,\"['a', 'b;c']\",True\na b;c,,;\na b;c,,\na b;c,,false\n"
    )
    assert [len(one.turns) for one in read_rollouts(file)] == [2, 2, 1, 1]
