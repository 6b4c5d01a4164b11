"""A data file to `Gold`. Its columns say what kind of labels it has."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

from ...parsers import DataError, Rollout, read_rollout
from ...parsers.data.cells import label as as_name
from ...parsers.data.cells import rollout_arguments
from ...parsers.data.columns import column_names, column_value, find_column, plain_name
from ...parsers.data.formats import read_records
from ...parsers.data.layout import Layouts
from ...parsers.data.record import Record
from ...parsers.data.source import Source, source_name
from ...parsers.errors import suggest
from .labels import decoded, is_word, read_label, read_turn_labels
from .records import Case, Gold, Kind
from .scale import on_unit_scale

_USUAL_NAMES = {
    "label": "label is_correct correct gold_label human_label gold_score human_score rating "
    "grade score",
    "chosen": "chosen",
    "rejected": "rejected",
    "turn_labels": "turn_labels",
    "subset": "subset category meta.subset",
}
_NEEDS: dict[Kind, tuple[str, ...]] = {
    "pairs": ("chosen", "rejected"),
    "turns": ("turn_labels",),
    "answers": ("label",),
    "scores": ("label",),
}


def read_gold(
    source: Source,
    *,
    kind: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
) -> Gold:
    """`columns` also takes the roles `label`, `chosen`, `rejected`, `turn_labels` and `subset`."""
    expected = [*(columns or {}).values(), *" ".join(_USUAL_NAMES.values()).split()]
    records = read_records(source, encoding=encoding, expected=expected)
    return from_records(source_name(source), records, kind, columns or {}, trust_inline)


def from_records(
    name: str,
    records: Iterable[Record],
    kind: Kind | None = None,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
) -> Gold:
    if kind not in (None, *get_args(Kind)):
        raise DataError(f"unknown kind {kind!r}; {suggest(kind, get_args(Kind))}")
    records = list(records)
    if not records:
        raise DataError(f"{name}: there are no rows")
    try:
        reader = _Reader(records, kind, columns or {}, trust_inline)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    cases, bad_rows = [], []
    for number, record in enumerate(records, 1):
        try:
            cases.append(reader.case(record, number))
        except DataError as error:
            bad_rows.append(f"{name}: {record.place}: {error}")
    labelled = [case for case in cases if reader.is_labelled(case)]
    if not labelled:
        raise DataError(bad_rows[0] if bad_rows else f"{name}: no row has a label")
    graded = (case for case in labelled if case.labels[0] not in (0, 1, None))
    if reader.has_words and (odd := next(graded, None)):
        raise DataError(
            f"{name}: row {odd.id} has the label {odd.labels[0]:g}, while others are true or false"
        )
    gold = Gold(
        name=name,
        kind=reader.kind,
        cases=tuple(labelled),
        bad_rows=tuple(bad_rows),
        unlabelled=len(cases) - len(labelled),
    )
    return on_unit_scale(gold, is_stated=kind is not None)


class _Reader:
    def __init__(
        self, records: list[Record], kind: Kind | None, columns: Mapping[str, str], trust: bool
    ) -> None:
        names = list(dict.fromkeys(n for record in records for n in column_names(record.values)))
        self._roles = {role: _find(role, names, columns.get(role)) for role in _USUAL_NAMES}
        fitting: list[Kind] = [k for k, roles in _NEEDS.items() if all(map(self._roles.get, roles))]
        if not fitting or kind not in (None, *fitting):
            wanted = (
                " and ".join(_NEEDS[kind]) if kind else "label, chosen and rejected, or turn_labels"
            )
            raise DataError(
                f"no label column (such as {wanted}): name the one to use. "
                f"The columns are: {', '.join(map(repr, names[:20]))}"
            )
        self.kind: Kind = kind or ("answers" if "label" in columns else fitting[0])
        self._layouts = Layouts(
            {r: n for r, n in columns.items() if r not in _USUAL_NAMES}, ["completion"]
        )
        self._trust = trust
        self.has_words = False

    def is_labelled(self, case: Case) -> bool:
        labels = case.turn_labels if self.kind == "turns" else case.labels
        return any(label is not None for label in labels)

    def case(self, record: Record, number: int) -> Case:
        if record.error:
            raise DataError(record.error)
        cells = {r: column_value(record.values, n) for r, n in self._roles.items() if n}
        if self.kind == "pairs":
            chosen, rejected = (
                _responses(cells[role], role, record.all_text) for role in ("chosen", "rejected")
            )
            rollouts = [
                self._rollout(self._with(record, side), number) for side in chosen + rejected
            ]
            labels = [1.0] * len(chosen) + [0.0] * len(rejected)
        else:
            rollouts, labels = [self._rollout(record, number)], [read_label(cells.get("label"))]
            self.has_words |= is_word(cells.get("label"))
        first = rollouts[0]
        turn_labels = []
        if self.kind == "turns" and cells["turn_labels"] is not None:
            turn_labels = read_turn_labels(cells["turn_labels"])
            if len(turn_labels) != len(first.turns):
                raise DataError(
                    f"it has {len(turn_labels)} turn labels for {len(first.turns)} turns"
                )
        question = first.group or question_id(first)
        # A pair is compared within itself, whatever other pairs its question has.
        group = f"row {number}" if self.kind == "pairs" else question
        return Case(
            id=str(first.id),
            question=question,
            subset=as_name(cells.get("subset")),
            rollouts=tuple(replace(rollout, group=group) for rollout in rollouts),
            labels=tuple(labels),
            turn_labels=tuple(turn_labels),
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
            asked = decoded(record.values[chat])
            is_answered = _is_chat(asked) and asked[-1].get("role") == "assistant"
            values["prompt"] = asked[:-1] if is_answered else asked
        return replace(record, values=values | {role: response})

    def _rollout(self, record: Record, number: int) -> Rollout:
        layout = self._layouts.find(record.values)
        own_id = as_name(column_value(record.values, layout["id"])) if "id" in layout else None
        arguments = rollout_arguments(record, layout)
        return read_rollout(**arguments, id=own_id or number, trust_inline=self._trust)


def question_id(rollout: Rollout) -> str:
    """Stable across files and row orders, so that a question always falls in the same split.

    A row with no prompt is a question of its own.
    """
    text = " ".join(rollout.question.split()) or ascii((rollout.references, rollout.turns))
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
    items = decoded(value) if all_text else value
    if isinstance(items, list) and items:
        if all(isinstance(item, Mapping) and (not all_text or "role" in item) for item in items):
            return [items]
        if all(isinstance(item, str) or _is_chat(item) for item in items):
            return items
    return [str(value)]


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(m, Mapping) for m in value)
