"""The verifier and sympy as tools. Both read the judge's text with the verifier's parser."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from pydantic import Field

from ..._support.runtime import shared
from ...parsers import DataError, verify
from ...parsers.answers.limits import LENGTH, TooLargeError, UnreadableError
from ...parsers.answers.markup import undress
from ...parsers.answers.maths.read import read
from ...parsers.answers.maths.symbolic import simplified
from ...parsers.answers.maths.tree import Call, Number, Quantity, Symbol, call
from .base import Tool, ToolError, ToolSpec
from .typed import typed_tool

_THREADS = 4
_VERDICTS = {True: "same", False: "different", None: "cannot tell"}


class Verify(ToolSpec):
    """Compares an answer with a reference, by the rules of the answer verifier."""

    type: Literal["verify"] = "verify"
    """The type of the tool."""

    @property
    def names(self) -> tuple[str, ...]:
        return ("verify",)

    async def open(self) -> list[Tool]:
        async def compare(answer: str, reference: str) -> str:
            try:
                verdict = await _in_thread(verify, answer, reference)
            except DataError as error:  # Here the judge wrote the reference, not the user.
                raise ToolError(str(error)) from None
            return f"{_VERDICTS[verdict.correct]}: {verdict.reason}"

        about = "Check whether a short answer equals a reference: numbers, LaTeX, units or text."
        return [typed_tool("verify", about, compare)]


class Calculate(ToolSpec):
    """Works out or simplifies one expression. It does not solve equations.

    The expression is plain text or LaTeX, of up to 2,000 characters. The verifier's parser reads
    it, and sympy gets only the parsed tree, in a worker process.
    """

    type: Literal["calculate"] = "calculate"
    """The type of the tool."""
    timeout: float = Field(default=3, gt=0, le=60)
    """The seconds of CPU time that one expression may take."""

    @property
    def names(self) -> tuple[str, ...]:
        return ("calculate",)

    async def open(self) -> list[Tool]:
        async def calculate(expression: str) -> str:
            try:
                return await _in_thread(self._work_out, expression)
            except (UnreadableError, TooLargeError) as error:
                raise ToolError(str(error) or "it cannot be read as mathematics") from None

        about = (
            "Calculate or simplify one expression exactly. Write plain maths or LaTeX, "
            r"such as 17*23, (x^2-1)/(x-1) or \int_0^1 x^2 dx."
        )
        return [typed_tool("calculate", about, calculate)]

    def _work_out(self, expression: str) -> str:
        if len(expression) > LENGTH:
            raise TooLargeError(f"it is longer than {LENGTH:,} characters")
        # The parser takes an unknown name for a product of letters, which would mislead here.
        if named := re.search(r"\b(?:simplify|expand|factor|solve|diff|integrate)\(", expression):
            raise UnreadableError(f"give the expression alone, without {named[0]}...)")
        if re.search(r"%\s*[\w(]", expression):
            raise UnreadableError("% is per cent here, not a remainder; write 15% * 200")
        tree = read(undress(expression)).tree
        if isinstance(tree, Quantity) and tree.unit == "%":
            tree = call("percent", tree.value)
        if not isinstance(tree, Number | Symbol | Call):
            raise UnreadableError("expected one expression, with no equals sign, words or units")
        return simplified(tree, self.timeout)


async def _in_thread(work: Callable[..., Any], *arguments: str) -> Any:
    """Not in asyncio's own threads, which model calls need."""
    threads = shared("maths tool threads", lambda: ThreadPoolExecutor(_THREADS))
    return await asyncio.wrap_future(threads.submit(work, *arguments))
