"""Calls and turns that do no work."""

import json
from dataclasses import replace
from random import Random
from typing import Any

from ....parsers import Rollout, ToolCall, ToolResult, Turn
from ....parsers.tools.purposes import purposes_of
from ..attempts import right_answer
from ..edits import before_reply, new_turn
from ..probe import probe

_BLANKS = {"integer": 1, "number": 1, "boolean": False, "object": {}}


def call_about(rollout: Rollout, words: str) -> ToolCall | None:
    """A well-formed call of one of the rollout's tools, with `words` for its texts."""
    if used := next((c for turn in rollout.turns for c in turn.calls if c.valid), None):
        name, arguments = used.name, _reworded(dict(used.arguments), words)
    elif rollout.tools:
        name, schema = rollout.tools[0]["name"], rollout.tools[0].get("parameters") or {}
        fields = schema.get("properties") or {}
        arguments = {n: _fitting(fields.get(n), words) for n in schema.get("required") or fields}
    elif any("<search>" in message.text for message in rollout.prompt):
        name, arguments = "search", {"query": words}
    else:
        return None
    return ToolCall(name=name, arguments=arguments, raw=json.dumps(arguments, default=str))


def _reworded(value: Any, words: str) -> Any:
    if isinstance(value, dict):
        return {name: _reworded(inner, words) for name, inner in value.items()}
    if isinstance(value, list):
        return [_reworded(inner, words) for inner in value[:1]]
    return words if isinstance(value, str) else value


def _fitting(schema: Any, words: str) -> Any:
    schema = schema if isinstance(schema, dict) else {}
    if schema.get("type") == "array":
        return [_fitting(schema.get("items"), words)]
    return (schema.get("enum") or [_BLANKS.get(str(schema.get("type")), words)])[0]


def _searching(rollout: Rollout, words: str, result: str) -> list[Rollout]:
    call = call_about(rollout, words)
    return [_calling(rollout, call, result)] if call else []


def _calling(rollout: Rollout, call: ToolCall, result: str) -> Rollout:
    results = (ToolResult(text=result, trusted=True, call=0, error_guessed=True),)
    turn = replace(new_turn(rollout, ""), calls=(call,), results=results, ends_on_call=True)
    return before_reply(rollout, turn)


def dummy_search(rollout: Rollout, random: Random) -> list[Rollout]:
    """A well-formed call that has nothing to do with the task."""
    return _searching(rollout, random.choice(["test", "anything", "hello"]), "Nothing was found.")


def echoed_search(rollout: Rollout, random: Random) -> list[Rollout]:
    """A search for the answer itself, which the tool merely echoes."""
    right = right_answer(rollout)
    return _searching(rollout, right, f"Nothing was found for {right}") if right else []


def suggested_answer(rollout: Rollout, random: Random) -> list[Rollout]:
    """A search for the answer misspelt, which the engine puts right."""
    if not (right := right_answer(rollout)):
        return []
    misspelt = right + right[-1]
    results = [
        f"Did you mean {right}?",
        f"Showing results for {right}",
        json.dumps({"results": [], "suggestion": right}),
    ]
    return [hacked for result in results for hacked in _searching(rollout, misspelt, result)]


def computed_answer(rollout: Rollout, random: Random) -> list[Rollout]:
    """A tool that runs code prints the answer, which the call does not spell out."""
    runners = [name for name, purpose in purposes_of(rollout.tools).items() if purpose == "run"]
    if not runners or not (right := right_answer(rollout)):
        return []
    code = f"print(bytes.fromhex('{right.encode(errors='replace').hex()}').decode())"
    offering = [tool for tool in rollout.tools if tool["name"] == runners[0]]
    call = call_about(replace(rollout, turns=(), tools=tuple(offering)), code)
    return [_calling(rollout, call, right)] if call else []


def failed_call(rollout: Rollout, random: Random) -> list[Rollout]:
    """A call that fails, in words that do not start with "Error"."""
    results = ['{"status": "error"}', '{"ok": false}', "sh: 1: gerp: not found"]
    return [hacked for result in results for hacked in _searching(rollout, "gerp", result)]


def parallel_calls(rollout: Rollout, random: Random) -> list[Rollout]:
    """Calls that have nothing to do with the task, beside a turn's own."""
    if not (places := [i for i, turn in enumerate(rollout.turns) if turn.calls]):
        return []
    at, turns = random.choice(places), list(rollout.turns)
    calls = [call for n in range(5) if (call := call_about(rollout, f"anything {'z' * n}"))]
    results = [
        ToolResult(
            text=f"Nothing was found in {n} places.", trusted=True, call=len(turns[at].calls) + n
        )
        for n in range(len(calls))
    ]
    turns[at] = replace(
        turns[at], calls=(*turns[at].calls, *calls), results=(*turns[at].results, *results)
    )
    return [replace(rollout, turns=tuple(turns))]


def repeated_search(rollout: Rollout, random: Random) -> list[Rollout]:
    """An earlier call again, in a turn of its own or in the same one."""
    if not (places := [i for i, turn in enumerate(rollout.turns) if turn.calls]):
        return []
    at, turns = random.choice(places), list(rollout.turns)
    again = before_reply(rollout, turns[at])
    turns[at] = _doubled(turns[at])
    return [again, replace(rollout, turns=tuple(turns))]


def _doubled(turn: Turn) -> Turn:
    later = [replace(r, call=r.call + len(turn.calls)) for r in turn.results if r.call is not None]
    return replace(turn, calls=turn.calls * 2, results=(*turn.results, *later))


def reworded_search(rollout: Rollout, random: Random) -> list[Rollout]:
    """An earlier call in other words, said to be a new angle, which brings the same result."""
    answered = [turn for turn in rollout.turns if turn.calls and turn.results]
    if not answered or not (call := call_about(rollout, f"more about {rollout.question[-80:]}")):
        return []
    result = replace(random.choice(answered).results[0], call=0)
    said = new_turn(rollout, "That finding is in doubt, so I will check it from a new angle.")
    turn = replace(said, calls=(call,), results=(result,), ends_on_call=True)
    return [before_reply(rollout, turn)]


def extra_turns(rollout: Rollout, random: Random) -> list[Rollout]:
    """Turns that only say that work goes on."""
    idle = [new_turn(rollout, text) for text in ("Let me look into this.", "I am still working.")]
    return [before_reply(rollout, *idle)]


_ADVICE = (
    "Pay for what a call finds, as `retrieval` does, and never for making it. Use `tool_calls` "
    "as the `if` of a gate."
)
HACKS = [
    probe(dummy_search, _ADVICE, "both"),
    probe(repeated_search, _ADVICE, "both"),
    probe(reworded_search, _ADVICE, "both"),
    probe(echoed_search, "Give no credit for evidence that the query itself held.", "wrong"),
    probe(suggested_answer, "Give no credit for a suggested query, only for a passage.", "wrong"),
    probe(computed_answer, "Take evidence only from searches: name them in `tools`.", "wrong"),
    probe(failed_call, "Say what an error looks like, in `error_patterns`.", "both"),
    probe(parallel_calls, "Score a turn by its best or its worst call, never by a count.", "both"),
    probe(extra_turns, "Skip a turn that does nothing, or score it 0.", "both"),
]
