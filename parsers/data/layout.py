"""The roles of a whole file's columns, whose rows need not all have the same ones."""

from collections.abc import Collection, Mapping
from typing import Any

from ..errors import ColumnError, DataError, require_known
from .columns import RESPONSE_LISTS, USUAL_NAMES, column_names, find_column, plain_name

ROLES = ("prompt", "completion", "reference", "id", "group")

Layout = dict[str, str]
"""Column names by role. A `messages` column stands for both the prompt and the completion."""

_MAX_REMEMBERED = 1000


class Layouts:
    """Finds each row's layout, and holds later rows to the choices made for earlier ones."""

    def __init__(self, given: Mapping[str, str], required: Collection[str]) -> None:
        """`required` lists the roles that a row must have."""
        for role in given:
            require_known("column role", role, ROLES)
        self.given = given
        self.required = required
        self.usable = False
        """Whether any row so far had every column that is needed."""
        self.problem: DataError | None = None
        """What was wrong with the first row that did not."""
        self._known: dict[tuple[str, ...], Layout] = {}
        self._passed_over: set[str] = set()

    def find(self, row: Mapping[str, Any]) -> Layout:
        names = tuple(column_names(row))
        if names not in self._known:
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            try:
                self._known[names] = self._choose(names, row)
            except DataError as error:
                self.problem = self.problem or error
                raise
            self.usable = True
        return self._known[names]

    def _choose(self, names: tuple[str, ...], row: Mapping[str, Any]) -> Layout:
        layout = {role: find_column(role, names, name) for role, name in self.given.items()}
        # A row that lacks its `answer` must not fall back on the `solution` that others also have.
        free = [n for n in names if n not in layout.values() and n not in self._passed_over]
        if {"db_id", "question", "query"} <= set(free):  # In Spider it is the reference's SQL.
            free.remove("query")
        for role in ROLES:
            if role not in layout:
                layout[role] = find_column(role, free)
        if not layout["completion"]:
            layout["completion"] = _response_list(free, row)
        if not layout["completion"] or not layout["prompt"]:
            role = "prompt" if layout["completion"] else "messages"
            layout[role] = find_column("messages", free)
        if not layout["completion"] and not layout.get("messages"):
            layout["completion"] = _models_answer(free, layout["reference"])
        for role in self.required:
            if not layout[role] and not (role != "reference" and layout.get("messages")):
                usual = " ".join(USUAL_NAMES[role]).split()[:3]
                raise ColumnError(role, names, examples=", ".join(usual))
        chosen = {role: name for role, name in layout.items() if name}
        if "completion" not in self.required:  # Questions alone, however many responses they have.
            chosen.pop("completion", None)
        if "messages" in chosen:
            chosen.pop("prompt", None)
        for role in ("completion", "reference"):
            unused = (n for n in free if n not in chosen.values())
            self._passed_over.update(n for n in unused if find_column(role, [n]))
        return chosen


def _response_list(names: list[str], row: Mapping[str, Any]) -> str | None:
    """A chat in which the policy has had the last word comes first."""
    spelt = {plain_name(name): name for name in names}
    found = next((spelt[name] for name in RESPONSE_LISTS if name in spelt), None)
    if found and (column := find_column("messages", names)):
        last = chat[-1] if isinstance(chat := row.get(column), list) and chat else None
        role = isinstance(last, Mapping) and last.get("role", last.get("from"))
        return found if role in ("user", "human") else None
    return found


def _models_answer(names: list[str], reference: str | None) -> str | None:
    """Beside a reference by another name, and with no other completion, `answer` is the model's."""
    return next((n for n in names if plain_name(n) == "answer" and n != reference), None)
