"""A field that a later release adds must not make old score files another judge's."""

import pytest
from pydantic import create_model

from fairturn.judge import load
from fairturn.judge.files.lines import judge_hash

MODEL = {"type": "reference", "model": "openai/judge"}


def with_new_field(settings, name, **given):
    """The same settings, of their class as a later release might define it."""
    kind = type(settings)
    later = create_model(
        kind.__name__, __base__=kind, __module__=kind.__module__, **{name: (int, 30)}
    )
    return later.model_construct(**vars(settings), **given)


def in_a_gate(change):
    judge = load({"type": "gate", "if": "format", "then": "answer"})
    return judge.model_copy(update={"condition": change(judge.condition)})


def in_a_part(change):
    judge = load({"type": "weighted", "parts": {"right": "answer"}})
    part = judge.parts["right"]
    changed = part.model_copy(update={"judge": change(part.judge)})
    return judge.model_copy(update={"parts": {"right": changed}})


def in_a_tool(change):
    judge = load(MODEL | {"tools": ["verify"]})
    return judge.model_copy(update={"tools": (change(judge.tools[0]),)})


def in_a_model_judge(change):
    return change(load(MODEL))


def in_a_function(change):
    return change(load({"type": "function", "call": "operator:truth"}))


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (in_a_gate, "extra"),
        (in_a_part, "extra"),
        (in_a_tool, "extra"),
        (in_a_model_judge, "extra"),
        (in_a_function, "description"),  # The function tool has always had one.
    ],
)
def test_a_new_field_changes_the_hash_only_when_it_is_used(build, name):
    before = judge_hash(build(lambda settings: settings))
    assert judge_hash(build(lambda settings: with_new_field(settings, name))) == before
    assert judge_hash(build(lambda s: with_new_field(s, name, **{name: 30}))) == before
    assert judge_hash(build(lambda s: with_new_field(s, name, **{name: 31}))) != before
