"""Errors about the user's input."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._support.errors import FairturnError, suggest


class DataError(FairturnError, ValueError):
    """A file or a row cannot be used as it is. The policy's output never causes this.

    >>> from fairturn.parsers import verify
    >>> verify("4", "")
    Traceback (most recent call last):
    fairturn.parsers.errors.DataError: the reference is empty
    """


@dataclass(eq=False)
class ColumnError(DataError):
    """No column fits a role, or several do, so the caller must name one.

    >>> print(ColumnError("reference", ["gold", "gt"], ambiguous=True))
    the reference could be column 'gold' or 'gt': name the one to use
    """

    role: str
    """What the column is needed for, such as `reference`."""
    columns: Sequence[str]
    """The columns that fit if it is `ambiguous`, and otherwise all of them."""
    ambiguous: bool = False
    """Whether several columns fit, rather than none."""
    examples: str = ""
    """Names that would have been recognised."""
    place: str = ""
    """Where in the data the problem is, if that is known."""

    def __str__(self) -> str:
        return self.message()

    def message(self, option: str = "") -> str:
        """`option` is the command-line option that names the column, if there is one."""
        place = f"{self.place}: " if self.place else ""
        advice = f"name the one to use with {option}" if option else "name the one to use"
        names = [repr(name[:40]) for name in self.columns[:20]]
        if self.ambiguous:
            return f"{place}the {self.role} could be column {' or '.join(names)}: {advice}"
        examples = f" (such as {self.examples})" if self.examples else ""
        found = ", ".join(names) or "none"
        return f"{place}no {self.role} column{examples}: {advice}. The columns are: {found}"


def require_known(what: str, name: object, known: Collection[str]) -> None:
    if name not in list(known):
        raise DataError(f"unknown {what} {name!r}; {suggest(name, known)}")


def located(error: DataError, place: str) -> DataError:
    """The error with its file or row in front. A `ColumnError` stays one."""
    if not isinstance(error, ColumnError):
        return DataError(f"{place}: {error}")
    return ColumnError(error.role, error.columns, error.ambiguous, error.examples, place)
