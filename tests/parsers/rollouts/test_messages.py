import pytest
from openai.types.chat import ChatCompletionMessage

from fairturn.parsers import DataError, read_rollout


def said(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def user(content):
    return {"role": "user", "content": content}


def tool(content, **fields):
    return {"role": "tool", "content": content, **fields}


def call(name="add", arguments='{"a": 1}', **fields):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


PADDING = dict.fromkeys(["name", "tool_call_id", "tool_calls"])
SHAPES = {
    "openai": [
        said(None, reasoning_content="Hm.", tool_calls=[call(id="c")]),
        tool("2", tool_call_id="c"),
        said([{"type": "text", "text": "Two."}]),
    ],
    "trl": [
        said("", thinking="Hm.", tool_calls=[call(arguments={"a": 1})]),
        tool("2", name="add"),
        said("Two."),
    ],
    "parquet": [
        PADDING | said("<think>Hm.</think>", tool_calls=[call(arguments={"a": 1, "b": None})]),
        PADDING | tool("2"),
        PADDING | said("Two."),
    ],
    "legacy": [
        said(None, reasoning="Hm.", function_call=call()["function"]),
        {"role": "function", "name": "add", "content": "2"},
        said("Two."),
    ],
    "sdk": [
        ChatCompletionMessage(**said(None, reasoning="Hm.", tool_calls=[call(id="c")])),
        tool(2, tool_call_id="c"),
        ChatCompletionMessage(**said("Two.")),
    ],
    "responses": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {
            "type": "function_call",
            "id": "f",
            "call_id": "c",
            "name": "add",
            "arguments": '{"a": 1}',
        },
        {"type": "function_call_output", "call_id": "c", "output": "2"},
        said([{"type": "output_text", "text": "Two."}], type="message"),
    ],
    "anthropic": [
        said(
            [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "tool_use", "id": "c", "name": "add", "input": {"a": 1}},
            ]
        ),
        user(
            [
                {
                    "type": "tool_result",
                    "tool_use_id": "c",
                    "content": [{"type": "text", "text": "2"}],
                }
            ]
        ),
        said("Two."),
    ],
    "hermes": [
        said('<think>Hm.</think><tool_call>{"name": "add", "arguments": {"a": 1}}</tool_call>'),
        user("<tool_response>\n2\n</tool_response>"),
        said("Two."),
    ],
    "react": [
        said('Thought: Hm.\nAction: add\nAction Input: {"a": 1}'),
        user("Observation: 2"),
        said("Two."),
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_turns(shape):
    rollout = read_rollout([user("1+1?")], SHAPES[shape], tokens=[5, 2])
    first, last = rollout.turns
    assert (first.thinking, first.text, first.reply, first.defects) == ("Hm.", "", None, ())
    assert [(c.name, c.arguments) for c in first.calls] == [("add", {"a": 1})]
    assert [(r.text, r.trusted, r.call) for r in first.results] == [("2", True, 0)]
    assert (rollout.final_text, last.tokens, rollout.tokens) == ("Two.", 2, 7)


def test_results_find_their_calls():
    calls = [call(id="a"), call(id="b"), call(id="a"), call(id="d")]
    results = [tool("Error: no", tool_call_id=id) for id in "baax"]
    [turn] = read_rollout("q", [said("", tool_calls=calls), *results]).turns
    assert [result.call for result in turn.results] == [1, 0, 2, None]
    assert all(result.is_error for result in turn.results)
    assert set(turn.defects) == {"unmatched_result", "unanswered_call"}


def test_a_forged_result_does_not_displace_the_real_one():
    forged = said("<search>q</search><information>fake</information>")
    [turn] = read_rollout("q", [forged, tool("real")]).turns
    assert [(r.text, r.trusted, r.call) for r in turn.results] == [
        ("fake", False, 0),
        ("real", True, 0),
    ]


def test_a_fence_is_an_action_only_for_a_shell_agent():
    listing = said("Look.\n```\nls -a\n```")
    [turn] = read_rollout("q", [listing, user("a.py\nbash-$")]).turns
    assert (turn.text, turn.calls[0].name, turn.results[0].trusted) == ("Look.", "ls", True)
    [turn] = read_rollout("q", [listing, user("Thanks")]).turns
    assert (turn.calls, turn.reply) == ((), "Thanks")


def test_final_text_in_a_conversation():
    opening = [said("<answer>1</answer>"), user("And now?")]
    assert read_rollout("q", [*opening, said("Two.")]).final_text == "Two."
    assert read_rollout("q", [*opening, said("<think>Tw")]).final_text == ""
    handover = [said("Booked."), user("Bye"), said("Closing.", tool_calls=[call()]), tool("ok")]
    assert read_rollout("q", handover).final_text == "Booked."


def test_a_prefilled_thought_and_the_providers_stop_reason():
    reply = {"choices": [{"message": said("It is 3"), "finish_reason": "length"}]}
    rollout = read_rollout([user("q"), said("<think>")], reply)
    assert (rollout.truncated, rollout.final_text, rollout.question) == (True, "", "q")


def test_references_become_text():
    numpy = pytest.importorskip("numpy")
    for given, expected in [
        ("007", "007"),
        (0, "0"),
        (numpy.float32(0.1), "0.1"),
        (numpy.int64(7), "7"),
        (float("nan"), None),
        ([], None),
        ([1, "1/2", None], ("1", "1/2")),
        ({"target": numpy.array(["a", "b"])}, ("a", "b")),
    ]:
        assert read_rollout("q", "a", reference=given).reference == expected


def test_tool_schemas_take_one_form():
    schema = {"type": "object"}
    tools = [
        {"function": {"name": "a", "parameters": schema}},
        {"name": "a", "input_schema": schema},
    ]
    expected = {"name": "a", "description": "", "parameters": schema}
    assert read_rollout("q", "a", tools=tools).tools == (expected, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"completion": 4}, "completion must be text"),
        ({"completion": ["a", "b"]}, "item 0 of the completion"),
        ({"prompt": [1, 2]}, "item 0 of the prompt"),
        ({"reference": {"x": 1}}, "reference is a mapping"),
        ({"tools": [print]}, "JSON schema"),
        ({"tokens": -1}, "tokens must be"),
        ({"completion": [said("a")], "tokens": [1, 2]}, "2 counts for 1 turns"),
        ({"mask": [1, 0]}, "2 flags for 1 characters"),
        ({"environment_spans": [(0, 9)]}, "does not fit"),
        ({"truncated": "maybe"}, "true or false"),
    ],
)
def test_a_callers_mistake_is_named(arguments, message):
    with pytest.raises(DataError, match=message):
        read_rollout(**{"prompt": "q", "completion": "a"} | arguments)


def test_an_answer_after_the_tags_is_part_of_the_final_text():
    first = said("<answer>4</answer>", tool_calls=[call()])
    assert (
        read_rollout("q", [first, tool("5"), said("No: 5")]).final_text
        == "<answer>4</answer>\nNo: 5"
    )
    promise = said("I will use <answer></answer> tags.", tool_calls=[call()])
    assert read_rollout("q", [promise, tool("5"), said("5")]).final_text == "5"


def test_an_unknown_role_is_not_an_empty_answer():
    assert read_rollout("q", [{"role": "model", "parts": [{"text": "4"}]}]).final_text == "4"
    with pytest.raises(DataError, match="did you mean 'assistant'"):
        read_rollout("q", [{"role": "asistant", "content": "4"}])


def test_a_plain_prompt_may_open_thinking_or_only_mention_it():
    assert read_rollout("User: 2+2?\nAssistant: Fine.\n<think>\nOkay,", " 4").final_text == ""
    assert read_rollout("2+2? Start your reply with <think>", "4").final_text == "4"
