"""One try of one provider, which shows more of a reply than a judge's score does."""

from dataclasses import asdict

import pytest

from fairturn._support.runtime import on_io_loop, run_sync
from fairturn.judge.providers.base import Request, open_provider
from fairturn.judge.providers.http import endpoint
from fairturn.judge.providers.settings import ModelSettings


class Model:
    system = "You grade answers."
    schema = {  # noqa: RUF012
        "type": "object",
        "properties": {"verdict": {"type": "string", "enum": ["yes", "no"], "maxLength": 9}},
        "required": ["verdict"],
        "additionalProperties": False,
    }
    numbers = {"a": {"type": "integer"}, "b": {"type": "integer"}}  # noqa: RUF012
    tools = (
        {
            "name": "add",
            "description": "Add two numbers.",
            "parameters": {"type": "object", "properties": numbers, "required": ["a", "b"]},
        },
    )

    def __init__(self, model, base_url=None, **fields):
        settings = ModelSettings(model=model, base_url=base_url, **fields)
        self.provider = open_provider(settings)

    def ask(self, question="Is 7 prime?", then=(), **fields):
        opening = [
            {"role": "system", "content": self.system},
            {"role": "user", "content": question},
        ]
        request = Request(messages=[*opening, *then], **{"schema": self.schema} | fields)
        return run_sync(on_io_loop(self.provider.complete(request)))

    @staticmethod
    def results(reply, content="5", is_error=False):
        """What a tool loop appends after a reply that calls tools."""
        calls = [
            {"id": call.pop("id"), "type": "function", "function": call}
            for call in map(asdict, reply.calls)
        ]
        turn = {"role": "assistant", "content": reply.text, "tool_calls": calls, "raw": reply.raw}
        result = {"role": "tool", "content": content, "is_error": is_error}
        return [turn, *(result | {"tool_call_id": call["id"]} for call in calls)]


@pytest.fixture
def model():
    return Model


@pytest.fixture
def hosted(scripted, monkeypatch):
    """The scripted server, standing in for both vendors' own APIs."""
    for vendor in ("openai", "anthropic"):
        monkeypatch.setitem(endpoint.HOSTED, vendor, scripted.url)
        monkeypatch.setenv(f"{vendor.upper()}_API_KEY", f"{vendor}-secret")
    return scripted
