import gc
from unittest.mock import patch

import pytest
from toy_task import QUICK, WORDS, labelled, save

from fairturn.calibration import train


@pytest.fixture(scope="session")
def bases(tmp_path_factory):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", *WORDS])}
    core = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    core.normalizer, core.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]"
    )
    sizes = {
        "vocab_size": len(vocabulary),
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
    }
    sizes |= {"num_attention_heads": 2, "max_position_embeddings": 64}
    configs = {
        "encoder": transformers.BertConfig(**sizes),
        "decoder": transformers.LlamaConfig(**sizes),
    }
    folder = tmp_path_factory.mktemp("bases")
    torch.manual_seed(0)
    for name, config in configs.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return {name: str(folder / name) for name in configs}


@pytest.fixture(scope="session")
def trained(bases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    data = save(folder / "data.jsonl", labelled)
    metrics = train(data, folder / "model", base=bases["encoder"], **QUICK)
    return folder / "model", data, metrics


@pytest.fixture(autouse=True)
def few_slow_resamples():
    """They take over a second for each judge, and no test here reads their intervals."""
    with patch("fairturn.benchmarks.scoring.figures.SLOW_RESAMPLES", 3):
        yield


@pytest.fixture(autouse=True)
def quick_collections():
    """Each training run ends with a full collection, which need not walk all that is imported."""
    gc.freeze()
    yield
    gc.unfreeze()
