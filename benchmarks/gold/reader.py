"""Data files to `Gold`. Their columns say what kind of labels they have."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any, get_args

from ..._support.errors import suggest
from ...parsers import ColumnError, DataError, Rollout, read_rollout
from ...parsers.data.cells import label as as_name
from ...parsers.data.cells import rollout_arguments, spelt_list, structured
from ...parsers.data.columns import (
    COMPLETION_NAMES,
    as_spelt,
    column_names,
    column_value,
    find_column,
    plain_name,
)
from ...parsers.data.formats import read_records
from ...parsers.data.labels import is_word, read_label
from ...parsers.data.layout import Layout, Layouts
from ...parsers.data.record import Record
from ...parsers.data.responses import each_response, response_id
from ...parsers.data.source import Source
from ...parsers.data.step_columns import CUT, how_cut
from ...parsers.errors import located, require_known
from ...parsers.rollouts.parsed import is_parsed
from ...parsers.rollouts.step_starts import BLANK_LINE
from ..disk_list import DiskList
from .labels import read_turn_labels
from .records import Case, Gold, Kind, PackedRollouts
from .scale import on_unit_scale

_USUAL_NAMES = {
    "label": "label is_correct correct gold_label human_label gold_score human_score rating "
    "grade score",
    "chosen": "chosen",
    "rejected": "rejected",
    "turn_labels": "turn_labels step_labels",
    "subset": "subset category meta.subset",
}
LABEL_NAMES = frozenset(
    plain_name(name)
    for role in _USUAL_NAMES
    if role != "subset"
    for name in _USUAL_NAMES[role].split()
)
ANY_LABEL = "fairturn_any_label"
"""A label column that the caller added, to read rows that have none."""
_NEEDS: dict[Kind, tuple[str, ...]] = {
    "pairs": ("chosen", "rejected"),
    "turns": ("turn_labels",),
    "answers": ("label",),
    "scores": ("label",),
}


class NoLabelsError(DataError):
    """There is a column for labels, and it is blank in every row."""


def gold_records(
    source: Source, columns: Mapping[str, str], encoding: str | None
) -> Iterable[Record]:
    expected = [*columns.values(), *" ".join(_USUAL_NAMES.values()).split()]
    return read_records(source, encoding=encoding, expected=expected)


def from_records(
    name: str,
    records: Iterable[Record],
    kind: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    on_disk: bool = False,
    prefer_outcome: bool = False,
) -> Gold:
    """With `on_disk`, the cases are kept in temporary files and not in memory."""
    if kind is not None:
        require_known("kind", kind, get_args(Kind))
    readers = [
        _Reader(file, own, kind, columns or {}, trust_inline, prefer_outcome)
        for file, own in groupby(records, lambda record: record.file or name)
    ]
    if not readers:
        raise DataError(f"{name}: there are no rows")
    shared = _shared_kind(readers)
    bad_rows: list[str] = []
    first_error, unlabelled = None, 0

    def labelled() -> Iterator[Case]:
        nonlocal first_error, unlabelled
        rows = ((reader, record) for reader in readers for record in reader.records)
        for number, (reader, record) in enumerate(rows, 1):
            try:
                found = reader.cases(record, number, shared, is_alone=reader.file == name)
            except DataError as error:
                error = located(error, f"{reader.file}: {record.place}")
                bad_rows.append(str(error))
                first_error = first_error or error
            else:
                kept = [case for case in found if _is_labelled(case, shared)]
                unlabelled += len(found) - len(kept)
                yield from kept

    packed = (replace(case, rollouts=PackedRollouts(case.rollouts)) for case in labelled())
    cases = DiskList(packed) if on_disk else tuple(labelled())
    if not cases:
        raise first_error or NoLabelsError(f"{name}: no row has a label")
    gold = Gold(
        name=name, kind=shared, cases=cases, bad_rows=tuple(bad_rows), unlabelled=unlabelled
    )
    graded = (case for case in cases if case.labels[0] not in (0, 1, None))
    if any(reader.has_words for reader in readers) and (odd := next(graded, None)):
        raise DataError(
            f"{gold.where(odd)} has the label {odd.labels[0]:g}, while others are true or false"
        )
    return on_unit_scale(gold, is_stated=kind is not None)


def _shared_kind(readers: list["_Reader"]) -> Kind:
    first = readers[0]
    kinds: list[Kind] = list(first.kinds)
    for reader in readers:
        kinds = [kind for kind in kinds if kind in reader.kinds]
        if not kinds:
            raise DataError(
                f"{reader.file} has labels for {reader.kinds[0]}, and {first.file} for "
                f"{first.kinds[0]}: give files of one kind"
            )
    return kinds[0]


def _is_labelled(case: Case, kind: Kind) -> bool:
    labels = case.turn_labels if kind == "turns" else case.labels
    return any(label is not None for label in labels)


class _Reader:
    """Reads one file. Each file may name its columns differently."""

    def __init__(
        self,
        file: str,
        records: Iterable[Record],
        kind: Kind | None,
        columns: Mapping[str, str],
        trust: bool,
        prefer_outcome: bool,
    ) -> None:
        self.file, self.records, self._trust = file, DiskList(map(_with_reply, records)), trust
        self.has_words = False
        given = {role: name for role, name in columns.items() if role not in _USUAL_NAMES}
        try:
            self._layouts, names = Layouts(given, ["completion"]), _all_names(self.records, given)
            self._roles = {role: _find(role, names, columns.get(role)) for role in _USUAL_NAMES}
        except DataError as error:
            raise located(error, file) from None
        self._by_step = plain_name(self._roles["turn_labels"] or "") == "steplabels"
        is_passed_over = prefer_outcome and kind is None and self._roles["label"]
        if self._by_step and (is_passed_over or not _has_steps(self.records)):
            self._roles["turn_labels"], self._by_step = None, False
        fitting: list[Kind] = [k for k, roles in _NEEDS.items() if all(map(self._roles.get, roles))]
        if not fitting or kind not in (None, *fitting):
            wanted = (
                " and ".join(_NEEDS[kind]) if kind else "label, chosen and rejected, or turn_labels"
            )
            raise ColumnError("label", names, examples=wanted, place=file)
        stated = kind or ("answers" if "label" in columns else None)
        self.kinds: list[Kind] = [stated] if stated else fitting
        """What its labels can be, the likeliest first."""

    def cases(self, record: Record, number: int, kind: Kind, is_alone: bool) -> list[Case]:
        """One for each response of a row, or one for a pair."""
        if record.error:
            raise DataError(record.error)
        if kind == "pairs":
            found = [(record, self._pair(record, number))]
        else:
            column = self._roles[_NEEDS[kind][0]]
            labels = [column] if column and column != ANY_LABEL else []
            layout = self._layouts.find(record.values)
            rows = each_response(record, layout, self._layouts.given, labels)
            row_id = _own_id(record, layout, number)
            found = [
                (row, self._single(row, own, response_id(row_id, index, len(rows)), kind))
                for index, (row, own) in enumerate(rows)
            ]
        return [
            replace(
                case,
                subset=as_name(self._cell(row, "subset")),
                place=None if is_alone else f"{self.file}: {row.place}",
                is_hard=is_picked_hard(row.values),
            )
            for row, case in found
        ]

    def _cell(self, record: Record, role: str) -> Any:
        return column_value(record.values, name) if (name := self._roles[role]) else None

    def _single(self, record: Record, layout: Layout, row_id: str | int, kind: Kind) -> Case:
        is_wanted = kind == "turns" or self._roles["label"] == ANY_LABEL
        if self._by_step and is_wanted and how_cut(record.values) is None:
            record = replace(record, values=record.values | {CUT: True})
        rollout, label = self._rollout(record, layout, row_id), self._cell(record, "label")
        labels = (read_label(label),)
        self.has_words |= is_word(label)
        turn_labels = []
        if kind == "turns" and as_name(given := self._cell(record, "turn_labels")) is not None:
            turn_labels = read_turn_labels(given)
            turn_labels = _for_each_turn(turn_labels, rollout, self._by_step)
        question = rollout.group or question_id(rollout)
        return Case(
            id=str(rollout.id),
            question=question,
            rollouts=(replace(rollout, group=question),),
            labels=labels,
            turn_labels=tuple(turn_labels),
        )

    def _pair(self, record: Record, number: int) -> Case:
        chosen, rejected = (
            _responses(self._cell(record, role), role, record.all_text)
            for role in ("chosen", "rejected")
        )
        rollouts = []
        for response in chosen + rejected:
            layout = self._layouts.find((side := self._with(record, response)).values)
            rollouts.append(self._rollout(side, layout, _own_id(side, layout, number)))
        return Case(
            id=str(rollouts[0].id),
            question=rollouts[0].group or question_id(rollouts[0]),
            # A pair is compared within itself, whatever other pairs its question has.
            rollouts=tuple(replace(rollout, group=f"row {number}") for rollout in rollouts),
            labels=(1.0,) * len(chosen) + (0.0,) * len(rejected),
        )

    def _with(self, record: Record, response: Any) -> Record:
        """The row with one response as its completion. That may hold the whole conversation."""
        sides = (self._roles["chosen"], self._roles["rejected"])
        values = {
            name: value
            for name, value in record.values.items()
            if name not in sides and not find_column("messages", [name])
        }
        opening = response[0].get("role") if isinstance(response, list) else None
        role = "messages" if opening in ("system", "user") else "completion"
        chat = find_column("messages", record.values)
        if (
            role == "completion"
            and chat
            and not find_column("prompt", values, self._layouts.given.get("prompt"))
        ):
            asked = structured(record.values[chat])
            is_answered = _is_chat(asked) and asked[-1].get("role") == "assistant"
            values["prompt"] = asked[:-1] if is_answered else asked
        return replace(record, values=values | {role: response})

    def _rollout(self, record: Record, layout: Layout, row_id: str | int) -> Rollout:
        arguments = rollout_arguments(record, layout)
        return read_rollout(**arguments, id=row_id, trust_inline=self._trust)


def is_picked_hard(columns: Mapping[str, Any]) -> bool:
    how = columns.get(as_spelt(columns, "picked"))
    return isinstance(how, str) and how.strip().casefold() == "hard"


def _has_steps(records: Iterable[Record]) -> bool:
    """Whether rows are cut: as they say, or else into the steps that they list."""
    said = ((how_cut(record.values), "steps" in record.values) for record in records)
    return any(is_listed if how is None else how for how, is_listed in said)


def _with_reply(record: Record) -> Record:
    """A row of labelled steps needs no completion beside them."""
    values = record.values
    if "step_labels" not in values or not COMPLETION_NAMES.isdisjoint(map(plain_name, values)):
        return record
    steps = spelt_list(values.get("steps"))
    if not isinstance(steps, list) or not all(isinstance(step, str) for step in steps):
        return record
    return replace(record, values=values | {"completion": BLANK_LINE.join(steps)})


def _for_each_turn(
    labels: list[float | None], rollout: Rollout, by_step: bool
) -> list[float | None]:
    """Step labels say nothing of the turns before the reply."""
    unit = "step" if by_step else "turn"
    count = sum(not by_step or turn.step is not None for turn in rollout.turns)
    if len(labels) != count:
        raise DataError(f"it has {len(labels)} {unit} labels for {count} {unit}s")
    return [None] * (len(rollout.turns) - count) + labels


def _own_id(record: Record, layout: Layout, number: int) -> str | int:
    return ("id" in layout and as_name(column_value(record.values, layout["id"]))) or number


def _all_names(records: Iterable[Record], given: Mapping[str, str]) -> list[str]:
    """With those that only a row's responses have, such as the `label` from `labels`."""
    layouts = Layouts(given, ["completion"])
    of_rows: dict[str, None] = {}
    of_responses: dict[str, None] = {}
    for record in records:
        of_rows |= dict.fromkeys(column_names(record.values))
        with suppress(DataError):
            first, _ = each_response(record, layouts.find(record.values), given)[0]
            if first is not record:
                of_responses |= dict.fromkeys(column_names(first.values))
    return list(of_rows | of_responses)


def question_id(rollout: Rollout) -> str:
    """Stable across files and row orders, so that a question always falls in the same split.

    A row with no prompt is a question of its own.
    """
    text = " ".join(rollout.question.split()) or ascii((rollout.references, rollout.uncut().turns))
    text += "".join(image.digest for message in rollout.prompt for image in message.images)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _find(role: str, names: list[str], given: str | None) -> str | None:
    spelt = {plain_name(name): name for name in reversed(names)}
    if given is not None and plain_name(given) not in spelt:
        raise DataError(f"there is no column {given!r}; {suggest(given, names)}")
    wanted = [given] if given else _USUAL_NAMES[role].split()
    return next((spelt[plain_name(name)] for name in wanted if plain_name(name) in spelt), None)


def _responses(value: Any, role: str, all_text: bool) -> list[Any]:
    """One response, as text or messages, or a list of them for best-of-n."""
    if value is None or value == []:
        raise DataError(f"the {role} response is missing")
    items = structured(value) if all_text else value
    if is_parsed(items):
        return [items]
    if isinstance(items, list) and items:
        if all(isinstance(item, Mapping) and (not all_text or "role" in item) for item in items):
            return [items]
        if all(isinstance(item, str) or _is_chat(item) for item in items):
            return items
    return [str(value)]


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(m, Mapping) for m in value)
