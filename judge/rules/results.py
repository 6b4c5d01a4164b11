"""What came back for each call of a turn."""

from collections import defaultdict

from ...parsers import ToolResult, Turn


def trusted_results(turn: Turn) -> list[list[ToolResult]]:
    """A list for each call, in the order of the calls."""
    by_call: dict[int | None, list[ToolResult]] = defaultdict(list)
    for result in turn.results:
        if result.trusted:
            by_call[result.call].append(result)
    return [by_call[index] for index in range(len(turn.calls))]
