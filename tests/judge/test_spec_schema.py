"""The JSON Schema of specs accepts what `load` accepts, and underlines typos."""

import json
import os
import subprocess
import sys

import pytest
from jsonschema import Draft7Validator
from pages import FENCE, PAGES, ROOT, name_of

from fairturn.judge import SpecError, load
from fairturn.judge.imports import import_object
from fairturn.judge.settings import Settings
from fairturn.judge.spec_file import read_spec_file
from fairturn.judge.spec_schema import spec_schema
from fairturn.judge.spec_shorthands import FIELDS
from fairturn.judge.types import BUILT_IN

MODEL = "model: openai/m"
SHORTHANDS = [
    "answer",
    "{version: 1, type: answer, rounding: null}",
    "{type: cascade, judges: [answer, inner.yaml, ./model, 'recorded:label', 'own.py:Own']}",
    "{type: 'own.py:Own', word: anything}",
    "{type: gate, if: format, then: {type: answer, version: 1}}",
    "{type: gate, condition: format, then: answer}",
    "{type: weighted, parts: {a: answer, b: {type: format}, c: {judge: answer, weight: -1}}}",
    "{type: route, column: c, routes: {1: answer, 'a*': format}, default: null}",
    "{type: route, column: c, routes: [{match: [1, a], judge: answer}, {match: b, judge: format}]}",
    "{type: json_schema, schema: shape.json}",
    "{type: json_schema, schema: {type: object, required: [a]}}",
    "{type: tool_calls, error_patterns: oops, ok_patterns: [fine]}",
    "{type: function, call: 'own.py:add', style: rollout, range: [-1, 2], arguments: {b: [1]}}",
    "{type: calibrated, judge: answer, curve: {method: isotonic, points: [[0, 0], [1, 1]]}}",
    f"{{type: rubric, {MODEL}, criteria: [Polite., {{criterion: Long., weight: -1}}]}}",
    f"{{type: llm, {MODEL}, template: '{{{{completion}}}}', scale: [1, 5], parts: [a, b]}}",
    f"{{type: llm, {MODEL}, template: '{{{{completion}}}}', choices: {{yes: 1, no: 0}}, "
    "parts: {a: null, b: {weight: 2}}}",
    f"{{type: turns, {MODEL}, final_turn: true, explain: false, "
    "examples: [{prompt: Hi, completion: Hi, verdict: yes}]}",
    f"{{type: reference, {MODEL}, cache: here, fallbacks: [openai/b, {{{MODEL}, retries: 0}}]}}",
    f"{{type: reference, {MODEL}, tools: [verify, 'own.py:add', {{call: 'own.py:add', name: b}}, "
    "{type: calculate, timeout: 1}]}",
]
TYPOS = [
    "anser",
    "reference",
    "{kind: math}",
    "{type: anser}",
    "{type: answer, version: 2}",
    "{type: answer, knid: math}",
    "{type: answer, kind: maths}",
    "{type: answer, rounding: 0}",
    "{type: cascade, judges: [answer, fromat]}",
    "{type: cascade, judges: [answer, {type: format, partail: true}]}",
    "{type: cascade, judges: answer}",
    "{type: gate, then: answer}",
    "{type: weighted, parts: {a: {judge: answer, wieght: 2}}}",
    "{type: weighted, parts: {a: {type: answer, weight: 2}}}",
    "{type: route, column: c, routes: [{macth: a, judge: answer}]}",
    "{type: function, call: 3}",
    "{type: function, call: 'own.py:add', range: [0, high]}",
    "{type: calibrated, judge: answer, curve: {method: plat}}",
    "{type: reference}",
    "{type: reference, model: m}",
    f"{{type: reference, {MODEL}, temprature: 0}}",
    f"{{type: reference, {MODEL}, temperature: hot}}",
    f"{{type: reference, {MODEL}, tools: [pyhton]}}",
    f"{{type: reference, {MODEL}, tools: [search]}}",
    f"{{type: reference, {MODEL}, tools: [{{type: calculate, timeuot: 1}}]}}",
    f"{{type: reference, {MODEL}, fallbacks: [{{{MODEL}, max_cost: 1}}]}}",
    f"{{type: rubric, {MODEL}, criteria: [{{criterium: Long.}}]}}",
    f"{{type: llm, {MODEL}, preset: nobody}}",
]
OWN = '''
from fairturn.judge import Judge

class Own(Judge):
    """Looks for a word."""

    word: str = "Paris"
    """The word."""

def add(a: int, b: int = 0) -> int:
    """Adds."""
    return a + b
'''


@pytest.fixture(scope="module")
def validator():
    Draft7Validator.check_schema(schema := spec_schema())
    return Draft7Validator(schema)


@pytest.fixture
def beside_files(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    for name in ("inner.yaml", "model/fairturn.yaml"):
        (tmp_path / name).write_text("type: answer")
    (tmp_path / "shape.json").write_text('{"type": "object"}')
    (tmp_path / "own.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("text", SHORTHANDS)
def test_a_shorthand_is_valid_and_so_is_its_full_form(text, validator, beside_files):
    validator.validate(read_spec_file(text))
    validator.validate(load(text).model_dump(mode="json"))


@pytest.mark.parametrize("text", TYPOS)
def test_a_mistake_that_load_refuses_is_invalid(text, validator, beside_files):
    with pytest.raises(SpecError):
        load(text)
    assert not validator.is_valid(read_spec_file(text))


def test_the_specs_in_files_are_valid(validator):
    kept = ROOT / "tests/compatibility"
    files = [*ROOT.glob("examples/**/*.yaml"), *kept.glob("v*/**/*.yaml")]
    specs = {str(file): read_spec_file(file) for file in files}
    specs |= read_spec_file(kept / "inputs/specs.yaml")
    specs |= {name: run["judge"] for name, run in read_spec_file(kept / "inputs/runs.yaml").items()}
    assert len(specs) > 25
    assert [name for name, spec in specs.items() if not validator.is_valid(spec)] == []


def test_the_specs_in_the_docs_are_valid(validator):
    """Even those that are not run, because they need a model or a server."""
    specs = {
        f"{name_of(page)}: {block[3]}": read_spec_file(block[3])
        for page in PAGES
        for block in FENCE.finditer(page.read_text(encoding="utf-8"))
        if block[2] == "yaml" and "type:" in block[3]
    }
    specs = {place: spec for place, spec in specs.items() if "type" in spec}
    assert len(specs) > 25
    assert [place for place, spec in specs.items() if not validator.is_valid(spec)] == []


def test_every_field_that_is_reshaped_before_validation_has_a_row_of_shorthands():
    judges = [import_object(path) for path in BUILT_IN.values()]
    classes, pending = set(), [Settings]
    while pending:
        classes.add(cls := pending.pop())
        pending += cls.__subclasses__()
    assert classes.issuperset(judges)
    missing = {
        name
        for cls in classes
        if cls.__module__.startswith(("fairturn.judge.", "fairturn.calibration."))
        for validator in cls.__pydantic_decorators__.field_validators.values()
        for name in validator.info.fields
        if validator.info.mode != "after" and not any((b, name) in FIELDS for b in cls.__mro__)
    }
    assert missing == {"tools"}  # Its validator only words an error.


def test_the_command_includes_installed_types(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    (folder := tmp_path / "own-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: own\nVersion: 1\n")
    (folder / "entry_points.txt").write_text("[fairturn.judges]\nown = own:Own\ngone = gone:Gone\n")
    command = [sys.executable, "-m", "fairturn.cli", "schema"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=True)
    schema = json.loads(done.stdout)
    is_valid = Draft7Validator(schema).is_valid

    assert is_valid({"type": "cascade", "judges": ["own", {"type": "own", "word": "Rome"}]})
    assert not is_valid({"type": "own", "wrod": "Rome"})
    assert schema["definitions"]["judge-own"]["properties"]["word"]["description"] == "The word."
    assert is_valid({"type": "gone", "any": "field"})
    assert "gone, which cannot be loaded" in done.stderr
