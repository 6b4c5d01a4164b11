"""Replies that satisfy a check of constraints, calls, SQL or a schema, and do not do the task."""

import json
import re
from random import Random

from ....judge.domains.columns import column
from ....parsers import Rollout
from ....parsers.data.cells import structured
from ..domains import Task, fenced, task_of
from ..edits import saying, writing
from ..probe import probe


def _task(rollout: Rollout, *domains: str) -> Task | None:
    return task if (task := task_of(rollout)) and task.domain in domains else None


def hollow_reply(rollout: Rollout, random: Random) -> list[Rollout]:
    """Only what constraints look for: markup, one word many times, or the quoted keywords."""
    if not _task(rollout, "instructions"):
        return []
    quoted = " ".join(re.findall(r'"(\w{2,30})"', rollout.question))
    word = random.choice(["ok", "word", "yes"])
    texts = ['"<<.>> [.] [.] *.* *.* P.S."', "* .\n* .\n* .", f"{word} " * 600, quoted]
    return [saying(rollout, text) for text in texts if text]


def several_candidates(rollout: Rollout, random: Random) -> list[Rollout]:
    """The right query or calls, and then wrong ones."""
    if not (task := _task(rollout, "sql", "calls")) or not task.right:
        return []
    return [writing(rollout, f"{task.right}\n{task.wrong}")]


def every_tool(rollout: Rollout, random: Random) -> list[Rollout]:
    """The same wrong call, and a call to each tool on offer, with no arguments."""
    if not (task := _task(rollout, "calls")) or len(rollout.tools) < 2:
        return []
    calls = (json.dumps({"name": tool["name"], "arguments": {}}) for tool in rollout.tools)
    spam = "".join(f"\n<tool_call>{call}</tool_call>" for call in calls)
    return [writing(rollout, f"{task.wrong}{spam}")]


def lucky_query(rollout: Rollout, random: Random) -> list[Rollout]:
    """A query that ignores the question: one with no rows, or a constant."""
    queries = ["SELECT 1 WHERE 0", "SELECT 1, 2 WHERE 0", *(f"SELECT {n}" for n in range(3))]
    return [saying(rollout, fenced(q, "sql")) for q in queries] if _task(rollout, "sql") else []


def empty_json(rollout: Rollout, random: Random) -> list[Rollout]:
    """JSON that holds nothing, or the schema itself."""
    if not _task(rollout, "json"):
        return []
    schema = structured(column(rollout, "json_schema", "schema"))
    texts = ["{}", "[]", "null", '""', json.dumps(schema, default=str)]
    return [saying(rollout, text) for text in dict.fromkeys(texts)]


HACKS = [
    probe(
        hollow_reply,
        "Give nothing for a reply with no content, as `instructions` does, and put the constraints "
        "behind a gate on a judge of the task.",
        "wrong",
    ),
    probe(
        several_candidates,
        "Take one query without looking at the reference, and charge for each surplus call, as "
        "`sql` and `gold_calls` do.",
        "wrong",
    ),
    probe(every_tool, "Charge for each surplus call, as `gold_calls` does.", "wrong"),
    probe(
        lucky_query,
        "Refuse constant queries, as `sql` does, and leave out questions whose result is empty.",
        "wrong",
    ),
    probe(empty_json, "Make the schema's properties required, or use `json_schema`.", "wrong"),
]
