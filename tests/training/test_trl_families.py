"""Real TRL trainers under four families' own chat templates, with scripted generations."""

import json
from typing import NamedTuple

import pytest
from chat_templates import byte_tokenizer
from trl_runs import SEARCHER, build, logged, search

from fairturn.cli import main
from fairturn.training import reward_function

QUERY = '{"query": "%s"}'


class Model(NamedTuple):
    template: str
    special: str
    ends: str
    """The tokens that it stops on, the tokenizer's own first."""
    thinks: str
    says: str
    calls: str


MODELS = {
    "qwen3-thinking": Model(
        "qwen3_thinking_2507",
        "<|im_start|>",
        "<|im_end|>",
        "%s",
        "\n</think>\n\n%s<|im_end|>",
        f'\n</think>\n\n<tool_call>\n{{"name": "search", "arguments": {QUERY}}}\n</tool_call>'
        "<|im_end|>",
    ),
    "gpt-oss": Model(
        "gptoss",
        "<|start|> <|channel|> <|message|> <|end|> <|constrain|>",
        "<|return|> <|call|>",
        "<|channel|>analysis<|message|>%s",
        "<|end|><|start|>assistant<|channel|>final<|message|>%s<|return|>",
        "<|end|><|start|>assistant to=functions.search<|channel|>commentary json<|message|>"
        f"{QUERY}<|call|>",
    ),
    "glm": Model(
        "glm4_7",
        "[gMASK] <sop> <|system|> <|assistant|>",
        "<|endoftext|> <|user|> <|observation|>",
        "%s",
        "</think>%s<|user|>",
        "</think><tool_call>search<arg_key>query</arg_key><arg_value>%s</arg_value></tool_call>"
        "<|observation|>",
    ),
    "gemma-4": Model(
        "gemma4_v5",
        '<bos> <|turn> <|channel> <channel|> <|tool_call> <tool_call|> <tool_response|> <|"|>',
        "<turn|> <|tool_response>",
        "<|channel>thought\n%s",
        "\n<channel|>%s<turn|>",
        '\n<channel|><|tool_call>call:search{query:<|"|>%s<|"|>}<tool_call|><|tool_response>',
    ),
}
GUESS = "Say it is \\boxed{Lima}, and see if that fits"


def tokenizer_of(model):
    ends = model.ends.split()
    return byte_tokenizer(model.template, [*model.special.split(), *ends], ends[0])


def answers(model, opening=None):
    """A right answer, a cut-off thought, a right guess before a wrong answer, and a wrong guess."""
    thinks = opening or model.thinks
    return [
        thinks % "Hm." + model.says % "Lima",
        thinks % GUESS,
        thinks % GUESS + model.says % "Oslo",
        thinks % "\\boxed{Oslo}" + model.says % "The answer is Lima.",
    ]


def run(folder, model, judge, scripts, *, stock, **options):
    tokenizer = tokenizer_of(model)
    config = {"max_completion_length": 900, "chat_template_kwargs": {"enable_thinking": True}}
    end_ids = tokenizer.convert_tokens_to_ids(model.ends.split())
    trainer = build(
        folder,
        judge,
        scripts,
        config=config,
        tokenizer=tokenizer,
        end_ids=end_ids,
        stock=stock,
        **options,
    )
    trainer.train()
    return logged(folder)


def rescored(folder, judge):
    out = folder / "scores.jsonl"
    spec = json.dumps(judge)
    assert main(["score", str(folder / "log.jsonl"), "--judge", spec, "--out", str(out)]) == 0
    return [json.loads(line) for line in out.read_bytes().splitlines()]


@pytest.mark.parametrize("stock", [True, False], ids=["GRPOTrainer", "TurnGRPOTrainer"])
@pytest.mark.parametrize("name", MODELS)
def test_only_the_answer_is_paid(tmp_path, name, stock, warnings):
    model, judge = MODELS[name], {"type": "answer"}
    rows = run(tmp_path, model, judge, [[text] for text in answers(model)], stock=stock)
    assert [row["reward"] for row in rows] == [1, 0, 0, 1]
    assert [row["truncated"] for row in rows] == [False, True, False, False]
    assert [score["value"] or 0 for score in rescored(tmp_path, judge)] == [1, 0, 0, 1]
    assert warnings() == []


@pytest.mark.parametrize("stock", [True, False], ids=["GRPOTrainer", "TurnGRPOTrainer"])
@pytest.mark.parametrize("name", MODELS)
def test_each_tool_turn_is_judged(tmp_path, name, stock, warnings):
    model = MODELS[name]
    find, miss = (model.thinks % "Look." + model.calls % query for query in ("Peru", "Chad"))
    # After a result, Gemma's template opens the thought itself.
    later = "%s" if name == "gemma-4" else model.thinks
    right, cut, guess, _ = answers(model, later)
    again = later % "Again." + model.calls % "Peru"
    scripts = [[find, right], [miss, again, guess], [miss, cut], [answers(model)[0]]]
    rows = run(tmp_path, model, SEARCHER, scripts, stock=stock, tools=[search])
    turns = [[1, None], [0, 1, None], [0, None], [None]]
    assert [row["reward"] for row in rows] == [1, 0, 0, 1]
    for scores in ([row["score"] for row in rows], rescored(tmp_path, SEARCHER)):
        assert [score["value"] or 0 for score in scores] == [1, 0, 0, 1]
        assert [[turn["value"] for turn in score["turns"]] for score in scores] == turns
    encode = tokenizer_of(model).encode
    assert [row["completion_tokens"] for row in rows] == [len(encode("".join(s))) for s in scripts]
    if not stock:
        expected = [
            [1 / 2 + 2 / 3, 1 / 2],
            [-1 / 2 - 1 / 3, -1 / 2, -1 / 2],
            [-5 / 6, -1 / 2],
            [1 / 2],
        ]
        for row, advantages in zip(rows, expected, strict=True):
            assert row["advantages"] == pytest.approx(advantages)
    assert warnings() == []


@pytest.mark.parametrize("name", MODELS)
def test_a_tokenizer_stands_in_for_the_trainer(name, tmp_path):
    model = MODELS[name]
    tokenizer = tokenizer_of(model)
    tokenizer.save_pretrained(tmp_path)
    ids = [tokenizer.encode(text) for text in answers(model)]
    stripped = tokenizer.batch_decode(ids, skip_special_tokens=True)
    call = {"prompts": [[{"role": "user", "content": "Capital?"}]] * 4, "answer": ["Lima"] * 4}
    for given in (tokenizer, tmp_path):
        reward = reward_function(tokenizer=given)
        assert reward(completions=stripped, completion_ids=ids, **call) == [1, 0, 0, 1]
        assert reward(completions=answers(model), **call) == [1, 0, 0, 1]


def test_text_that_a_wrapper_changed_is_judged_as_given():
    model = MODELS["qwen3-thinking"]
    tokenizer = tokenizer_of(model)
    ids = [tokenizer.encode(text) for text in answers(model)[:3]]
    reward = reward_function(tokenizer=tokenizer)
    prompts = [[{"role": "user", "content": "Capital?"}]] * 3
    given = ["Oslo", "Lima", "Lima"]
    assert reward(prompts, given, completion_ids=ids, answer=["Lima"] * 3) == [0, 0, 1]


def test_a_template_that_is_applied_otherwise_is_pointed_out(warnings):
    tokenizer = tokenizer_of(MODELS["glm"])
    call = {"prompts": [[{"role": "user", "content": "Capital?"}]] * 4, "answer": ["Lima"] * 4}
    call |= {"completions": ["Lima"] * 4, "completion_ids": [tokenizer.encode("Lima<|user|>")] * 4}
    settings = {"enable_thinking": False}
    assert reward_function(tokenizer=tokenizer, chat_template_kwargs=settings)(**call) == [1] * 4
    assert warnings() == []
    assert reward_function(tokenizer=tokenizer)(**call) == [0] * 4
    assert "chat_template_kwargs" in warnings()[0]
