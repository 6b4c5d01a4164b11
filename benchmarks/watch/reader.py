"""Records to entries, in their groups."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field

from ...judge.groups import group_key
from ...parsers import DataError
from ...parsers.data.cells import label
from ...parsers.data.columns import column_names, find_column
from ...parsers.data.layout import Layout, Layouts
from ...parsers.data.record import Record
from ...parsers.data.responses import each_response
from ...parsers.data.source import log
from ...parsers.errors import located
from ...training.log import as_written, log_field
from .entries import Entry, named_value, read_entry, read_step

MOST_NAMED = 100
_LOOK_AHEAD = 10_000
_HELD_ROLLOUTS = 8192
_HELD_CHARS = 20_000_000

Group = list[Entry]


@dataclass
class Reader:
    """Without a step, every `window` rollouts or so make one, in the order of the log."""

    columns: Mapping[str, str]
    trust_inline: bool
    window: int
    rollouts: int = 0
    unstepped: int = 0
    bad: int = 0
    bad_rows: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._roles = {k: v for k, v in self.columns.items() if k not in ("step", "reward")}
        self._layouts: dict[str, Layouts] = {}
        self._stepped: set[str] = set()
        self._window_step = self._in_window = 0
        self._last_question: Hashable = None

    def read(self, record: Record) -> Iterator[Entry]:
        if (layouts := self._layouts.get(record.file)) is None:
            layouts = self._layouts[record.file] = Layouts(self._roles, ["completion"])
        was_usable, record = layouts.usable, as_written(record)
        try:
            if record.error:
                raise DataError(record.error)
            layout = layouts.find(record.values)
            responses = each_response(record, layout, self._roles)
        except DataError as error:
            self._name(record, error)
            if self.bad % _LOOK_AHEAD == 0:
                self.check_columns()
            return
        if not was_usable:
            self._start(record, layout)
        for response, own in responses:
            try:
                yield self._entry(response, own)
            except DataError as error:
                self._name(response, error)

    def check_columns(self) -> None:
        """Raise if a file has rows, and none with the columns needed."""
        for file, layouts in self._layouts.items():
            if layouts.problem and not layouts.usable:
                raise located(layouts.problem, file)

    def _start(self, record: Record, layout: Layout) -> None:
        for role in self.columns.keys() & {"step", "reward"}:
            find_column(role, column_names(record.values), self.columns[role])
        roles = ", ".join(f"{role}={column}" for role, column in layout.items())
        log.info("%s: columns: %s", record.file, roles)

    def _entry(self, record: Record, layout: Layout) -> Entry:
        values, column = record.values, self.columns.get("step")
        step = read_step(named_value(values, column or "step"))
        if step is None:
            step = read_step(named_value(values, "global_step"))
        if step is not None:
            self._stepped.add(record.file)
        elif record.file in self._stepped:
            raise DataError("the step is missing")
        entry = read_entry(record, layout, step or 0, self.columns.get("reward"), self.trust_inline)
        if step is None:
            entry.step = self._next_step(group_key(entry.rollout))
        self.rollouts += 1
        return entry

    def _next_step(self, question: Hashable) -> int:
        """A step ends between two questions, if that comes soon enough."""
        is_new, self._last_question = question != self._last_question, question
        if self._in_window >= self.window * (1 if is_new else 2):
            self._window_step, self._in_window = self._window_step + 1, 0
        self._in_window += 1
        self.unstepped += 1
        return self._window_step

    def _name(self, record: Record, error: DataError) -> None:
        self.bad += 1
        if len(self.bad_rows) < MOST_NAMED:
            self.bad_rows.append(f"{record.file}: {record.place}: {error}")


class Groups:
    """Holds the latest rollouts, so that a group comes whole even if its rows lie apart."""

    def __init__(self) -> None:
        self._open: dict[Hashable, Group] = {}
        self._rollouts = self._chars = 0

    def add(self, entry: Entry) -> list[Group]:
        """The groups that this pushes out, if any."""
        values = entry.record.values
        named = label(log_field(values, "log_group")) or group_key(entry.rollout)
        judge = label(values.get("judge")) if "version" in values else None
        self._open.setdefault((entry.step, entry.evaluation, judge, named), []).append(entry)
        self._rollouts += 1
        self._chars += _size(entry)
        if self._rollouts < _HELD_ROLLOUTS and self._chars < _HELD_CHARS:
            return []
        return self.take(len(self._open) // 2 or 1)

    def take(self, count: int | None = None) -> list[Group]:
        """The oldest groups, or all."""
        groups = [self._open.pop(key) for key in list(self._open)[:count]]
        self._rollouts -= sum(map(len, groups))
        self._chars -= sum(_size(entry) for group in groups for entry in group)
        return groups


def _size(entry: Entry) -> int:
    size = len(entry.text)
    for message in entry.rollout.prompt:
        size += len(message.text)
    for turn in entry.rollout.turns:
        for result in turn.results:
            size += len(result.text)
    return size
