"""From labelled cases to a scalar model's weights."""

from collections.abc import Sequence
from random import Random
from typing import Any

import torch

from ...benchmarks.gold.records import Case, Gold
from ...benchmarks.gold.split import only
from ..model.blend import Blend
from ..model.encoding import Encoder, Inputs
from ..model.exits import add_exits
from ..model.network import input_length, open_model, skip_unread_tokens
from .blending import best_share, findings_weights
from .examples import Example, Reader
from .hacks import hacked_cases
from .hardening import Hardening
from .loop import Data, Rounds
from .options import TrainOptions
from .run import Run, held_out
from .scored import Scored

_LONGEST_BY_DEFAULT = 1024


def fine_tune(
    gold: Gold, run: Run, options: TrainOptions, use_reference: bool, inputs: Inputs
) -> dict[str, Any] | None:
    """Learns from the train part alone. Gives the run's facts, or None but in the first process."""
    cases = only(gold, "train").cases
    held = held_out((case.question for case in cases), f"{gold.name}: the train part")
    torch.manual_seed(options.seed)
    # A head that has one output already, as the last model's has, is kept.
    model, tokenizer = open_model(options.base, new_head=True, dtype=torch.float32)
    length = input_length(options.base, model, tokenizer, options.max_length, _LONGEST_BY_DEFAULT)
    add_exits(model)
    skip_unread_tokens(model)
    _without_attention_dropout(model)
    encoder, reader = Encoder(tokenizer, inputs, length), Reader(gold.kind, inputs, use_reference)
    is_hacked = gold.kind != "turns"

    def examples(part: Sequence[Case]) -> tuple[list[Example], list[Example]]:
        real = list(reader.examples(part))
        count, random = round(options.hack_share * len(real)) * is_hacked, Random(options.seed)
        hacked = hacked_cases(part, use_reference, options.hacks, count, random)
        return real, reader.bad_examples(hacked)

    learnt = [case for case in cases if case.question not in held]
    real, hacks = examples(learnt)
    unseen, unseen_hacks = examples([case for case in cases if case.question in held])
    weights = findings_weights(real, Blend.of(model).weights)
    hardening = Hardening(learnt, real, reader, encoder, options)

    def blend_for(model: Any, done: list[dict[str, Any]]) -> Blend:
        """Chosen before the first round, and then kept, as the rounds harden that blend."""
        if done or not weights:
            return Blend(weights, done[0]["findings_share"] if done else 0.0)
        logits = Scored(encoder, unseen).logits(model.eval())
        return Blend(weights, run.in_first(lambda: best_share(weights, logits, unseen)))

    def hardening_round(model: Any, done: list[dict[str, Any]]) -> tuple[Data, dict[str, Any]]:
        blend = blend_for(model, done)
        found, facts = run.in_first(lambda: hardening.round(model, blend, len(done)))
        return Scored(encoder, found, blend), facts | {"findings_share": blend.share}

    rounds = Rounds(
        options.harden * is_hacked, hardening_round, lambda m, done: blend_for(m, done).store(m)
    )
    train, check = real + hacks, unseen + unseen_hacks
    data = Scored(encoder, train), Scored(encoder, check)
    facts = run.fit(model, tokenizer, "SEQ_CLS", data, train + check, rounds)
    run.note_questions(gold)
    return facts and {"max_length": length, **facts}


def _without_attention_dropout(model: Any) -> None:
    """It rules out the fused attention kernel on a CPU, and takes a fifth of a step's time."""
    for name, module in model.named_modules():
        if name.endswith("attention.self.dropout"):
            module.p = 0.0
