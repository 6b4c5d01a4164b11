import csv
import gzip
import io
import json
import tempfile
from decimal import Decimal
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.parsers import DataError, read_rollouts

NAMES = ("question", "response", "answer")
ROWS = [("Agent?", "It is 007", "007"), ("Café, half?", 'Say "half";\n1/2', "1/2")]


def objects(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in objects(rows))


def as_table(rows, delimiter=",", ending="\r\n", names=NAMES):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows([names, *rows])
    return text.getvalue()


def as_parquet(table):
    content = io.BytesIO()
    pyarrow.parquet.write_table(table, content)
    return content.getvalue()


WRITERS = {
    "rows.jsonl": lambda rows: as_lines(rows).encode(),
    "compact.json": lambda rows: json.dumps(objects(rows)).encode(),
    "pretty.json": lambda rows: json.dumps(objects(rows), indent=2).encode(),
    "wrapped.json": lambda rows: json.dumps({"data": objects(rows)}, indent=2).encode(),
    "jq.json": lambda rows: "\n".join(json.dumps(r, indent=2) for r in objects(rows)).encode(),
    "rows.csv": lambda rows: as_table(rows).encode(),
    "rows.tsv": lambda rows: as_table(rows, "\t").encode(),
    "rows.parquet": lambda rows: as_parquet(pyarrow.Table.from_pylist(objects(rows))),
}
CSV, LINES = as_table(ROWS, ending="\n"), as_lines(ROWS)
PRETTY = json.dumps(objects(ROWS), indent=2, ensure_ascii=False)


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_read_plain_gzipped_or_without_its_suffix(read, name):
    content = WRITERS[name](ROWS)
    assert read(content, name) == ROWS
    assert read(gzip.compress(content), f"{name}.gz") == ROWS
    assert read(content, "download") == ROWS
    assert read(gzip.compress(content), "download") == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", [CSV, LINES, PRETTY], ids=["csv", "jsonl", "json"])
def test_encodings_are_detected(read, text, encoding):
    assert read(text.encode(encoding), "rows") == ROWS


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1251", "Какой город столица?,Москва"),
        ("gbk", "中国的首都是哪里？,北京"),
        ("cp1252", "10÷2,£5"),
        ("cp1252", "Größe,ação"),
    ],
)
def test_an_older_encoding_is_read(read, caplog, encoding, row):
    content = f"question,response\n{row}\n".encode(encoding)
    assert read(content, "rows.csv") == [(*row.split(","), None)]
    warning = "rows.csv: some bytes are not utf-8; read as Windows-1252"
    assert (warning in caplog.text) == (encoding == "cp1252")


def test_one_stray_byte_does_not_change_how_the_other_rows_are_read(read):
    content = b"question,response\ncaf\xe9,1\n" + "Какой город?,√2 ≤ π\n".encode() * 50
    assert read(content, "rows.csv")[:2] == [("café", "1", None), ("Какой город?", "√2 ≤ π", None)]


def test_a_charset_that_a_completion_declares_is_not_the_files(read):
    text = "question,response\nPage?,<meta charset=koi8-r>\n" + "1+1?,2\n" * 20_000 + "Angle?,90°"
    assert read(text, "rows.csv")[-1] == ("Angle?", "90°", None)


def test_a_named_encoding_overrides_detection(read):
    content = "question,response\nДа,Он\n".encode("cp1251")
    assert read(content, "rows.csv") != [("Да", "Он", None)]
    assert read(content, "rows.csv", encoding="cp1251") == [("Да", "Он", None)]
    with pytest.raises(DataError, match="unknown encoding 'cp12'"):
        read(content, "rows.csv", encoding="cp12")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "cp1252"])
def test_one_accent_late_in_a_large_file_is_read(read, encoding, pack):
    text = "question,response\n" + f"{'1+' * 5000}1,5001\n" * 30 + "Angle?,90°\n"
    assert read(pack(text.encode(encoding)), "rows.csv")[-1] == ("Angle?", "90°", None)


def test_rows_and_cells_in_different_encodings_each_keep_their_text(read):
    western, chinese = "café".encode("cp1252"), "北京".encode()
    lines = [b"question,response", western + b",1", chinese + b",2", western + b"," + chinese]
    assert [row[:2] for row in read(b"\n".join(lines), "rows.csv")] == [
        ("café", "1"),
        ("北京", "2"),
        ("café", "北京"),
    ]


@pytest.mark.parametrize("start", ["BM25", "ID3", "+ADw-", "~{<:~}"])
def test_a_start_that_looks_like_another_format_is_still_text(read, start):
    assert read(f"{start},question,response\n1,é,b\n".encode(), "rows.csv") == [("é", "b", None)]


TABLES = {
    "semicolons": as_table(ROWS, ";"),
    "pipes": as_table(ROWS, "|"),
    "carriage returns": CSV.replace("answer\n", "answer\r").replace("007\n", "007\r"),
    "letter case": as_table(ROWS, names=("QUESTION", " Model Output ", "Ground-Truth")),
    "title": f"Results, March\nAnswer\n\n{CSV}",
    "padded title": f"Results;;\n;;\n{as_table(ROWS, ';')}",
    "sep line": f"sep=;\n{as_table(ROWS, ';')}",
    "blank rows": CSV.replace("007\n", "007\n\n,,\n") + "\n \n",
    "no last newline": CSV.rstrip(),
    "index column": as_table([(n, *row) for n, row in enumerate(ROWS)], names=("", *NAMES)),
    "numbered": as_table([(f"#{n}", *row) for n, row in enumerate(ROWS)], names=("#", *NAMES)),
    "joined files": as_table(ROWS[:1]) + "\ufeff" + as_table(ROWS[1:]),
    "fence": f"```csv\n{CSV}```\n",
}
DOCUMENTS = {
    "crlf": LINES.replace("\n", "\r\n"),
    "blank lines": "\n" + LINES.replace("\n", "\n \n"),
    "commas": LINES.replace("\n", ",\n"),
    "comments": "# run 3\n" + LINES.replace("\n", "\n// checked\n"),
    "fenced lines": f"```jsonl\n{LINES}```\n",
    "fenced array": f"```json\n{PRETTY}\n```\n",
    "commented array": f"// run [3]\n{PRETTY}",
}


@pytest.mark.parametrize("name", ["rows.csv", "rows"])
@pytest.mark.parametrize("kind", TABLES)
def test_tables_as_people_save_them(read, kind, name):
    assert read(TABLES[kind], name) == ROWS


@pytest.mark.parametrize("name", ["rows.json", "rows.jsonl", "rows"])
@pytest.mark.parametrize("kind", DOCUMENTS)
def test_json_as_people_save_it(read, kind, name):
    assert read(DOCUMENTS[kind], name) == ROWS


@pytest.mark.parametrize("names", [("response", "answer"), ("response", "note")])
def test_a_table_inside_a_completion_is_not_the_header(read, names):
    said = "Cases:\n| Input | Output | Expected |\n| 1 | 2 | 2 |"
    rows = read(as_table([(said, "2"), ("3", "3")], names=names), "rows.csv")
    assert [text for _, text, _ in rows] == [said, "3"]


def test_a_tsv_may_have_quotes_as_ordinary_characters(read):
    assert read('response\tanswer\n"Hi" he said\tHi\n', "r.tsv") == [("", '"Hi" he said', "Hi")]


@pytest.mark.parametrize("written", ["007", "1/2", "1.10", "1e3", "NA", "TRUE", "[1, 2]", "3-4"])
@pytest.mark.parametrize("name", WRITERS)
def test_a_reference_is_never_retyped(read, name, written):
    assert read(WRITERS[name]([("q", "a", written)]), name) == [("q", "a", written)]


@pytest.mark.parametrize("number", ["1.10", "1e3", "42", "0.1000000000000000000001", "9" * 5000])
def test_a_json_number_keeps_its_digits(read, number):
    assert read(f'{{"response": "a", "answer": {number}}}') == [("", "a", number)]


@pytest.mark.parametrize(
    ("column", "written"),
    [(pyarrow.array([0.1], "float32"), "0.1"), ([Decimal("1.10")], "1.10"), ([7, None], "7")],
)
def test_a_parquet_number_keeps_its_digits(read, column, written):
    table = pyarrow.table({"response": ["a"] * len(column), "answer": column})
    assert read(as_parquet(table), "rows.parquet")[0] == ("", "a", written)


@pytest.mark.parametrize("shift", range(4))
def test_a_long_line_of_json_is_cut_nowhere(read, shift):
    rows = [("x" * shift, '\\"]}#' * 40_000, "1"), ("q", "#" * 200_000, "2")]
    assert read(json.dumps(objects(rows)), "rows.json") == rows


CELL = st.text(st.sampled_from(list("ab07 ,;|\t\n\r\"'\\{}[]#`/é\u2028😀")), max_size=12)


@pytest.mark.parametrize("name", WRITERS)
@given(st.lists(st.tuples(CELL, CELL, CELL.map("={}=".format)), min_size=1, max_size=4))
def test_any_text_comes_back_as_it_was_written(name, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(WRITERS[name](rows))
        found = [(r.question, r.turns[0].raw, r.reference) for r in read_rollouts(path)]
    assert found == rows


@pytest.mark.parametrize("name", WRITERS)
@given(st.integers(0, 10_000), st.integers(0, 20), st.binary(max_size=6))
def test_damage_gives_rows_or_a_message_that_names_the_file(name, place, lost, noise):
    content, errors, found = WRITERS[name](ROWS), [], []
    place %= len(content)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content[:place] + noise + content[place + lost :])
        try:
            found += read_rollouts(path, on_bad_row=errors.append)
        except DataError as error:
            errors.append(error)
    assert found or errors
    assert all(str(error).startswith(str(path)) for error in errors)
