"""`POST /v1/score`."""

from typing import Any

from ..parsers.data.record import Record
from ..parsers.data.step_columns import step_columns
from .bodies import parse_body
from .schemas import ScoreRequest
from .scoring import advantages_of, written
from .service import Call


async def score(call: Call) -> dict[str, Any]:
    asked, whole = parse_body(call.body, ScoreRequest)
    name = call.choose(asked.judge)
    call.reserve(len(asked.rollouts))
    added = step_columns(asked.steps)
    given = (row | added if added and isinstance(row, dict) else row for row in asked.rollouts)
    records = [
        Record("", row, exact=whole.exact and whole.exact["rollouts"][index])
        for index, row in enumerate(given)
    ]
    columns = asked.columns.model_dump(exclude_none=True) if asked.columns else {}
    rows, scores = await call.score(name, records, columns, asked.trust_inline)
    reply: dict[str, Any] = {"scores": list(map(written, scores))}
    if asked.advantages:
        options = {} if asked.advantages is True else asked.advantages.model_dump()
        reply["advantages"] = advantages_of(rows, scores, options)
    return reply
