"""A prompt with no chat template around it."""

import pytest

from fairturn._support.runtime import on_io_loop, run_sync
from fairturn.judge import JudgeError
from fairturn.judge.calls.ask import ask
from fairturn.judge.providers import Request
from fairturn.judge.providers.base import open_provider
from fairturn.judge.providers.settings import ModelSettings

COUNTING = Request(messages=[{"role": "user", "content": "1, 2, 3, 4, 5,"}], raw=True)


def reply_of(model, **fields):
    settings = ModelSettings(model=model, max_tokens=3, temperature=0, retries=0, **fields)
    return run_sync(on_io_loop(open_provider(settings).complete(COUNTING)))


def test_a_real_server_continues_the_text(llama_server):
    reply = reply_of("openai/judge", base_url=llama_server.spec["base_url"], cache=False)
    assert reply.text.startswith("6")
    assert reply.input_tokens < 20  # The chat template alone is longer.


def test_a_provider_that_cannot_send_one_says_so(scripted):
    with pytest.raises(JudgeError, match="use an openai/ server"):
        run_sync(ask(ModelSettings(model="anthropic/scripted", base_url=scripted.url), [COUNTING]))
