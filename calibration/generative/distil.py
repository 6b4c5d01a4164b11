"""From a teacher's traces to a chat model that judges, with its spec and its test figures."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from ..._support.runtime import run_sync
from ...benchmarks.gold.picked import without_hard, without_leaks
from ...benchmarks.gold.records import Gold, Kind
from ...benchmarks.gold.split import only
from ...benchmarks.scoring.entries import problem_with
from ...judge import Score, load
from ...judge.llm.base import RECORD, LLMJudge
from ...judge.providers.hf.json_grammar import UnwritableError
from ...judge.tools.toolbox import Toolbox
from ...parsers import DataError
from ..learning.base import unlearnt
from ..learning.run import Run, held_out
from ..learning.testing import as_yaml, tested
from ..model.network import input_length
from ..teacher import DataFile, labelled, split_like
from .lessons import Lesson, Lessons, has_thought
from .network import Passages, open_chat_model
from .student import student_spec
from .traces import DROPPED, Recorded, Trace, sift, summary

_LONGEST_BY_DEFAULT = 4096
_TOKENS_WITHOUT_RECOMPUTING = 8192
_MOST_OF_ONE_VERDICT = 0.95

_log = logging.getLogger("fairturn")


def distil(
    file: DataFile, teacher: LLMJudge, gold: Gold | None, labels: Kind | None, run: Run
) -> tuple[str, dict[str, Any]] | None:
    """The folder's spec and its figures, or None but in the first process."""
    if gold is None:
        gold = _own_labels(file, teacher, labels)
    elif problem := _mismatch(gold, teacher):
        raise DataError(problem)
    rows = split_like(gold, file.rows()) if gold else file.rows()
    rows = without_leaks(rows, gold or rows)
    train = only(rows, "train")
    held_out((case.question for case in train.cases), f"{rows.name}: the train part")
    test = without_hard(only(gold, "test")) if gold else None
    by_teacher = not (test and test.cases)
    test = unlearnt(only(rows, "test") if by_teacher or not test else test, run.options.base)
    for part in (train, test):
        for case in part.cases:
            if problem := problem_with(teacher, case):
                raise DataError(f"{part.where(case)}: {problem}")

    if (found := _learn(train, test, by_teacher, teacher, gold, run)) is None:
        return None
    run.note_questions(rows)
    spec, facts, test_scores = found
    if by_teacher and test.cases:
        try:
            test = labelled(test, test_scores, teacher.scores_turns)
        except DataError as error:  # The model is worth keeping all the same.
            _log.warning("The model is not tested: %s", error)
            test = replace(test, cases=())
    figures = tested(load(spec | {"model": f"hf/{run.draft}"}), test, run.on_progress)
    about = {"judge": teacher.name, "labels": test.kind, "by_teacher": by_teacher}
    return as_yaml(spec), {**about, **facts, "calibrated": False, "test": figures}


def _learn(
    rows: Gold, test: Gold, by_teacher: bool, teacher: LLMJudge, gold: Gold | None, run: Run
) -> tuple[dict[str, Any], dict[str, Any], list[Score]] | None:
    """The spec, the run's facts, and if `by_teacher`, the teacher's scores for `test`."""
    options = run.options
    torch.manual_seed(options.seed)
    model, tokenizer = open_chat_model(options.base)  # Before the teacher is paid.
    length = input_length(options.base, model, tokenizer, options.max_length, _LONGEST_BY_DEFAULT)
    tools = run.in_first(lambda: run_sync(Toolbox.open(teacher.tools)).schemas)
    writer = Lessons(tokenizer, teacher, tools)

    asked = rows.with_cases([*rows.cases, *test.cases]) if by_teacher else rows
    scores = run.ask(Recorded(judge=teacher), asked, details=True)
    traces, dropped = sift(rows, scores[: len(rows.cases)], gold, teacher)
    has_thoughts = any(map(has_thought, traces))
    thinking = has_thoughts and writer.can_think
    kept = _lessons(traces, writer, thinking, length, dropped)
    facts = {"traces": _counts(kept, dropped), "thinks": thinking, "max_length": length}
    held = held_out(
        (trace.question for trace, _ in kept), f"{summary(facts)} What is left of {rows.name}"
    )
    if run.is_first:
        _report(facts, gold, has_thoughts and not thinking)

    train, check = (
        [one for t, lesson in kept if (t.question in held) == is_held for one in lesson.passages]
        for is_held in (False, True)
    )
    head = model.get_output_embeddings()
    data = Passages(train, head), Passages(check, head)
    is_large = options.batch_size * max(data[0].lengths) > _TOKENS_WITHOUT_RECOMPUTING
    if is_large and model.supports_gradient_checkpointing:
        enable = getattr(model, "activation_checkpointing_enable", None)  # Its newer name.
        (enable or model.gradient_checkpointing_enable)({"use_reentrant": False})
    if (learnt := run.fit(model, tokenizer, "CAUSAL_LM", data, train + check)) is None:
        return None
    spec = student_spec(teacher) | writer.room_for([lesson for _, lesson in kept], thinking)
    return spec, facts | learnt, scores[len(rows.cases) :]


def _own_labels(file: DataFile, teacher: LLMJudge, labels: Kind | None) -> Gold | None:
    if (gold := file.gold_if_any(labels)) and (problem := _mismatch(gold, teacher)):
        if labels:
            raise DataError(problem)
        _log.warning("%s, so they are not used. --labels picks another kind.", problem)
        return None
    return gold


def _mismatch(gold: Gold, teacher: LLMJudge) -> str | None:
    if (gold.kind == "turns") == teacher.scores_turns:
        return None
    judged = "turns" if teacher.scores_turns else "outcomes"
    return f"{gold.name} has labels for {gold.kind}, and the teacher judges {judged}"


def _lessons(
    traces: Sequence[Trace], writer: Lessons, thinking: bool, length: int, dropped: Counter[str]
) -> list[tuple[Trace, Lesson]]:
    """Adds to `dropped`. A trace is never cut: the student would learn to judge unseen text."""
    kept: dict[str, tuple[Trace, Lesson]] = {}
    for trace in traces:
        try:
            lesson = writer.of(trace, thinking)
        except UnwritableError:
            dropped["unwritable"] += 1
            continue
        if any(len(passage.tokens) > length for passage in lesson.passages):
            dropped["too_long"] += 1
        elif kept.setdefault(repr(trace.details[RECORD]), (trace, lesson))[0] is not trace:
            dropped["repeated"] += 1
    return list(kept.values())


def _counts(kept: Sequence[tuple[Trace, Lesson]], dropped: Counter[str]) -> dict[str, Any]:
    records = (trace.details[RECORD] for trace, _ in kept)
    verdicts = Counter(
        record["fields"][name]
        for record in records
        for name, field in record["schema"]["properties"].items()
        if "enum" in field
    )
    return {
        "kept": len(kept),
        "agreed": sum(trace.is_checked for trace, _ in kept),
        "with_calls": sum(lesson.calls > 0 for _, lesson in kept),
        "verdicts": dict(verdicts.most_common()),
        "dropped": {why: dropped[why] for why in DROPPED},
    }


def _report(facts: dict[str, Any], gold: Gold | None, loses_thinking: bool) -> None:
    traces = facts["traces"]
    _log.info("%s", summary(facts))
    if gold and not (traces["agreed"] or traces["dropped"]["disagreed"]):
        _log.warning("No trace was checked: %s labels no rollout of the train part.", gold.name)
    verdicts = Counter(traces["verdicts"])
    [(commonest, count)] = verdicts.most_common(1)
    if count >= _MOST_OF_ONE_VERDICT * verdicts.total():
        message = "%s of the %s verdicts kept are %r, so the model may learn to say only that."
        _log.warning(message, f"{count:,}", f"{verdicts.total():,}", commonest)
    if loses_thinking:
        _log.warning(
            "The teacher's thinking is left out, as the base model's chat template has no <think>."
        )
