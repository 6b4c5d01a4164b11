"""The process that drives the Monty sandbox. It runs as a script, one program to a line of input.

Monty's client cannot live in the trainer: after a fork it hangs, in parent and child alike.
"""

import ast
import json
import sys
from datetime import datetime
from typing import Any

from pydantic_monty import (
    CollectString,
    Monty,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    OSPolicy,
    ResourceLimits,
)

_MOST_PRINTED = 1 << 20
# The same program must give the same result, or no later step would be found in the cache.
_REPEATABLE = OSPolicy(datetime=datetime(2000, 1, 1), sleep="zero", random_start={"seed": 0})


def run(monty: Monty, code: str, seconds: float, memory: int) -> dict[str, Any]:
    printed = CollectString(_MOST_PRINTED)
    limits = ResourceLimits(max_feed_duration_secs=seconds, max_memory=memory)
    try:
        with monty.checkout(limits=limits, os_policy=_REPEATABLE) as session:
            session.feed_run(_keeping_last(code), inputs={"_last": None}, print_callback=printed)
            # Written out in the sandbox, within its limits: a small value can have a vast text.
            shown = session.feed_run(f"'' if _last is None else repr(_last)[:{_MOST_PRINTED}]")
    except (MontyError, ValueError, RecursionError) as error:
        return {"text": _describe(error, printed.output, seconds), "failed": True}
    return {"text": printed.output + shown, "failed": False}


def _keeping_last(code: str) -> str:
    """The program, with a closing expression assigned to `_last`. It is parsed here, never run."""
    try:
        last = ast.parse(code).body[-1]
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return code  # Monty will say what is wrong.
    if not isinstance(last, ast.Expr):
        return code
    source = code.encode()
    at = sum(map(len, source.splitlines(keepends=True)[: last.lineno - 1])) + last.col_offset
    return (source[:at] + b"_last = " + source[at:]).decode()


def _describe(error: Exception, printed: str, seconds: float) -> str:
    """Monty's own words for a limit hold measurements, which differ from run to run."""
    cause = error.exception() if isinstance(error, MontyRuntimeError) else error
    if isinstance(cause, TimeoutError) or getattr(error, "timed_out", False):
        return f"timed out after {seconds:g} s"
    if isinstance(cause, MemoryError):
        return "it used too much memory, or printed too much"
    said = error.display() if isinstance(error, MontyRuntimeError | MontySyntaxError) else error
    return f"{said}\nIt printed:\n{printed}" if printed else str(said)


def main() -> None:
    with Monty(max_processes=1) as monty:
        for line in sys.stdin:
            print(json.dumps(run(monty, **json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
