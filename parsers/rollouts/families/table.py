"""The spellings of each model family, and of the protocols that a prompt can teach any model."""

from dataclasses import replace

from .family import Call, Family, Regex, Result


def _headers(spelling: str, **roles: str) -> dict[str, str]:
    """A header for each word that can stand at the `*`. The usual roles need no mention."""
    roles = {role: role for role in ("system", "user", "assistant", "tool")} | roles
    return {spelling.replace("*", word): role for word, role in roles.items()}


_QWEN = Family(
    name="qwen",  # Its thinking, calls and results are the protocols below.
    headers=_headers("<|im_start|>*<|im_sep|>")
    | _headers("<|im_start|>*\n", developer="system", environment="tool"),
    ends=("<|im_end|>", "<|endoftext|>"),
)
_LFM2 = replace(
    _QWEN,
    name="lfm2",
    signs=("<|tool_call_start|>", "<|startoftext|>"),
    calls=(Call("<|tool_call_start|>", "<|tool_call_end|>", ("json", "python")),),
    results=(Result("<|tool_response_start|>", "<|tool_response_end|>"),),
)
_OLMO = replace(
    _QWEN,
    name="olmo",
    signs=("<function_calls> {name}(", "<|im_start|>environment"),
    calls=(Call("<function_calls>", "</function_calls>", ("python",)),),
)
# These three share their headers, so a prompt may not tell them apart.
_CHATML = replace(_LFM2, name="chatml", signs=(), calls=_LFM2.calls + _OLMO.calls)

_HARMONY_HEAD = r"(?:[^<\n]{0,32}<\|(?:channel|constrain)\|>){0,2}[^<\n]{0,32}<\|message\|>"
_GPT_OSS = Family(
    name="gpt-oss",
    signs=("<|channel|>",),
    headers=_headers("<|start|>*<|message|>", developer="system")
    | {"<|start|>assistant": "assistant"},
    ends=("<|return|>", "<|call|>", "<|endoftext|>"),
    thinking=((Regex(r"<\|channel\|>[^<\n]{0,40}<\|message\|>"), ""),),  # Any other channel.
    breaks=(
        Regex(r"<\|channel\|>final" + _HARMONY_HEAD),
        # Commentary is for the user only where it leads up to a call.
        Regex(
            r"<\|channel\|>commentary<\|message\|>"
            r"(?=[^<]*+<\|end\|><\|start\|>assistant(?:<\|channel\|>\w{1,16})? to=)"
        ),
        "<|end|><|start|>assistant",
        "<|end|>",
    ),
    calls=(
        Call(Regex(r"<\|channel\|>\w{1,16} to=functions\.{name}" + _HARMONY_HEAD)),
        Call(Regex(r"to=functions\.{name}" + _HARMONY_HEAD)),
        Call(Regex(r"<\|channel\|>\w{1,16} to={name}" + _HARMONY_HEAD), "", ("json", "text")),
        Call(Regex("to={name}" + _HARMONY_HEAD), "", ("json", "text")),
    ),
    results=(
        Result(
            Regex(r"<\|start\|>(?!(?:system|developer|user|assistant)\b){name}" + _HARMONY_HEAD),
            "<|end|>",
        ),
    ),
    result_syntax="json",
    stripped=Family(
        name="gpt-oss",
        signs=(
            Regex(r"""\Aanalysis[\w\\$(*"]"""),
            Regex(r"\Afinal[A-Z\d\\$]"),
            Regex(r"\A(?:commentary)? ?to=functions\."),
            Regex("assistant(?:final|analysis|commentary| to=functions)"),
        ),
        thinking=((Regex(r"(?:\A|assistant)(?:analysis|commentary)"), ""),),
        breaks=(Regex(r"(?:\A|assistant)final"),),
        calls=(
            Call(
                Regex(
                    r"(?:\A|assistant)(?:analysis|commentary)? ?to=functions\."
                    r"(?P<name>[\w./-]{1,128}?)(?:commentary)? ?(?:json)?(?![\w./-])"
                )
            ),
        ),
        results=(
            Result(
                Regex(r"functions\.{name} to=assistant(?:commentary)?"),
                Regex(r"(?=assistant(?:final|analysis|commentary| to=|\Z))"),
            ),
        ),
        result_syntax="json",
        ignored=(Regex(r"assistant\Z"),),
    ),
)

_ATEM_CALL = Call('<atem:invoke name="{name}">', "</atem:invoke>", ("xml",))
_ATEM_RESULT = Result('<tool_output name="{name}">', "</tool_output>")
_ATEM_LIST = ("<atem:function_calls>", "</atem:function_calls>")
_MUSE = Family(
    name="muse",
    signs=("<|eot|>", "<|eom|>", "to=self<|message|>", "to=user<|message|>", "<|message|><atem:"),
    headers={"<|start|>tool {name}<|message|>": "tool", **_GPT_OSS.headers},
    ends=("<|eot|>",),
    thinking=(("to=self<|message|>", ""),),
    breaks=(Regex(r"to=(?!self<){name}<\|message\|>"), "<|eom|><|start|>assistant", "<|eom|>"),
    calls=(_ATEM_CALL,),
    results=(_ATEM_RESULT,),
    ignored=(*_ATEM_LIST, "<|message|>"),
    stripped=Family(
        name="muse",
        signs=(Regex(r"\A ?to=(?:self|user|commentary|{name}<atem:)"), "assistant to=user"),
        thinking=((Regex(r"(?:\A|assistant) ?to=self"), ""),),
        breaks=(Regex(r"(?:\A|assistant) ?to=(?:{name}(?=<atem:)|user|commentary)"),),
        calls=(_ATEM_CALL,),
        results=(_ATEM_RESULT._replace(opens=f"tool {{any}}{_ATEM_RESULT.opens}"),),
        ignored=(*_ATEM_LIST, Regex(r"assistant\Z")),
    ),
)

_MISTRAL = Family(
    name="mistral",
    signs=("[THINK]", "[/THINK]", "[TOOL_CALLS]", "[TOOL_RESULTS]"),
    headers={
        **dict.fromkeys(("[INST]", "<</SYS>>"), "user"),
        **dict.fromkeys(("[SYSTEM_PROMPT]", "[AVAILABLE_TOOLS]", "[MODEL_SETTINGS]"), "system"),
        "<<SYS>>": "system",
        "[/INST]": "assistant",
    },
    ends=("</s>",),
    thinking=(("[THINK]", "[/THINK]"),),
    calls=(
        Call("[TOOL_CALLS]{name}[CALL_ID]{any}[ARGS]"),
        Call("[TOOL_CALLS] {name} [ARGS]"),
        Call("[TOOL_CALLS]"),
    ),
    results=(
        Result("[TOOL_RESULTS]{any}[TOOL_CONTENT]", "[/TOOL_RESULTS]"),
        Result("[TOOL_RESULTS]", "[/TOOL_RESULTS]"),
    ),
    ignored=("[/SYSTEM_PROMPT]", "[/AVAILABLE_TOOLS]", "[/MODEL_SETTINGS]"),
    unmarked_thinking=Regex(""),
)

_GEMMA = Family(
    name="gemma",
    headers=_headers("<start_of_turn>*\n", model="assistant"),
    ends=("<end_of_turn>", "<eos>"),
)
_GEMMA_4 = Family(
    name="gemma-4",
    signs=("<|channel>", "<channel|>", "<|tool_call>", "<|tool_response>", "<|turn>"),
    headers=_headers("<|turn>*\n", model="assistant"),
    ends=("<turn|>", "<eos>"),
    thinking=(("<|channel>thought\n", "<channel|>"), ("<|channel>", "<channel|>")),
    calls=(
        Call("<|tool_call>call:{name}", "<tool_call|>", ("gemma",)),
        Call("<|tool_call>", "<tool_call|>", ("gemma",)),
    ),
    results=(Result("<|tool_response>", "<tool_response|>"),),
    result_syntax="gemma",
    ignored=("<|think|>",),
    unmarked_thinking=Regex("thought\n"),
    stripped=Family(
        name="gemma-4",
        signs=(Regex(r"\Athought\n"), Regex(r"call:{name}\{")),
        calls=(Call(Regex(r"call:{name}(?=\{)"), "", ("gemma_stripped",)),),
        results=(Result(Regex(r"response:{name}\{(?:value:)?"), "}"),),
    ),
)

_KEYED_CALL = Call("<tool_call>", "</tool_call>", ("arg_key", "xml", "json"))
_TOOL_RESPONSE = Result("<tool_response>", "</tool_response>")
_GLM = Family(
    name="glm",
    signs=("[gMASK]", "<arg_key>", "<|observation|>", "<tool_call>{name} </tool_call>"),
    headers=_headers("<|*|>", observation="tool"),
    ends=("<|endoftext|>", "<|user|>", "<|observation|>"),
    calls=(_KEYED_CALL,),
    results=(_TOOL_RESPONSE,),
)
_PHI = Family(
    name="phi", signs=("<|end|>",), headers=_headers("<|*|>"), ends=("<|end|>", "<|endoftext|>")
)
_LAGUNA = replace(
    _GLM,
    name="laguna",
    # In an XML document the opening tag comes first.
    signs=("〈|EOS|〉", Regex(r"\A[^<]*+(?:<(?!/?assistant>)[^<]*+)*+</assistant>")),
    headers={f"<{role}>": role for role in ("system", "user", "assistant")},
    ends=("</assistant>", "〈|EOS|〉"),
    ignored=("</system>", "</user>"),
)

_DEEPSEEK_CALL = "<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"
_DEEPSEEK = Family(
    name="deepseek",
    signs=("<｜tool▁", "<｜DSML｜"),
    headers={f"<｜{role.title()}｜>": role for role in ("system", "user", "assistant")},
    ends=("<｜end▁of▁sentence｜>",),
    calls=(
        Call(_DEEPSEEK_CALL[0] + "function<｜tool▁sep｜>{name}", _DEEPSEEK_CALL[1]),
        Call(_DEEPSEEK_CALL[0] + "{name}<｜tool▁sep｜>", _DEEPSEEK_CALL[1]),
        Call(*_DEEPSEEK_CALL),
        Call('<｜DSML｜ invoke name="{name}">', "</｜DSML｜ invoke>", ("xml",)),
    ),
    results=(
        Result("<｜tool▁output▁begin｜>", "<｜tool▁output▁end｜>"),
        Result("<tool_result>", "</tool_result>"),
    ),
    ignored=(
        Regex("<｜tool▁(?:calls|outputs)▁(?:begin|end)｜>"),
        Regex("</?｜DSML｜ ?(?:function_|tool_)?calls>"),
    ),
)

_LLAMA_CALL = Regex(r'(?=\{\s*(?:"type":\s*"function",\s*)?"name":\s*"{name}",\s*"parameters")')
_LLAMA = Family(
    name="llama",
    signs=("<|eot_id|>", "<|eom_id|>", "<|python_tag|>"),
    headers=_headers("<|start_header_id|>*<|end_header_id|>", ipython="tool"),
    ends=("<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|finetune_right_pad_id|>"),
    calls=(Call("<|python_tag|>", "", ("json", "python")),),
    bare_calls=(Call(_LLAMA_CALL),),
    result_syntax="json",
)

_INKLING = Family(
    name="inkling",
    signs=("<|content_", "<|end_message|>"),
    headers={f"<|message_{role}|>": role for role in ("system", "user")}
    | {"<|message_model|>": "assistant"},
    ends=("<|end_message|><|content_model_end_sampling|>", "<|content_model_end_sampling|>"),
    thinking=(("<|content_thinking|>", ""),),
    breaks=("<|end_message|><|message_model|>", "<|end_message|>", "<|content_text|>"),
    calls=(Call(Regex(r"(?<![\w./-])[\w./-]{0,128}+<\|content_invoke_tool_json\|>")),),
    results=(Result("<|message_tool|>{any}<|content_text|>", "<|end_message|>"),),
    unmarked_thinking=Regex(""),
)

_COHERE = Family(
    name="cohere",
    signs=(Regex(r"<\|(?:START|END)_(?:THINKING|RESPONSE|TEXT|ACTION|TOOL_RESULT)\|>"),),
    headers={
        f"<|START_OF_TURN_TOKEN|><|{word}_TOKEN|>": role
        for word, role in {"SYSTEM": "system", "USER": "user", "CHATBOT": "assistant"}.items()
    },
    ends=("<|END_OF_TURN_TOKEN|>",),
    thinking=(("<|START_THINKING|>", "<|END_THINKING|>"),),
    calls=(Call("<|START_ACTION|>", "<|END_ACTION|>"),),
    results=(Result("<|START_TOOL_RESULT|>", "<|END_TOOL_RESULT|>"),),
    result_syntax="cohere",
    ignored=(Regex(r"<\|(?:START|END)_(?:RESPONSE|TEXT)\|>"),),
)

_SEED = Family(
    name="seed",
    signs=("<seed:", "</seed:"),
    headers=_headers("<seed:bos>*\n"),
    ends=("<seed:eos>",),
    thinking=(("<seed:think>", "</seed:think>"),),
    calls=(Call("<seed:tool_call>", "</seed:tool_call>", ("xml",)),),
)

_KIMI_CALL = "<|tool_call_begin|>", "<|tool_call_end|>"
_KIMI = Family(
    name="kimi",
    signs=("◁think▷", "◁/think▷", "<|tool_calls_section_begin|>", _KIMI_CALL[0]),
    headers={
        "<|im_system|>system<|im_middle|>": "system",
        "<|im_system|>tool_declare<|im_middle|>": "system",
        "<|im_system|>{any}<|im_middle|>": "tool",
        "<|im_user|>{any}<|im_middle|>": "user",
        "<|im_assistant|>{any}<|im_middle|>": "assistant",
        "<|im_assistant|>": "assistant",
    },
    ends=("<|im_end|>",),
    thinking=(("◁think▷", "◁/think▷"),),
    calls=(
        Call(_KIMI_CALL[0] + " functions.{name}:{any}<|tool_call_argument_begin|>", _KIMI_CALL[1]),
        Call(_KIMI_CALL[0] + " {name}:{any}<|tool_call_argument_begin|>", _KIMI_CALL[1]),
        Call(*_KIMI_CALL),
    ),
    result_syntax="kimi",
    ignored=("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
    stripped=Family(
        name="kimi",
        signs=(Regex(r"## Return of {name}:\d"),),
        results=(Result(Regex(r"(?:tool)?## Return of {name}:\d+"), "assistant"),),
    ),
)

_MINIMAX = Family(
    name="minimax",
    signs=("<minimax:tool_call>", "]~b]"),
    headers=_headers("]~b]*\n", ai="assistant"),
    ends=("[e~[",),
    calls=(Call('<invoke name="{name}">', "</invoke>", ("xml",)),),
    message_results=(Result("<response>", "</response>"),),
    ignored=("<minimax:tool_call>", "</minimax:tool_call>", "]~!b["),
)

_SMOLVLM = Family(
    name="smolvlm",
    headers={f"<end_of_utterance>\n{role.title()}:": role for role in ("user", "assistant")}
    | {Regex(rf"\A(?:<[^<>]+>)?{role.title()}:"): role for role in ("system", "user")},
    ends=("<end_of_utterance>",),
)

# Of the families that share their headers, the first stands in where no sign tells them apart.
FAMILIES = {
    family.name: family
    for family in (
        *(_CHATML, _QWEN, _LFM2, _OLMO, _GPT_OSS, _MUSE, _MISTRAL, _GEMMA, _GEMMA_4, _GLM, _PHI),
        *(_LAGUNA, _DEEPSEEK, _LLAMA, _INKLING, _COHERE, _SEED, _KIMI, _MINIMAX, _SMOLVLM),
        Family(name="plain"),
    )
}
OTHER_NAMES = {
    "harmony": "gpt-oss",
    "diffusion-gemma": "gemma-4",
    "idefics": "smolvlm",
    "command": "cohere",
    "lfm": "lfm2",
    **dict.fromkeys(("qwq", "nemotron", "smollm", "hermes"), "qwen"),
    **dict.fromkeys(("magistral", "ministral", "devstral", "mixtral", "llama-2"), "mistral"),
}

PADDING = Family(
    name="padding",
    ends=("<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "</s>", "<eos>", "<pad>"),
)
"""A tokenizer can have these under any template, so they count at the very end of a text."""

UNKNOWN = Family(
    name="unknown",
    headers={
        spelling: role
        for family in (_QWEN, _LLAMA, _GEMMA, _DEEPSEEK, _PHI)
        for spelling, role in family.headers.items()
    },
    ends=tuple(end for f in (*FAMILIES.values(), PADDING) if f is not _LAGUNA for end in f.ends),
)
"""What is taken for a template's token while nothing says which family wrote a text."""

THINK_TAGS = Family(name="think", thinking=(("<think>", "</think>"), ("<thinking>", "</thinking>")))
TOOL_TAGS = Family(
    name="tool_call",
    calls=(Call("<tool_call>", "</tool_call>", ("xml", "python", "json")),),
    results=(_TOOL_RESPONSE,),
)
SEARCH_TAGS = {
    tag: Family(
        name="search",
        calls=(Call("<search>", "</search>", ("query",)),),
        results=(Result(f"<{tag}>", f"</{tag}>", may_be_cut=True),),
    )
    for tag in ("information", "result")
}
PYTHON_LIST = Family(
    name="python", bare_calls=(Call(Regex(r"(?=\[\s*{name}\()"), "", ("python",)),)
)
JSON_CALL = replace(PYTHON_LIST, name="json", bare_calls=_LLAMA.bare_calls, result_syntax="json")
