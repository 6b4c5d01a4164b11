import gzip
import json
import pickle
import tracemalloc

import pytest

from fairturn.parsers import ColumnError, DataError, FairturnError, read_rollouts

A, B = '{"output": "a"}', '{"output": "b"}'


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"output": "cut', "not valid JSON"),
        ("[1]", "a row must be a JSON object"),
        ('{"output": null}', "the completion, in column 'output', is missing"),
        ('{"note": "x"}', "no completion column"),
        ('{"output": ["x", "y"]}', "column 'output' holds 2 completions"),
        ('{"output": "x", "truncated": "maybe"}', "column 'truncated' must be true or false"),
        ('{"output": "x", "answer": [["x"]]}', "a reference must be text"),
        ('{"output": "x", "k": ' + "[" * 100 + "]" * 100 + "}", "a row may nest at most 100"),
    ],
)
def test_a_bad_line_is_named_and_spares_the_others(salvage, bad, cause):
    texts, [error] = salvage(f"{A}\n\n{bad}\n{B}\n")
    assert texts == ["a", "b"]
    assert f"rows.jsonl: line 3: {cause}" in error


@pytest.mark.parametrize("name", ["rows.jsonl", "rows"])
@pytest.mark.parametrize("bad", ['{"output": "x",', 'put": "x"}', '{"note": "x"}'])
def test_so_does_a_bad_first_line(salvage, bad, name):
    texts, [error] = salvage(f"{bad}\n{A}\n{B}\n", name)
    assert texts == ["a", "b"]
    assert "line 1: " in error


@pytest.mark.parametrize("bad", ['{"output": oops}', "7"])
def test_so_does_a_bad_item_of_an_array(salvage, bad):
    texts, [error] = salvage(f"// run 3\n[{A},\n{bad},\n{B}]", "rows.json")
    assert texts == ["a", "b"]
    assert "line 3: " in error


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("q,x,y", "3 cells under 2"), ('q,"x', "a quoted cell is not closed"), ("q", "is missing")],
)
def test_so_does_a_bad_row_of_a_table(salvage, bad, cause):
    texts, [error] = salvage(f'Title\nprompt,output\n"two\nlines",a\n{bad}\nq,b\n', "rows.csv")
    assert texts == ["a", "b"]
    assert "rows.csv: line 5: " in error
    assert cause in error


def test_without_a_handler_a_bad_row_raises_in_its_place(save):
    rollouts = read_rollouts(save(f"{A}\noops\n{B}\n"))
    assert next(rollouts).final_text == "a"
    with pytest.raises(DataError, match="line 2"):
        next(rollouts)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "rows.jsonl", "there are no rows"),
        (b"prompt,output\n", "rows.csv", "there are no rows"),
        (b"PK\x03\x04....", "rows.xlsx", "save it as CSV"),
        (b"\x28\xb5\x2f\xfd....", "rows.jsonl.zst", "zstdcat"),
        (b"PAR1....", "rows.parquet", "not a readable Parquet file"),
        (gzip.compress(A.encode())[:-9], "rows.jsonl.gz", "damaged or cut short"),
        (f'[{A},\n{{"output": '.encode(), "rows.json", "line 2: a bracket is never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(salvage, content, name, cause):
    with pytest.raises(DataError, match=f"{name}: .*{cause}"):
        salvage(content, name)


def test_the_columns_may_first_appear_in_row_10000_but_no_later(salvage):
    texts, errors = salvage("{}\n" * 9_999 + A)
    assert (texts, len(errors)) == (["a"], 9_999)
    with pytest.raises(DataError, match="in the first 10,000 rows: no completion column"):
        salvage("{}\n" * 10_000 + A)


def test_a_title_may_have_50_lines(read):
    assert read("Title\n" * 50 + "prompt,output\nq,a\n", "rows.csv") == [("q", "a", None)]
    with pytest.raises(DataError, match="no completion column"):
        read("Title\n" * 51 + "prompt,output\nq,a\n", "rows.csv")


@pytest.mark.parametrize(
    ("name", "form"),
    [("r.jsonl", A + '\n{"output": "%s"}\n' + B), ("r.csv", "prompt,output\nq,a\nq,%s\nq,b\n")],
)
def test_a_row_past_the_size_limit_spares_the_others(salvage, name, form):
    texts, [error] = salvage(form % ("x" * 64_000_000), name)
    assert texts == ["a", "b"]
    assert "at most 64,000,000 characters" in error


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [("", '{"output": "%s"}\n', ""), ("[", '{"output": "%s"},', "]"), ("output\n", "%s\n", "")],
    ids=["jsonl", "json", "csv"],
)
def test_memory_stays_far_below_the_size_of_the_file(save, start, row, end):
    path = save(start + row % ("x" * 10_000) * 1_000 + end, "rows")
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_rollouts(path)) == 1_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("row", "ambiguous"), [({"note": "x"}, False), ({"response": "a", "output": "b"}, True)]
)
def test_a_column_error_says_which_role_and_which_columns(tmp_path, row, ambiguous):
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    with pytest.raises(ColumnError, match=r"rows\.jsonl: ") as raised:
        list(read_rollouts(path))
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert (error.role, list(error.columns)) == ("completion", list(row))
        assert (error.ambiguous, str(error)) == (ambiguous, str(raised.value))
        assert isinstance(error, FairturnError) and isinstance(error, ValueError)
