"""A sequence-classification model, loaded and run."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ...judge import JudgeError
from ...judge.loading import whole_weights
from ...parsers import DataError
from .encoding import Encoded, Encoder, by_length


@whole_weights()
def open_model(name: str, new_head: bool = False, **options: Any) -> tuple[Any, Any]:
    """The model and its tokenizer. Only safetensors are read, and none of its code is run."""
    head = {"num_labels": 1, "ignore_mismatched_sizes": True} if new_head else {}
    try:
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, loading = AutoModelForSequenceClassification.from_pretrained(
            name,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **head,
            **options,
        )
    except Exception as error:
        raise JudgeError(f"{name}: the model cannot be loaded: {error}") from error
    if not new_head and loading["missing_keys"]:
        raise JudgeError(
            f"{name} is no reward model: its scoring head would be random. Train it first. "
            "For a process reward model, name its layout with inputs"
        )
    if model.config.num_labels > 2:
        raise JudgeError(
            f"{name} has {model.config.num_labels} outputs, and a reward model one or two"
        )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    text = model.config.get_text_config()  # A model that also sees images has it only there.
    if getattr(text, "pad_token_id", None) is None:
        text.pad_token_id = tokenizer.pad_token_id
    tokenizer.pad_token_id = text.pad_token_id  # A decoder finds its last token by this.
    return model, tokenizer


def input_length(name: str, model: Any, tokenizer: Any, wanted: int | None, usual: int) -> int:
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    limit = min(positions or tokenizer.model_max_length, tokenizer.model_max_length)
    if wanted and wanted > limit:
        raise DataError(f"max_length is {wanted}, but {name} reads at most {limit} tokens")
    return wanted or min(limit, usual)


def usual_device() -> str:
    gpus = torch.cuda.device_count()
    return f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % gpus}" if gpus else "cpu"


def skip_unread_tokens(model: Any) -> None:
    """These heads read the first token alone, so the last layer need not finish the others."""
    if model.config.model_type in ("bert", "camembert", "electra", "roberta", "xlm-roberta"):
        after_attention = model.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, states: tuple(s[:, :1] for s in states))


def logits_of(model: Any, batch: dict[str, Any]) -> torch.Tensor:
    """One for each row. Of two outputs, the second means good."""
    logits = model(**batch).logits.float()
    return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]


@torch.inference_mode()
def predict(
    model: Any,
    encoder: Encoder,
    rows: Sequence[Encoded],
    batch_tokens: int,
    read: Callable[[Any, dict[str, Any]], torch.Tensor] = logits_of,
) -> torch.Tensor:
    logits, device = torch.empty(len(rows)), next(model.parameters()).device
    batches = list(by_length(rows, batch_tokens))
    # Fetched once at the end, so that a GPU works while the next batch is made.
    found = [read(model, encoder.batch([rows[i] for i in batch], device)) for batch in batches]
    if found:
        logits[[index for batch in batches for index in batch]] = torch.cat(found).cpu()
    return logits
