import json
import pickle
import random
import sqlite3
from contextlib import closing
from itertools import permutations, product

import pytest

from fairturn.judge import JudgeError, SpecError, load
from fairturn.judge.domains.sql import database
from fairturn.parsers import DataError, read_rollout

NAMES = "SELECT name FROM singer"
BY_AGE = f"{NAMES} ORDER BY age"
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def create(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            """
            CREATE TABLE singer (id INTEGER PRIMARY KEY, name TEXT, age INT, country TEXT);
            INSERT INTO singer VALUES (1, 'Ann', 30, 'FR'), (2, 'Bob', 30, 'FR'),
                (3, 'Cy', 20, 'US'), (4, 'Di', 50, CAST(x'ff41' AS TEXT));
            """
            + script
        )
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("databases")
    create(folder / "music" / "music.sqlite", "PRAGMA journal_mode = WAL;")
    return folder


@pytest.fixture
def score(folder):
    def score(reply, reference=NAMES, truncated=None, **settings):
        rollout = read_rollout(
            "?", reply, reference=reference, truncated=truncated, meta={"db_id": "music"}
        )
        return load({"type": "sql", "databases": folder, **settings}).run([rollout])[0]

    return score


@pytest.mark.parametrize(
    ("query", "reference", "spider", "bird"),
    [
        (f"{NAMES} ORDER BY id DESC", NAMES, 1, 1),
        ("SELECT age, name FROM singer", "SELECT name, age FROM singer", 1, 0),
        ("SELECT DISTINCT age FROM singer", "SELECT age FROM singer", 0, 1),
        ("SELECT age FROM singer", "SELECT DISTINCT age FROM singer", 0, 1),
        ("SELECT name, age FROM singer", NAMES, 0, 0),
        (f"{NAMES} LIMIT 3", NAMES, 0, 0),
        (f"{BY_AGE} DESC", BY_AGE, 0, 1),
        (f"{BY_AGE}, id DESC", BY_AGE, 1, 1),
        (f"{BY_AGE}, id DESC LIMIT 3", f"{BY_AGE} LIMIT 3; -- ties", 1, 1),
        (f"{BY_AGE}, id DESC", f"{BY_AGE}, id", 0, 1),
        (f"{BY_AGE}, id DESC LIMIT 2", f"{BY_AGE} LIMIT 2", 0, 0),
        (f"{NAMES} WHERE id IN (2, 4) ORDER BY id DESC", f"{BY_AGE} LIMIT 2 OFFSET 2", 0, 1),
        (NAMES, f"SELECT name FROM ({BY_AGE})", 1, 1),
        (f"{BY_AGE} DESC", f"{NAMES} WHERE name != 'order by' -- order by age", 1, 1),
        ("SELECT age * 1.0 FROM singer", "SELECT age FROM singer", 1, 1),
        ("SELECT age || '' FROM singer", "SELECT age FROM singer", 0, 0),
        ("SELECT id * 0.1 * 3 FROM singer", "SELECT id * 0.3 FROM singer", 1, 1),
        ("SELECT s.country FROM singer s", "SELECT country FROM singer", 1, 1),
        ("SELECT replace(country, x'ff', x'fe') FROM singer", "SELECT country FROM singer", 0, 0),
        ("SELECT value FROM singer, json_each(json_array(name))", NAMES, 1, 1),
    ],
)
def test_each_rule(score, query, reference, spider, bird):
    assert score(query, reference).value == spider
    assert score(query, reference, rule="bird").value == bird


def test_the_search_over_columns_agrees_with_trying_every_order(score):
    def query(rows):
        values = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
        return f"SELECT * FROM (VALUES {values})"

    rng, outcomes = random.Random(0), set()
    for _ in range(150):
        columns = [rng.sample([0, 0, 1, 1], 4) for _ in range(4)]
        wanted = sorted(zip(*columns, strict=True))
        rng.shuffle(columns)
        columns[0] = rng.choice([columns[0], rng.sample(columns[0], 4)])
        same = any(sorted(zip(*order, strict=True)) == wanted for order in permutations(columns))
        assert score(query(zip(*columns, strict=True)), query(wanted)).value == same
        outcomes.add(same)
    assert outcomes == {True, False}


def test_the_search_over_columns_is_bounded(score):
    rows = list(product((0, 1), repeat=9))
    even, odd = (
        f"SELECT * FROM (VALUES {', '.join(str(r) for r in rows if sum(r) % 2 == parity)})"
        for parity in (0, 1)
    )
    assert score(odd, even).status == "undecided"


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        (f"<think>Hm.</think><solution>{NAMES}</solution>", 1),
        (f"<answer>\n```sql\n{NAMES};\n```\n</answer>", 1),
        (f"<sql>SELECT 1</sql> So: <solution>{NAMES}</solution>", 1),
        (f"Here:\n```sql\n-- all\n{NAMES}\n```\nIt gives:\n```\nAnn\n```", 1),
        (f"With this table, the query is: {NAMES}; it lists them.", 1),
        (f"Use `{NAMES}` for that.", 1),
        (f"with s as ({NAMES}) select * from s", 1),
        (f"<think>```sql\n{NAMES}\n```</think>No idea.", 0),
        (f"```sql\n{NAMES}\n```\nor\n```sql\nSELECT age FROM singer\n```", 0),
        (f"{NAMES}; SELECT age FROM singer", 0),
        (f"```sql\n{NAMES}; DROP TABLE singer\n```", 0),
        (f"{NAMES} WHERE name != '\ud800'", 0),
        (f"{NAMES}\0", 0),
        ("SELECT " + "(" * 5000, 0),
        ("", 0),
    ],
)
def test_finding_the_query(score, reply, value):
    found = score(reply)
    assert found.value == value
    found.model_dump_json()


def test_a_query_that_may_be_cut_short_earns_nothing(score):
    assert score(NAMES, truncated=True).value == 0
    assert score(f"```sql\n{NAMES}\n```\nThis", truncated=True).value == 1


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM singer RETURNING name",
        "WITH x AS (SELECT 1) DELETE FROM singer RETURNING name",
        "WITH x AS (SELECT 1) UPDATE singer SET age = 1 RETURNING name",
        "WITH x AS (SELECT 1) UPDATE sqlite_master SET name = 'x'",
        "ATTACH '{folder}/new.db' AS new",
        "VACUUM INTO '{folder}/copy.db'",
        "CREATE TEMP TABLE t AS SELECT 1",
        "PRAGMA query_only = 0",
        "SELECT name FROM singer WHERE EXISTS (SELECT 1 FROM pragma_table_info('singer'))",
        "SELECT name FROM singer WHERE load_extension('{folder}/none') IS NULL",
    ],
)
def test_a_query_only_reads(score, folder, query):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before, query = files(), query.format(folder=folder)
    assert score(f"<sql>{query}</sql>").value == 0
    # The worker refuses it too, whatever the judge makes of its first word.
    with pytest.raises(database.QueryError):
        database.Database.at(folder / "music/music.sqlite", 512).run(query, 5, 10, False)
    assert files() == before and len(before) == 1


@pytest.mark.parametrize(
    ("query", "settings", "why"),
    [
        (f"{FOREVER} SELECT max(i) FROM n", {"timeout": 0.1}, "CPU time"),
        (f"{FOREVER} SELECT i FROM n", {}, "more rows"),
        (f"{FOREVER} SELECT zeroblob(99999) || i FROM n ORDER BY 1", {"memory_mb": 32}, "memory"),
        ("SELECT zeroblob(20000000)", {}, "too big"),
        (
            "SELECT instr(printf('%.*c', 9000000, 'a'), printf('%.*c', 4000000, 'a') || 'b')",
            {"timeout": 0.1},
            "CPU time",
        ),
    ],
)
def test_limits(score, query, settings, why):
    found = score(query, **settings)
    assert (found.value, why in found.reason) == (0, True), found.reason
    assert score(NAMES, **settings).value == 1


@pytest.mark.parametrize(
    ("query", "reference"),
    [
        ("SELECT 4", "SELECT count(*) FROM singer"),
        ("SELECT 2 + 2 AS n FROM singer WHERE age > 0 LIMIT 1", "SELECT count(*) FROM singer"),
        ("SELECT * FROM (SELECT 'Cy')", f"{BY_AGE} LIMIT 1"),
        (f"{NAMES} WHERE 0", f"{NAMES} WHERE age > 90"),
        ("SELECT count(*) FROM singer WHERE 0", "SELECT count(*) FROM singer WHERE age > 90"),
    ],
)
def test_a_match_by_luck(score, query, reference):
    assert score(query, reference).value == 0
    assert score(query, reference, lucky_matches=True).value == 1
    assert score(reference.lower(), reference).value == 1


def test_finding_the_database_and_the_reference(tmp_path):
    create(tmp_path / "data/flat.db")
    create(tmp_path / "data/dev_databases/bird/bird.sqlite")
    outside = create(tmp_path / "outside.sqlite")
    (tmp_path / "spec.yaml").write_text("type: sql\ndatabases: data")
    judge = pickle.loads(pickle.dumps(load(tmp_path / "spec.yaml")))
    rows = [{"db_id": "flat", "query": NAMES}, {"extra_info": {"db_id": "bird", "SQL": NAMES}}]
    assert [s.value for s in judge.run(read_rollout("?", NAMES, meta=m) for m in rows)] == [1, 1]
    by_path = read_rollout("?", NAMES, reference=NAMES, meta={"db_path": str(outside)})
    assert load("sql").run([by_path])[0].value == 1
    for meta, why in [
        ({"db_id": "../outside", "query": NAMES}, "not a path"),
        ({"db_id": "other", "query": NAMES}, "no database"),
        ({"db_id": "flat", "query": "SELECT height FROM singer"}, "no such column"),
        ({"db_id": "flat", "query": "Who sings?"}, "needs a SELECT"),
        ({"query": NAMES}, "db_id"),
    ]:
        with pytest.raises(DataError, match=why):
            judge.check(read_rollout("?", NAMES, meta=meta))
    with pytest.raises(DataError, match="databases: FOLDER"):
        load("sql").check(read_rollout("?", NAMES, meta=rows[0]))
    with pytest.raises(SpecError, match="no folder"):
        load({"type": "sql", "databases": tmp_path / "none"})


def test_a_file_that_is_no_database_stops_the_run(tmp_path):
    (path := tmp_path / "junk.db").write_text("junk" * 100)
    with pytest.raises(JudgeError, match="not a database"):
        load("sql").check(read_rollout("?", NAMES, reference=NAMES, meta={"db_path": str(path)}))


def test_a_reference_runs_once_until_its_database_changes(tmp_path, monkeypatch):
    path, ran, run = create(tmp_path / "a.db"), [], database.Database.run
    monkeypatch.setattr(database.Database, "run", lambda *a: ran.append(a[1]) or run(*a))
    query = f"{NAMES} WHERE id < 5"
    rollout = read_rollout("?", query, reference=NAMES, meta={"db_path": str(path)})
    assert [s.value for s in load("sql").run([rollout] * 3)] == [1, 1, 1]
    assert ran == [NAMES, query]
    path.unlink()
    create(path, "INSERT INTO singer VALUES (5, hex(zeroblob(9999)), 1, '');")
    assert load("sql").run([rollout])[0].value == 0


def test_a_dead_worker_is_neutral(score, monkeypatch):
    assert score(NAMES).value == 1
    monkeypatch.setattr(database.Pool, "ask", lambda *_: b"")
    assert score(NAMES).status == "failed"


def test_agreement_on_spider(gold):
    rows = list(map(json.loads, gold("data/sql/spider.jsonl").read_text().splitlines()))
    scores = load({"type": "sql", "databases": gold("data/sql/database")}).run(
        read_rollout(r["prompt"], r["completion"], reference=r["reference"], meta=r) for r in rows
    )
    assert sum(s.value == r["label"] for s, r in zip(scores, rows, strict=True)) >= 0.95 * len(rows)


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the query:\n{}\n\nThis lists them.",
        "Select the names like this:\n\n{};",
        "We use SELECT with no filter:\n{}\n\n**Explanation**",
        "```sql\n{}\n```\nThe table is named here:\n```sql\nFROM singer\n```",
        '{{"sql": "{}"}}',
        "\\boxed{{{}}}",
        "It is **{}**.",
        "SQL: {}",
    ],
)
def test_words_around_a_query_are_left_out(score, reply):
    queries = (NAMES, "SELECT age FROM singer")
    assert [score(reply.format(query)).value for query in queries] == [1, 0]


def test_a_blank_line_inside_a_query_does_not_end_it(score):
    assert score("Select name\n\nFrom\n\nSinger \n\nOrder by age", BY_AGE).value == 1


def test_an_empty_result_needs_the_key_that_the_reference_filters_by(score):
    reference = f"{NAMES} WHERE id = 9"
    assert [score(f"{NAMES} WHERE {test}", reference).value for test in ("0", "9 = id")] == [0, 1]
