"""The routes of a NeMo Gym resources server. A rollout comes in OpenAI's Responses form."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..parsers.data.record import Record
from .bodies import parse_body
from .service import Call
from .trainer_routes import RewardQuery, rewards_for

_SENT = ("responses_create_params", "response")
_TOKEN_FIELDS = ("prompt_token_ids", "generation_token_ids", "generation_log_probs")


class VerifyQuery(RewardQuery):
    reference_column: str | None = None
    """The row's field that holds the reference, if it has no usual name."""


class Session(BaseModel):
    """Judges keep nothing between requests, so a session holds nothing."""

    model_config = ConfigDict(json_schema_extra={"examples": [{}]})


class CreateParams(BaseModel):
    model_config = ConfigDict(extra="allow")

    input: str | list[dict[str, Any]]
    instructions: str | None = None
    tools: list[dict[str, Any]] | None = None


class ModelResponse(BaseModel):
    model_config = ConfigDict(extra="allow")

    output: list[dict[str, Any]]
    incomplete_details: dict[str, Any] | None = None
    usage: dict[str, Any] | None = None


class VerifyRequest(BaseModel):
    """The other fields are the row's columns."""

    responses_create_params: CreateParams
    response: ModelResponse

    model_config = ConfigDict(
        extra="allow",
        json_schema_extra={
            "examples": [
                {
                    "responses_create_params": {"input": "What is half of 1?"},
                    "response": {"output": [{"role": "assistant", "content": "0.5"}]},
                    "expected_answer": "1/2",
                }
            ]
        },
    )


class VerifyReply(BaseModel):
    """The request's fields, and these."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    responses_create_params: CreateParams
    response: ModelResponse
    reward: float
    undecided: float
    failed: float
    mask_sample: bool
    """Whether the reward is only that of `on_failure`."""


async def seed_session(call: Call) -> dict[str, Any]:
    parse_body(call.body, Session)
    return {}


async def verify(query: VerifyQuery, call: Call) -> dict[str, Any]:
    asked, whole = parse_body(call.body, VerifyRequest)
    call.reserve(1)
    rollout = _rollout(asked.responses_create_params, asked.response)
    exact = whole.exact and _columns(whole.exact) | rollout
    record = Record("", _columns(whole.values) | rollout, exact=exact)
    columns = {"reference": query.reference_column} if query.reference_column else {}
    [result] = await rewards_for(query, call, [record], columns)
    is_merged = query.turns == "merged"
    is_filled_in = bool(result.flags["failed"]) if is_merged else result.score.credit is None
    return whole.values | {"reward": result.reward, **result.flags, "mask_sample": is_filled_in}


def _columns(body: Mapping[str, Any]) -> dict[str, Any]:
    """Many of NeMo Gym's data sets keep what the verifier needs in `verifier_metadata`."""
    row = {name: value for name, value in body.items() if name not in _SENT}
    if isinstance(row.get("verifier_metadata"), dict):
        return row.pop("verifier_metadata") | row
    return row


def _rollout(asked: CreateParams, response: ModelResponse) -> dict[str, Any]:
    prompt = asked.input
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    if asked.instructions:
        prompt = [{"role": "system", "content": asked.instructions}, *prompt]
    # In training, each model call's last item has the token ids, which would swamp a log.
    sampled = [item.get("generation_token_ids") for item in response.output]
    counts = [len(ids) for ids in sampled if isinstance(ids, list)]
    items = [{k: v for k, v in item.items() if k not in _TOKEN_FIELDS} for item in response.output]
    return {
        "prompt": prompt,
        "completion": items,
        "tools": asked.tools,
        "truncated": response.incomplete_details is not None,
        "completion_tokens": sum(counts) or (response.usage or {}).get("output_tokens"),
        "turn_tokens": counts,
    }
