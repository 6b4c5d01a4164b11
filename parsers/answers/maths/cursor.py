"""A position in a list of tokens."""

from .. import limits
from ..limits import TooLargeError, UnreadableError
from .tokens import END, Token


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0
        self.next = tokens[0]
        self._depth = 0

    def ahead(self, steps: int) -> Token:
        at = self.position + steps
        return self.tokens[at] if at < len(self.tokens) else END

    def take(self, count: int = 1) -> Token:
        taken = self.next
        self.position += count
        self.next = self.tokens[self.position] if self.position < len(self.tokens) else END
        return taken

    def accept(self, *texts: str) -> str | None:
        """Take the next token if it is one of these."""
        return self.take().text if self.next.text in texts else None

    def expect(self, *texts: str) -> str:
        if self.next.text not in texts:
            raise self.unexpected()
        return self.take().text

    def unexpected(self) -> UnreadableError:
        if self.next is END:
            return UnreadableError("it ends too soon")
        return UnreadableError(f"{self.next.text[:30]!r} is not understood where it stands")

    def descend(self) -> None:
        self._depth += 1
        if self._depth > limits.DEPTH:
            raise TooLargeError(f"it is nested more than {limits.DEPTH} deep")

    def ascend(self) -> None:
        self._depth -= 1
