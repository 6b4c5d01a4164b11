import pytest

from fairturn.judge import load
from fairturn.parsers import DataError


@pytest.fixture
def route(told):
    routes = {"math": told(column="a"), "code": told(column="b")}
    return {"type": "route", "column": "task", "routes": routes}


def test_each_row_meets_only_its_judge_and_order_is_kept(route, told, row):
    rows = [row(task="code", b="1"), row(task="math", a="0"), row(task="poem", c="0.5")]
    scores = load(route | {"default": told(column="c")}).run([*rows, row(task=None, c="1")])
    assert [s.value for s in scores] == [1, 0, 0.5, 1]
    assert [list(s.parts) for s in scores] == [["code"], ["math"], ["default"], ["default"]]


@pytest.mark.parametrize("score", ["failed", "undecided", "skipped 1 failed", "1 undecided 0"])
def test_statuses_and_turns_pass_through(route, verdict, score):
    assert verdict(route, task="math", a=score) == score


def test_a_nested_column(route, verdict):
    assert verdict(route | {"column": "info.task"}, info={"task": "code"}, b="1") == "1"


@pytest.mark.parametrize(
    ("key", "value"), [("no", "no"), ("007", "007"), ("2", 2.0), ("true", True), ("True", True)]
)
def test_a_key_means_what_was_written(row, key, value):
    judge = load(f"{{type: route, column: task, routes: {{{key}: format}}, default: format}}")
    assert list(judge.run([row(task=value)])[0].parts) == [key]


def test_an_unknown_value_or_column_raises(route, verdict):
    with pytest.raises(DataError, match="no route for task = 'maths'; did you mean 'math'"):
        verdict(route, task="maths")
    with pytest.raises(DataError, match="no column 'task' to route by; did you mean 'tasks'"):
        verdict(route | {"default": "format"}, tasks="math")


def test_a_reference_is_needed_only_on_the_route_that_uses_it(route, verdict, scripted):
    route["routes"]["math"] = scripted.spec
    assert verdict(route, task="code", b="1") == "1"
    with pytest.raises(DataError, match="reference is missing"):
        verdict(route, task="math")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("math_hard", "math_hard"),
        ("math_easy", "math*"),
        ("code_easy", "*_easy"),
        ("set[1]?x", "set[1]?*"),
        ("set1xx", "default"),
        (2.0, "2"),
        (["math_easy", "gsm8k"], "gsm8k"),
        (("code_easy", "math_easy"), "math*"),
        ("['other', 'gsm8k']", "gsm8k"),
        ([], "default"),
        (None, "default"),
    ],
)
def test_exact_names_come_first_and_then_patterns_in_order(row, value, expected):
    routes = [
        {"match": ["math*", "gsm8k", 2], "judge": "format"},
        {"match": "*_easy", "judge": "format"},
        {"match": ["math_hard", "set[1]?*"], "judge": "format"},
    ]
    judge = load({"type": "route", "column": "source", "routes": routes, "default": "format"})
    assert load(judge.model_dump(mode="json")) == judge
    assert judge.run([row(source=value)])[0].details["route"] == expected


def test_a_value_cannot_have_two_routes():
    routes = [{"match": ["a", "b"], "judge": "format"}, {"match": "a", "judge": "answer"}]
    with pytest.raises(ValueError, match="'a' has two routes"):
        load({"type": "route", "column": "source", "routes": routes})


@pytest.mark.parametrize("empty", [None, float("nan"), "", " ", [""]])
def test_an_empty_cell_fits_no_pattern_however_it_was_saved(row, empty):
    spec = {"type": "route", "column": "source", "routes": {"*": "format"}, "default": "format"}
    assert load(spec).run([row(source=empty)])[0].details["route"] == "default"


def test_a_table_s_spellings_do_not_send_a_row_to_the_default(route, told, row):
    judge = route | {"default": told(column="c")}
    cells = {"a": "1", "c": "0"}
    rows = [row(task=" math ", **cells), row(Task="math", **cells)]
    assert [score.value for score in load(judge).run(rows)] == [1, 1]
    nested = load(judge | {"column": "extra_info.task"})
    assert nested.run([row(extra_info='{"task": "math"}', **cells)])[0].value == 1
