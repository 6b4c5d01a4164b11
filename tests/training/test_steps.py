"""Steps in training: what a reply earns, and which tokens each step's advantage lands on."""

import json
from random import Random

import chat_templates
import pytest
from trl_runs import END, FIND, build, logged, search

from fairturn.judge import Score, SpecError, load
from fairturn.parsers import read_rollout, read_rollouts
from fairturn.training import reward_function, turn_advantages

# Tokens that end a step and begin the next, that open a step, and that hold part of a character.
MERGES = ["\n\n", ".\n\n", ".\n\nS", "\n\nT", "\n\n😀".encode()[:4], "算式".encode()[2:5]]


def checker(rollout):
    def mark(turn):
        if turn.step is None:
            return Score.skipped()
        return Score.failed("down") if "down" in turn.text else Score(value="bad" not in turn.text)

    return Score.skipped(turns=list(map(mark, rollout.turns)))


CHECKER = {"type": "function", "call": checker, "turns": True}


def rewards(*completions, **options):
    reward = reward_function(CHECKER, turns="merged", **{"steps": True} | options)
    return reward(prompts=["?"] * len(completions), completions=completions)


def test_merged_pays_the_worst_step_however_the_reply_is_cut():
    many = "ok\n\n" * 5000
    assert rewards("ok", many, "bad", f"{many}bad", f"bad\n\n{many}") == [1, 1, 0, 0, 0]
    assert rewards("ok;bad", "ok;ok", steps=";") == [0, 1]


def test_a_failed_step_is_neutral_unless_another_is_wrong():
    assert rewards("ok", "bad", "ok\n\ndown", "bad\n\ndown") == [1, 0, 1 / 3, 0]


@pytest.mark.parametrize("method", ["merged", "gigpo", "mt_grpo", "progress"])
def test_no_method_pays_for_more_steps(method):
    rollouts = [read_rollout("?", "ok\n\n" * count, steps=True) for count in (1, 2, 50)]
    found = turn_advantages(load(CHECKER).run(rollouts), method=method, rollouts=rollouts)
    assert not any(value for own in found for value in own)


def test_under_progress_padding_does_not_hide_a_wrong_step():
    replies = ["ok\n\nok", "ok\n\nok", "ok\n\n" * 300 + "bad"]
    scores = load(CHECKER).run(read_rollout("?", text, steps=True) for text in replies)
    padded = turn_advantages(scores, method="progress")[2]
    assert padded[-1] < 0 and max(padded) == 0


def test_a_steps_column_cuts_the_reply_and_the_log_is_cut_the_same_again(tmp_path):
    reward = reward_function(CHECKER, turns="merged", steps=True, log=tmp_path / "log.jsonl")
    reward(prompts=["?"] * 2, completions=["a bad", "a\n\nb\n\nc"], steps=[["a", "bad"], None])
    assert [len(one.turns) for one in read_rollouts(tmp_path / "log.jsonl")] == [2, 3]


def test_verl_refuses_steps_for_turn_credit():
    from fairturn.training.verl_turns import estimate_advantages

    with pytest.raises(SpecError, match="use TurnGRPOTrainer"):
        estimate_advantages([], [], {"fairturn": {"steps": True}}, [])


def merging_tokenizer():
    """Byte-level, with no splitting into words, so that its merges cross any boundary."""
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    plain = chat_templates.byte_tokenizer("qwen2_5", ["<|im_start|>", END], END)
    data = json.loads(plain.backend_tokenizer.to_str())
    data["pre_tokenizer"]["use_regex"] = False
    vocabulary, letters = data["model"]["vocab"], bytes_to_unicode()
    vocabulary |= {token["content"]: token["id"] for token in data["added_tokens"]}
    for merged in MERGES:
        token = "".join(map(letters.get, merged.encode() if isinstance(merged, str) else merged))
        for end in range(2, len(token) + 1):
            if token[:end] not in vocabulary:
                vocabulary[token[:end]] = len(vocabulary)
                data["model"]["merges"].append([token[: end - 1], token[end - 1]])
    data["model"]["merges"].append([".", letters[10] * 2])
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(data)),
        eos_token=END,
        pad_token=END,
        chat_template=plain.chat_template,
    )


def fallback_tokenizer():
    """As Llama 2's: spaces are marks that the decoder strips, and rare characters are bytes."""
    from tokenizers import Tokenizer, decoders, models, normalizers
    from transformers import PreTrainedTokenizerFast

    pieces = [f"<0x{byte:02X}>" for byte in range(256)] + list("▁abdkoST.") + ["▁o", "▁b"]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    inner = Tokenizer(models.BPE(vocabulary, [("▁", "o"), ("▁", "b")], byte_fallback=True))
    inner.normalizer = normalizers.Replace(" ", "▁")
    inner.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1),
        ]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=inner,
        eos_token=END,
        pad_token=END,
        chat_template=chat_templates.source("qwen2_5"),
    )


def numbered(rollout):
    """Each step of the first rollout gets an advantage of its own: (1 + its number) / 200."""
    is_first = "Other" not in rollout.final_text
    values = [(n + 1) / 100 * is_first for n in range(len(rollout.turns))]
    return Score.skipped(turns=[Score(value=value) for value in values])


def turn_of_each_token(folder, script, tokenizer=None, **options):
    """By the gradient of TRL's real loss. The environment's tokens get -1."""
    other = [*script[:-1], "Other##\n\n" * 40 + END]
    trainer = build(
        folder,
        {"type": "function", "call": numbered, "turns": True},
        options.pop("scripts", [script, other]),
        tokenizer=tokenizer,
        config={"num_generations": 2, "gradient_accumulation_steps": 1}
        | {"max_completion_length": 1500},
        **{"steps": True} | options,
    )
    trainer.train()
    decode = trainer.processing_class.decode
    [(ids, pull)] = [pair for pair in trainer.pulls if "Other" not in decode(pair[0])]
    return ids, [round(200 * value) - 1 for value in pull[: len(ids)]]


def pieces(tokenizer, ids, turns):
    """The text of the tokens that each turn got."""
    return [
        tokenizer.decode([i for i, own in zip(ids, turns, strict=True) if own == turn])
        for turn in range(max(turns) + 1)
    ]


@pytest.fixture(autouse=True)
def _quiet(monkeypatch):
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")


@pytest.mark.parametrize("make", [merging_tokenizer, fallback_tokenizer])
@pytest.mark.parametrize("prompt", [None, "Peru?"], ids=["chat", "text"])
def test_each_token_gets_the_advantage_of_the_step_that_it_begins_in(tmp_path, make, prompt):
    random, tokenizer = Random(0), make()
    words = ["So", "Then", "ok.", "bad", "算式", "😀a", "é.", "$$a\n\nb$$"]
    steps = [" ".join(random.choices(words, k=random.randint(1, 3))) for _ in range(30)]
    steps[0] = f"<think>{steps[0]}\n\n{steps[1]}</think>{steps[0]}"
    text = "\n\n".join(steps) + END
    ids, turns = turn_of_each_token(tmp_path, [text], tokenizer, prompt=prompt)

    # The tokenizer's own offsets, which the trainer never sees, say where each token lies.
    owners = [n for n, step in enumerate(steps) for _ in step + "\n\n"] + [29] * len(END)
    spans = tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    firsts = [next((at for at in range(*span) if text[at].strip()), span[0]) for span in spans]
    assert turns == [owners[at] for at in firsts]
    if make is merging_tokenizer:
        assert {".\n\nS", "\n\nT", "\n\n\ufffd"} <= {tokenizer.decode([i]) for i in ids}


def test_steps_follow_tool_turns_and_a_cut_off_reply_keeps_its_last_step(tmp_path):
    tokenizer = merging_tokenizer()
    ids, turns = turn_of_each_token(
        tmp_path, [FIND, "a ## b ## unfinis"], tokenizer, tools=[search], steps="##"
    )
    assert pieces(tokenizer, ids, turns) == [FIND, "a ## ", "b ## ", "unfinis"]
    assert len(logged(tmp_path)[0]["advantages"]) == 4 and -1 in turns


def replaying(ids, **extra):
    def rollout_func(prompts, trainer):
        encode = trainer.processing_class.encode
        rows = [ids, encode("Other\n\n" * 9 + END)]
        masks = [[1] * len(row) for row in rows]
        found = {"prompt_ids": [encode("?")] * 2, "completion_ids": rows, "env_mask": masks}
        return found | {"logprobs": None} | extra

    return rollout_func


@pytest.mark.parametrize("make", [merging_tokenizer, fallback_tokenizer])
def test_bytes_that_form_no_character_move_no_later_step(tmp_path, make):
    tokenizer = make()
    stray = tokenizer.encode("😀")[:1] * 200
    first = tokenizer.encode("a é") + stray + tokenizer.encode("é a\n\n")
    ids = first + tokenizer.encode("bad\n\n") + tokenizer.encode("ok" + END)
    options = {"rollout_func": replaying(ids), "scripts": None}
    found = pieces(tokenizer, *turn_of_each_token(tmp_path, [], tokenizer, **options))
    assert found[1:] == ["bad\n\n", "ok" + END]


@pytest.mark.parametrize("content", ["a\n\nb", "other\n\nwords\n\nhere"])
def test_a_users_message_is_found_in_the_tokens_or_else_they_are_judged(tmp_path, content):
    tokenizer = merging_tokenizer()
    ids = tokenizer.encode("<think>a\n\nb</think>a\n\nb" + END)
    chats = [[{"role": "assistant", "content": text}] for text in (content, "Other\n\n" * 9)]
    options = {"rollout_func": replaying(ids, chat=chats), "messages_column": "chat"}
    found = turn_of_each_token(tmp_path, [], tokenizer, scripts=None, **options)
    assert pieces(tokenizer, *found) == ["<think>a\n\nb</think>a\n\n", "b" + END]


def test_gigpo_takes_a_cut_reply_as_one_action():
    texts = ["ok\n\n" * 3, "ok\n\n" * 7, "ok\n\nbad\n\nok"]
    rollouts = [read_rollout("?", text, steps=True) for text in texts]
    judge = load({"type": "weighted", "parts": {"right": lambda _: 1, "steps": CHECKER}})
    short, long, wrong = turn_advantages(judge.run(rollouts), method="gigpo", rollouts=rollouts)
    assert len({*short, *long}) == len(set(wrong)) == 1
    assert wrong[0] < 0 < short[0]
