"""Whether a query gives the same result as the reference query."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator

from ....parsers import DataError, Rollout
from ....parsers.json_values import encodable
from ...errors import JudgeError
from ...rules.base import RuleJudge
from ...score import Score
from ...settings import spec_folder
from ..columns import column
from .compare import SearchLimitError, same_rows
from .database import WORKERS, Database, QueryError, Result, RunnerError, find_database
from .expected import Expected, expected_result, is_constant
from .reply import find_query
from .syntax import is_query

MAX_QUERY_CHARS = 100_000
_REFERENCE_TIME = 12
"""How many times `timeout` a reference may take."""
_SLOWER = 3
"""How many times the reference's time a query may always take."""
_SHOWN = 2000


class _Case(NamedTuple):
    database: Database
    references: tuple[str, ...]
    query: str
    is_cut_off: bool


class Sql(RuleJudge):
    """Scores 1 if the reply's query gives the same result as the reference query, in SQLite.

    The query is taken from the reply's last `<solution>`, `<answer>` or `<sql>` tags, in that order
    of preference. Without tags, it is the last code block that holds a statement, then the `sql` or
    `query` field of a JSON reply, and then the plain text. In plain text, it ends at a semicolon or
    at a blank line before a sentence. The reference's result is cached in the process until the
    database file changes.
    """

    databases: Path | None = None
    """The folder of SQLite files, relative to the spec. Without it, each row needs a `db_path`.

    A row's `db_id` names `NAME/NAME.sqlite` or `NAME.sqlite`, or the same with `.db`. The
    subfolders `database`, `test_database`, `dev_databases` and `train_databases` are searched too.
    """
    rule: Literal["spider", "bird"] = "spider"
    """Which benchmark's rule compares the results.

    `spider` counts repeated rows and accepts columns in any order. If 1,000 wrong pairings of
    columns (fewer above 5,000 rows) do not settle the match, the score is `undecided`. `bird`
    compares sets of rows, with columns in the reference's order.
    """
    lucky_matches: bool = False
    """Credit a constant query, or an empty result from a query that reads other columns than the
    reference, as Spider and BIRD do. If the reference joins tables, column names that end in `id`
    are left out of that comparison.
    """
    timeout: float = Field(default=5, gt=0, le=3600)
    """The seconds of CPU time for a query. A query may always take three times as long as the
    reference did, and the reference may take 12 times this limit.
    """
    memory_mb: int = Field(default=512, ge=16, le=1 << 20)
    """SQLite's memory for one query in MB, including sorts."""

    @field_validator("databases")
    @classmethod
    def _anchored(cls, folder: Path | None, info: ValidationInfo) -> Path | None:
        if folder is not None:
            folder = (spec_folder(info) / folder.expanduser()).resolve()
            if not folder.is_dir():
                raise ValueError(f"there is no folder {folder}")
        return folder

    def check(self, rollout: Rollout) -> None:
        database = self._database(rollout)
        for reference in _references(rollout):
            try:
                self._expected(database, reference)
            except RunnerError as error:
                raise JudgeError(f"the sql judge cannot run queries: {error}") from None

    def _database(self, rollout: Rollout) -> Database:
        name = column(rollout, "db_id", "db_name", "database_id")
        path = column(rollout, "db_path", "db_file", "database_path", "sqlite_path")
        if self.databases and name is not None:
            name = int(name) if isinstance(name, float) and name.is_integer() else name
            file = find_database(self.databases, str(name).strip())
        elif path is not None:
            file = (self.databases or Path.cwd()) / Path(str(path)).expanduser()
        elif self.databases:
            raise DataError(
                "the sql judge needs a db_id column, which names the row's database: "
                "shop means shop.sqlite or shop.db in the `databases` folder"
            )
        else:
            raise DataError(
                "the sql judge needs a database: give it `databases: FOLDER` for rows with a "
                "db_id, or give the row a db_path column"
            )
        return Database.at(file, self.memory_mb)

    def _expected(self, database: Database, reference: str) -> Expected:
        seconds = _REFERENCE_TIME * self.timeout
        try:
            return expected_result(database, reference, seconds, self.rule == "bird")
        except QueryError as error:
            raise DataError(f"the reference query does not run: {error}") from None

    def _score_all(self, rollouts: Sequence[Rollout]) -> list[Score]:
        cases = [self._case(rollout) for rollout in rollouts]
        distinct = list(dict.fromkeys(cases))
        with ThreadPoolExecutor(WORKERS, "fairturn-sql") as threads:
            scores = dict(zip(distinct, threads.map(self._score_case, distinct), strict=True))
        return [scores[case] for case in cases]

    def _case(self, rollout: Rollout) -> _Case:
        query, closed = find_query(rollout.final_text[-2 * MAX_QUERY_CHARS :])
        is_cut_off = rollout.truncated and not closed
        return _Case(self._database(rollout), _references(rollout), query, is_cut_off)

    def _score_case(self, case: _Case) -> Score:
        details = {"query": encodable(case.query[:_SHOWN])}
        try:
            faults = (self._fault(case, self._expected(case.database, r)) for r in case.references)
            fault = next(faults)
            if fault is None or None in faults:
                return Score(value=1, reason="the result is the reference's", details=details)
        except RunnerError as error:
            return Score.failed(str(error), details=details)
        except SearchLimitError as error:
            return Score.undecided(str(error), details=details)
        return Score(value=0, reason=encodable(fault), details=details)

    def _fault(self, case: _Case, expected: Expected) -> str | None:
        if not case.query:
            return "the reply has no query"
        if case.is_cut_off:
            return "the reply is cut off before its query ends"
        if len(case.query) > MAX_QUERY_CHARS:
            return f"the query has more than {MAX_QUERY_CHARS:,} characters"
        if not is_query(case.query):
            return "the query is not a SELECT"
        wanted, as_set = expected.result, self.rule == "bird"
        seconds = max(self.timeout, _SLOWER * wanted.seconds)
        try:
            given = case.database.run(case.query, seconds, len(wanted.rows), as_set, wanted.width)
        except QueryError as error:
            return f"the query does not run: {error}"
        fault = _difference(expected, given, as_set)
        return fault if fault or self.lucky_matches else _luck(case.query, expected, given)


def _references(rollout: Rollout) -> tuple[str, ...]:
    """A reference that is no query may be the question's answer, with the query beside it."""
    own = [column(rollout, name) for name in ("gold_sql", "SQL", "sql", "query")]
    for texts in (rollout.references, *([text] for text in own if isinstance(text, str))):
        found = (text if is_query(text) else find_query(text).text for text in texts)
        if queries := tuple(filter(is_query, found)):
            return queries
    raise DataError(
        "the sql judge needs a SELECT query as the reference, or in a query, SQL or gold_sql column"
    )


def _difference(expected: Expected, given: Result, as_set: bool) -> str | None:
    wanted = expected.result
    if given.width != wanted.width:
        return f"the result's columns number {given.width}, and the reference's {wanted.width}"
    if len(given.rows) != len(wanted.rows):
        more = "more" if len(given.rows) > len(wanted.rows) else "fewer"
        return f"the result has {more} rows than the reference's {len(wanted.rows)}"
    if as_set:
        return None if set(given.rows) == set(wanted.rows) else "the rows differ"
    if same_rows(wanted.rows, given.rows, expected.ranks):
        return None
    return "the rows or their order differ" if any(expected.ranks) else "the rows differ"


def _luck(query: str, expected: Expected, given: Result) -> str | None:
    """Why a matching result proves nothing, if so."""
    if expected.is_constant:
        return None
    if is_constant(query, given):
        return "the result matches, but the query spells it out instead of reading it"
    rows = expected.result.rows
    is_empty = not rows or (len(rows) == 1 and not any(rows[0]))  # As `count` and `max` of nothing.
    if is_empty and not _reads_the_same(given, expected.result):
        return "both results are empty, but the query reads other columns than the reference"
    return None


def _reads_the_same(given: Result, wanted: Result) -> bool:
    has_join = len({table for table, _ in wanted.reads}) > 1
    # With no join, a key is part of the question, as in `WHERE id = 7`.
    reads_keys = has_join or {read for read in wanted.reads if read[1]} <= given.reads
    return reads_keys and _subject(given) == _subject(wanted)


def _subject(result: Result) -> set[str]:
    """The columns that it reads, but for keys, which differ from one way of joining to another."""
    names = {name for _, name in result.reads if name and not name.endswith("id")}
    return names or {table for table, _ in result.reads}
