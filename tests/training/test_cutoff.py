import pytest

from fairturn import training

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CLOSING = "\n</think>\n\n"


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")


def write(cutoff, tokenizer, prompt, wish, steps=30):
    """The text of a policy that writes `wish`, then ` a` for ever, unless it is overruled."""
    ids, wanted = tokenizer.encode(prompt), tokenizer.encode(wish + " a" * steps)
    start = len(ids)
    for _ in range(steps):
        scores = cutoff(torch.tensor([ids]), torch.zeros(1, len(tokenizer)))[0]
        ids.append(int(scores.argmax()) if scores.isinf().any() else wanted.pop(0))
    return tokenizer.decode(ids[start:])


def test_a_real_model_is_cut_off_row_by_row_and_then_goes_on(tokenizer):
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    head = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n{}".format
    prompts = [
        head("What is the capital of France?", "<think>\n"),
        head("Why is the sky blue? Please explain it.", "<think>\n"),
        head("Say what <think> means.", ""),
    ]
    batch = tokenizer(prompts, return_tensors="pt", padding=True)
    cutoff = training.ThinkingCutoff(tokenizer, [0, 4, 0])

    def generate(*processors):
        out = model.generate(**batch, max_new_tokens=13, logits_processor=list(processors))
        return out[:, batch.input_ids.shape[1] :].tolist()

    free, cut, closing = generate(), generate(cutoff), tokenizer.encode(CLOSING)
    assert cut[0][: len(closing)] == closing
    assert tokenizer.decode(cut[0][len(closing) :], skip_special_tokens=True).strip()
    assert cut[1][: 4 + len(closing)] == free[1][:4] + closing
    assert cut[2] == free[2]


@pytest.mark.parametrize(
    "how", [{"do_sample": True, "top_k": 5}, {"num_beams": 2}, {"no_repeat_ngram_size": 1}]
)
def test_samples_and_beams_keep_their_prompts_allowance_in_every_call(tokenizer, how):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    model, closing = transformers.LlamaForCausalLM(config), tokenizer.encode(CLOSING)
    cutoff = training.ThinkingCutoff(tokenizer, torch.tensor([1, 3]))
    copies = 1 if "no_repeat_ngram_size" in how else 2
    for prompts in (["Q? <think>", "Why so? <think>"],) * 2 + (["<think>"] * 2,):
        batch = tokenizer(prompts, return_tensors="pt", padding=True)
        out = model.generate(
            **batch,
            **how,
            num_return_sequences=copies,
            max_new_tokens=10,
            logits_processor=[cutoff],
        )
        for index, row in enumerate(out[:, batch.input_ids.shape[1] :].tolist()):
            assert row[(1, 3)[index // copies] :][: len(closing)] == closing


@pytest.mark.parametrize(
    ("prompt", "wish", "start"),
    [
        ("Q?", "So.<think> b b b b b b", f"So.<think> b b b b{CLOSING} b b a"),
        ("Q? <think>", ".</think> c c c c", ".</think> c c c c a a"),
        ("Q? <think>", " b b b</", " b b b</think>\n\n a"),
        ("Q? <think>", " b b b b<think>", f" b b b b{CLOSING}<think>{CLOSING} a"),
        ("Q? <think></think>", "", " a" * 30),
    ],
)
def test_tags_are_followed_however_they_are_tokenised(tokenizer, prompt, wish, start):
    assert write(training.ThinkingCutoff(tokenizer, 4), tokenizer, prompt, wish).startswith(start)


def test_special_tokens_as_tags_and_words_of_ones_own(tokenizer):
    tags, closing = ("<repo_name>", "<reponame>"), " Enough.<reponame>"
    cutoff = training.ThinkingCutoff(tokenizer, 2, tags=tags, closing=closing)
    assert write(cutoff, tokenizer, "Q?<repo_name>", "").startswith(f" a a{closing} a")
    told = training.ThinkingCutoff(tokenizer, 1, opened=True)
    assert write(told, tokenizer, "Q?", "").startswith(f" a{CLOSING} a")


def test_bad_settings_are_refused(tokenizer):
    for tokens in (-1, [], 2.5, "9", [1, None]):
        with pytest.raises(ValueError, match="whole number"):
            training.ThinkingCutoff(tokenizer, tokens)
    with pytest.raises(ValueError, match="closing must hold"):
        training.ThinkingCutoff(tokenizer, 1, closing="Stop.")
    with pytest.raises(ValueError, match="2 allowances for 1 sequences"):
        write(training.ThinkingCutoff(tokenizer, [1, 2]), tokenizer, "Q?", "")
