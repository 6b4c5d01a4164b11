import json
import pickle

import pytest

from fairturn.judge import SpecError, load, read_json
from fairturn.parsers import DataError, read_rollout

FIELDS = {"name": {"type": "string"}, "age": {"type": "number", "minimum": 0}}
PERSON = {"type": "object", "properties": FIELDS, "required": ["name", "age"]}
ADA = '{"name": "Ada", "age": 36}'


def score(reply, schema=PERSON, **settings):
    judge = load({"type": "json_schema", "schema": schema, **settings})
    return judge.run([read_rollout("?", reply)])[0]


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (ADA, 1),
        (f"<think>Hm.</think>\n{ADA}", 1),
        (f"Here it is:\n```json\n{ADA}\n```\nEnjoy.", 1),
        (f"<answer>```json\n{ADA}\n```</answer>", 1),
        ('{"name": "<answer>1</answer> ```x```", "age": 1}', 1),
        (f"<think>{ADA}</think>", 0),
        (f"```json\n{ADA}\n```\nor\n```json\n{{}}\n```", 0),
        (f"{ADA} Enjoy.", 0),
        (f"{ADA}\n{ADA}", 0),
        ('{"name": "Ada", "age": NaN}', 0),
        ('{"name": "Ada", "age": 1e999}', 0),
        ('{"name": "Ada", "age": -1, "age": 1}', 0),
        ('{"name": "Ada", "age": true}', 0),
        ('{"name": "Ada", "age": "\\ud800"}', 0),
        pytest.param('{"name": "Ada", "age": ' + "9" * 5000 + "}", 0, id="long number"),
        pytest.param(ADA[:-1] + ', "x": ' + "[" * 70 + "]" * 70 + "}", 0, id="deep"),
        pytest.param("[" * 100_000, 0, id="very deep"),
        ("", 0),
    ],
)
def test_the_reply_is_one_strict_json_value(reply, value):
    found = score(reply)
    assert found.value == value
    found.model_dump_json()


@pytest.mark.parametrize(
    ("schema", "free", "filled"),
    [
        ({"properties": FIELDS}, ["{}", '{"other": 1}', '{"name": ""}', "1"], '{"age": 0}'),
        ({"$ref": "#/$defs/p", "$defs": {"p": {"properties": FIELDS}}}, ['{"x": 1}'], ADA),
        ({"required": ["name"]}, ["null", "[1]", '"Ada"'], ADA),
        ({"type": "array", "items": {"type": "object"}}, ["[]", "[{}]"], f"[{ADA}]"),
    ],
)
def test_a_schema_that_requires_nothing_is_no_free_reward(schema, free, filled):
    assert score(filled, schema).value == 1
    for reply in free:
        assert score(reply, schema).value == 0
        assert score(reply, schema, allow_empty=True).value == 1


def test_a_required_property_may_be_empty():
    assert score('{"items": []}', {"type": "object", "required": ["items"]}).value == 1


def test_partial_credit():
    replies = ["{}", '{"name": "Ada", "age": -1}', '{"name": "Ada", "x": 1}', ADA, "[1]"]
    assert [score(reply, partial=True).value for reply in replies] == [0, 1 / 3, 1 / 3, 1, 0]
    closed = PERSON | {"additionalProperties": False}
    assert score(ADA[:-1] + ', "x": 1}', closed, partial=True).value == 2 / 3


def test_a_pattern_that_backtracks_ends():
    schema = {"type": "string", "pattern": r"^(?=a)(a+)+\1$"}
    assert score(json.dumps("a" * 60 + "!"), schema).status == "undecided"


@pytest.mark.parametrize(
    "row",
    [
        {"meta": {"schema": PERSON}},
        {"meta": {"schema_str": json.dumps(PERSON)}},
        {"meta": {"schema": repr(PERSON)}},
        {"meta": {"schema": PERSON | {"items": None, "properties": FIELDS | {"x": None}}}},
        {"meta": {"response_format": {"type": "json_schema", "json_schema": {"schema": PERSON}}}},
        {"reference": PERSON},
        {"reference": json.dumps(PERSON)},
    ],
)
def test_a_rows_own_schema(row):
    rollouts = [read_rollout("?", reply, **row) for reply in (ADA, '{"name": "Ada"}')]
    assert [found.value for found in load("json_schema").run(rollouts)] == [1, 0]


def test_a_file_beside_the_spec_becomes_part_of_the_judge(tmp_path):
    (tmp_path / "person.json").write_text(json.dumps(PERSON))
    (tmp_path / "spec.yaml").write_text("type: json_schema\nschema: person.json")
    judge = load(tmp_path / "spec.yaml")
    assert judge.model_dump()["schema"] == PERSON
    assert load(judge.model_dump()) == judge == pickle.loads(pickle.dumps(judge))
    with pytest.raises(SpecError, match="cannot read"):
        load({"type": "json_schema", "schema": str(tmp_path / "none.json")})


@pytest.mark.parametrize(
    ("schema", "why"),
    [
        ({"type": "person"}, "not valid"),
        ({"type": "string", "pattern": "("}, "not valid"),
        ({"$schema": 1, "type": "object"}, "not valid"),
        ({"$ref": "other.json"}, "nothing is fetched"),
        ({"$ref": "#"}, "without end"),
        ({"name": "Ada"}, "no keyword"),
        ([1], "JSON object"),
    ],
)
def test_a_bad_schema(schema, why):
    with pytest.raises(SpecError, match=why):
        score(ADA, schema)
    with pytest.raises(DataError, match=why):
        load("json_schema").check(read_rollout("?", ADA, meta={"schema": schema}))


def test_a_row_with_no_schema():
    with pytest.raises(DataError, match="needs a schema"):
        load("json_schema").check(read_rollout("?", ADA))


@pytest.mark.parametrize(
    "reply", [ADA, f"```json\n{{}}\n```\nor\n```json\n{ADA}\n```", f"{{}} <answer>{ADA}</answer>"]
)
def test_a_function_behind_the_gate_reads_the_value_that_fitted(reply):
    def is_ada(rollout):
        return read_json(rollout.final_text) == json.loads(ADA)

    judge = load({"type": "gate", "if": {"type": "json_schema", "schema": PERSON}, "then": is_ada})
    scores = judge.run(read_rollout("?", text) for text in (reply, "Ada is 36."))
    assert [score.value for score in scores] == [1, 0]
