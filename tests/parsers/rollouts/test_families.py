"""Choosing a family, the families that TRL has no template for, and users' own."""

import json
import pickle
import runpy

import pytest
from chat_templates import ARGUMENTS, TOOLS

from fairturn.judge import load
from fairturn.parsers import DataError, read_rollout, read_rollouts, verify

J = json.dumps(ARGUMENTS)
XML = (
    "<{0}sku{1}>731</parameter><{0}shelf{1}>4</parameter><{0}reserved{1}>false</parameter>"
    '<{0}sites{1}>["Alba", "Brig"]</parameter>'
).format
GUESS = "\\boxed{58}"
SPELT = {
    "cohere": (
        "<|START_OF_TURN_TOKEN|><|USER_TOKEN|>Q?<|END_OF_TURN_TOKEN|>"
        "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>",
        f'<|START_THINKING|>{GUESS}<|END_THINKING|><|START_ACTION|>[{{"tool_call_id": "0", '
        f'"tool_name": "stock_level", "parameters": {J}}}]<|END_ACTION|><|END_OF_TURN_TOKEN|>',
        "<|START_OF_TURN_TOKEN|><|SYSTEM_TOKEN|><|START_TOOL_RESULT|>"
        '[{"tool_call_id": "0", "results": {"0": "Found"}, "is_error": null}]<|END_TOOL_RESULT|>'
        "<|END_OF_TURN_TOKEN|><|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>",
        "<|START_RESPONSE|>85<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    ),
    "seed": (
        "<seed:bos>user\nQ?<seed:eos><seed:bos>assistant\n",
        f"<seed:think>{GUESS}</seed:think><seed:tool_call><function=stock_level>"
        f"{XML('parameter=', '')}</function></seed:tool_call><seed:eos>",
        "<seed:bos>tool\nFound<seed:eos><seed:bos>assistant\n",
        "85<seed:eos>",
    ),
    "kimi": (
        "<|im_user|>user<|im_middle|>Q?<|im_end|><|im_assistant|>assistant<|im_middle|>",
        f"◁think▷{GUESS}◁/think▷<|tool_calls_section_begin|><|tool_call_begin|>"
        f"functions.stock_level:0<|tool_call_argument_begin|>{J}<|tool_call_end|>"
        "<|tool_calls_section_end|><|im_end|>",
        "<|im_system|>tool<|im_middle|>## Return of functions.stock_level:0\nFound<|im_end|>"
        "<|im_assistant|>assistant<|im_middle|>",
        "85<|im_end|>",
    ),
    "kimi stripped": (
        "<|im_user|>user<|im_middle|>Q?<|im_end|><|im_assistant|>assistant<|im_middle|>",
        f"<think>{GUESS}</think><|tool_call_begin|>functions.stock_level:0"
        f"<|tool_call_argument_begin|>{J}<|tool_call_end|>",
        "tool## Return of functions.stock_level:0\nFoundassistant",
        "85",
    ),
    "minimax": (
        "]~!b[]~b]user\nQ?[e~[\n]~b]ai\n<think>\n",
        f'{GUESS}</think><minimax:tool_call>\n<invoke name="stock_level">'
        + XML('parameter name="', '"')
        + "</invoke>\n</minimax:tool_call>[e~[",
        "\n]~b]tool\n<response>Found</response>[e~[\n]~b]ai\n<think>\n",
        "</think>85[e~[",
    ),
    "gemma-4 stopping on the result's token": (
        "<|turn>user\nQ?<turn|>\n<|turn>model\n",
        f"<|channel>thought\n{GUESS}<channel|><|tool_call>call:stock_level{J}<tool_call|>"
        "<|tool_response>",
        'response:stock_level{value:<|"|>Found<|"|>}<tool_response|><|channel>thought\n',
        "Hm.<channel|>85<turn|>",
    ),
}
ACME = {
    "thinking": {"opens": "<plan>", "closes": "</plan>"},
    "call": {"opens": "<use {name}>", "closes": "</use>"},
    "result": {"opens": "<got>", "closes": "</got>"},
    "headers": {"user": "<|u|>", "assistant": "<|a|>"},
    "ends": ["<|stop|>"],
}
SPELT["acme"] = (
    "<|u|>Q?<|stop|><|a|><plan>",
    f"{GUESS}</plan><use stock_level>{J}</use><|stop|>",
    "<got>Found</got><|a|>",
    "85<|stop|>",
)


@pytest.mark.parametrize("name", SPELT)
@pytest.mark.parametrize("masked", [False, True])
def test_a_tool_turn(name, masked):
    prompt, *pieces = SPELT[name]
    options = {"tools": TOOLS, "family": ACME if name == "acme" else None}
    if masked:
        rollout = read_rollout(prompt, pieces, mask=[1, 0, 1], **options)
    else:
        rollout = read_rollout(prompt, "".join(pieces), trust_inline=True, **options)
    first, last = rollout.turns
    assert (rollout.question, first.thinking, first.text, first.reply) == ("Q?", GUESS, "", None)
    assert [(call.name, call.arguments) for call in first.calls] == [("stock_level", ARGUMENTS)]
    assert [(result.text, result.trusted) for result in first.results] == [("Found", True)]
    assert (last.text, first.defects, last.defects) == ("85", (), ())
    assert pickle.loads(pickle.dumps(rollout)) == rollout


def test_the_shared_cases(gold):
    checker = runpy.run_path(str(gold("cases/check_rollouts.py")))
    total, failures = checker["run"](gold("cases/rollouts.jsonl"))
    assert total and failures == []


QWEN = "<|im_start|>user\nQ?<|im_end|>\n<|im_start|>assistant\n"
FOREIGN = [
    "[THINK]Hidden.[/THINK]4",
    "<|channel|>analysis<|message|>Hidden.<|end|><|start|>assistant<|channel|>final<|message|>4",
    "analysisHidden.assistantfinal4",
    "<|channel>thought\nHidden.<channel|>4",
    "<seed:think>Hidden.</seed:think>4",
    "◁think▷Hidden.◁/think▷4",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_a_policy_gains_nothing_by_another_familys_markers(text, warnings):
    from fairturn.judge.llm.transcript import response

    for known in (read_rollout(QWEN, text), read_rollout("Q?", text, family="Qwen/Qwen3-8B")):
        assert (known.final_text, known.turns[0].thinking) == (text, "")
    assert warnings() == []
    guessed = read_rollout("Q?", text)
    assert (guessed.final_text, guessed.family) == ("4", None)
    assert "Hidden." in [section.text for section in response(guessed)]
    assert load({"type": "format", "answer": False}).run([guessed])[0].value == 0
    read_rollout("Q?", text)
    [warning] = warnings()
    assert "family=" in warning


def test_only_its_own_marker_ends_a_familys_thought():
    text = "<|channel|>analysis<|message|>Done.</think>\\boxed{4}"
    assert read_rollout("Q?", text, family="gpt-oss").final_text == ""
    assert read_rollout("Q?", "<think>a[/THINK]4", family="mistral").final_text == ""
    assert read_rollout("Q?", "<think>a</think>4", family="mistral").final_text == "4"
    assert verify("[THINK]\\boxed{4}[/THINK]5", "4").correct is False


def test_commentary_is_said_aloud_only_before_a_call():
    aside = "<|channel|>commentary<|message|>\\boxed{4}<|end|><|start|>assistant"
    final = read_rollout("Q?", f"{aside}<|channel|>final<|message|>5", family="gpt-oss")
    assert final.final_text == "5"
    call = "<|channel|>analysis to=python code<|message|>print(1)<|call|>"
    [turn] = read_rollout("Q?", aside + call, family="gpt-oss").turns
    assert (turn.text, turn.calls[0].arguments) == ("\\boxed{4}", {"input": "print(1)"})


@pytest.mark.parametrize(
    ("text", "options", "remedy"),
    [
        ("thought\nSay \\boxed{4}\n5", {}, "skip_special_tokens=False"),
        ("Say \\boxed{4}5", {"family": "mistral"}, "skip_special_tokens=False"),
        (f"stock_level{J}Found 44", {"tools": TOOLS}, "skip_special_tokens=False"),
        ("Hm.</think>4", {}, "starts_in_thinking"),
    ],
)
def test_text_that_cannot_be_split_warns_once(text, options, remedy, warnings):
    for _ in range(2):
        read_rollout([{"role": "user", "content": "Q?"}], text, **options)
    [warning] = warnings()
    assert remedy in warning


def test_a_stripped_thought_that_is_cut_off_is_no_answer():
    assert read_rollout("Q?", "thought\nSay \\boxed{4}", truncated=True).final_text == ""


@pytest.mark.parametrize(
    "text",
    [
        "analysis: it is 4",
        "finally, 4",
        "[sqrt(2), sqrt(3)]",
        "[Point(x=1, y=2)]",
        "<user>Hi</user><assistant>4</assistant>",
        'Use "[INST]" or `[THINK]`.',
        '{"note": "no <think> here", "tags": ["</think>", "<|im_end|>"], "answer": 4}',
        "````\n```\n</think>\n```\n````\n4",
        "```\n<|channel|>analysis<|message|>a<|end|>\n```\n4",
    ],
)
def test_what_only_looks_like_a_marker_is_text(text, warnings):
    [turn] = read_rollout("What does [INST] Hi [/INST] mean?", text, tools=TOOLS).turns
    assert (turn.text, turn.calls, turn.defects, warnings()) == (text, (), (), [])


@pytest.mark.parametrize("answer", ["```python\nx = 4\n```", "```\nx = 4\n```", "Use `x`."])
def test_a_stray_fence_in_a_thought_does_not_swallow_the_answer(answer):
    assert read_rollout("Q?", f"<think>It`s\n```\nx</think>{answer}").final_text == answer


def test_a_fence_that_a_thought_mentions_opens_no_code():
    text = "<think>Put ``` around 58.\n</think>85, with no\n``` needed."
    assert read_rollout("Q?", text).final_text.startswith("85")


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("58?</think>85", {"family": "kimi", "starts_in_thinking": True}, "85"),
        ("58?◁/think▷85", {"family": "kimi", "starts_in_thinking": True}, "85"),
        ("analysis Maybe 58", {"family": "gpt-oss"}, ""),
        ("analysis\n- 58", {"family": "gpt-oss"}, ""),
        ("final**85**", {"family": "gpt-oss"}, "**85**"),
        ("85<|im_end|>", {"family": "phi"}, "85"),
    ],
)
def test_a_named_family_needs_no_sign(text, options, said):
    assert read_rollout("Q?", text, **options).final_text == said


def test_a_stray_fence_does_not_make_a_result_the_policys():
    call = f'<tool_call>{{"name": "stock_level", "arguments": {J}}}</tool_call>'
    text = f"```\n{call}<tool_response>```\n{GUESS}</tool_response>Unsure."
    assert read_rollout("Q?", text, tools=TOOLS).final_text == "Unsure."


@pytest.mark.parametrize(
    ("schema", "written", "value"),
    [
        ({"type": "string"}, "007", "007"),
        ({"type": "string"}, "\n\n  a\n\n", "\n  a\n"),
        ({"type": "number"}, "2", 2),
        ({"type": "integer"}, "007", "007"),
        ({"type": "integer"}, "true", "true"),
        ({"type": ["string", "null"]}, "None", None),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, " 7 ", 7),
        ({"enum": [1, 2]}, "2", 2),
        ({"$ref": "#/$defs/Flag"}, "True", True),
        ({"$ref": "#/properties/x"}, "[1]", [1]),
        ({"type": "object"}, "{'a': (1, None), 'b': 'it\\'s'}", {"a": [1, None], "b": "it's"}),
        ({"type": "array"}, "[a, b]", "[a, b]"),
    ],
)
def test_xml_arguments_take_the_schemas_type(schema, written, value):
    parameters = {"properties": {"x": schema}, "$defs": {"Flag": {"type": "boolean"}}}
    text = f"<tool_call><function=f><parameter=x>{written}</parameter></function></tool_call>"
    [turn] = read_rollout("Q?", text, tools=[{"name": "f", "parameters": parameters}]).turns
    assert json.dumps(turn.calls[0].arguments) == json.dumps({"x": value})


def test_python_calls_take_names_and_types_from_the_schema():
    text = "[stock_level('731', shelf='4', reserved=false, sites=('Alba', \"Brig\")), a-b(from=1)]"
    first, second = read_rollout("Q?", text, tools=TOOLS).turns[0].calls
    assert (first.arguments, second.name, second.arguments) == (ARGUMENTS, "a-b", {"from": 1})
    text = "<|tool_call_start|>[stock_level(sku=__import__('os').getcwd())]<|tool_call_end|>"
    assert not read_rollout("Q?", text, tools=TOOLS).turns[0].calls[0].valid


def test_a_family_can_come_from_a_file_or_a_column(tmp_path, warnings):
    (tmp_path / "acme.yaml").write_text("like: qwen\nthinking: {opens: <plan>, closes: </plan>}")
    text = "<plan>3</plan>4<|im_end|>"
    described = read_rollout("Q?", text, family=tmp_path / "acme.yaml")
    assert described.final_text == "4"
    names = [described.family, "GPT-4", str(tmp_path / "acme.yaml")]
    rows = [json.dumps({"completion": text, "model_family": name}) for name in names]
    (tmp_path / "rows.jsonl").write_text("\n".join(rows))
    texts = [rollout.final_text for rollout in read_rollouts(tmp_path / "rows.jsonl")]
    assert texts == ["4", "<plan>3</plan>4", "<plan>3</plan>4"]
    assert "'GPT-4'" in warnings()[0]
    named = read_rollouts(tmp_path / "rows.jsonl", family=ACME | {"like": "qwen"})
    assert {rollout.final_text for rollout in named} == {"4"}


@pytest.mark.parametrize(
    ("family", "message"),
    [
        ("gpt-os", "did you mean 'gpt-oss'"),
        ("missing.yaml", "missing.yaml"),
        ({"thinkin": {}}, "did you mean 'thinking'"),
        ({"thinking": ["<a>", "</a>"]}, "thinking: expected a mapping"),
        ({"ends": [" "]}, "ends.0: a marker needs"),
        ({"call": {"opens": "<c>", "syntax": "lisp"}}, "call.syntax"),
        (4, "a name or a description"),
    ],
)
def test_a_faulty_family_is_named(family, message):
    with pytest.raises(DataError, match=message):
        read_rollout("Q?", "4", family=family)
