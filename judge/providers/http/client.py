"""What the providers that call a server share: posting, workarounds and prices."""

import json
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

from ...._support.runtime import shared
from ...._support.warn import warn_once
from ...errors import JudgeError
from ..base import OutageError, Provider, RejectedError, Reply, Request
from ..image_parts import images_in
from ..settings import ModelSettings
from .endpoint import Endpoint
from .errors import read_error, read_rejection
from .image_check import ImageCheck
from .prices import listed_cost, listed_rates
from .sdk_client import httpx_of, sdk_client
from .workarounds import Workaround, next_workaround

Reader = Callable[[Any, Request], Reply]
Using = Collection[Workaround]

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_DEFAULT_CAP, _DEFAULT_CAP_WITH_EFFORT = 8192, 16_384


class ServedModel(Provider):
    sdk: ClassVar[ModuleType]
    post_options: ClassVar[Mapping[str, Any]] = {}
    takes_images = True
    takes_image_urls = True

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        endpoint = self.endpoint = self.find_endpoint()
        # List prices hold only at the vendor's own address and on its usual tier.
        is_listed = endpoint.is_vendors_own and "service_tier" not in settings.extra_body
        name = settings.model.removeprefix("litellm/").partition("/")[2]
        self._rates = listed_rates(endpoint.vendor, name) if is_listed else None
        # Some servers take a schema or tools but not both, so the key is `bool(request.tools)`.
        self._needed: dict[bool, set[Workaround]] = shared(
            ("workarounds", endpoint.url, settings.model), lambda: {False: set(), True: set()}
        )
        self._image_check = ImageCheck(self._send_with_workarounds)
        self.keeps_length_bounds = False
        """Under vLLM and SGLang, a string of bounded length can hold no quotation mark or LaTeX."""

    @abstractmethod
    def find_endpoint(self) -> Endpoint: ...

    @abstractmethod
    async def send(self, request: Request, using: Using) -> Reply:
        """Make the call, with these workarounds."""

    @property
    def identity(self) -> str:
        return self.endpoint.url

    def is_current(self) -> bool:
        return self.find_endpoint() == self.endpoint

    def check_key(self) -> None:
        _ = self.endpoint.key

    def cost(self, reply: Reply) -> float | None:
        if self._rates and not self.settings.price:
            return listed_cost(self._rates, reply)
        return super().cost(reply)

    @property
    def default_cap(self) -> int | None:
        """Without one, a self-hosted model that loops writes until its context is full."""
        settings = self.settings
        is_set = any("max_" in name and "tokens" in name for name in settings.extra_body)
        if self.endpoint.hosted or self.endpoint.vendor == "anthropic" or is_set:
            return None
        thinks = settings.reasoning_effort not in (None, "none")
        cap = _DEFAULT_CAP_WITH_EFFORT if thinks else _DEFAULT_CAP
        return cap + (settings.thinking_budget or 0)

    def cap(self, using: Using) -> int | None:
        default = None if Workaround.NO_DEFAULT_CAP in using else self.default_cap
        return self.settings.max_tokens or default

    async def complete(self, request: Request) -> Reply:
        has_images = images_in(request.messages)
        send = self._image_check.send if has_images else self._send_with_workarounds
        reply = await send(request)
        unmeasured = request.probabilities and reply.probabilities is None
        if unmeasured and reply.stop == "done" and reply.text:
            raise JudgeError("probabilities need logprobs, and the server sent none")
        return reply

    async def _send_with_workarounds(self, request: Request) -> Reply:
        settings, needed = self.settings, self._needed[bool(request.tools)]
        using, added = set(needed), {}
        if not settings.structured_output:
            using.add(Workaround.SCHEMA_IN_PROMPT)
        if self.default_cap is None:
            using.add(Workaround.NO_DEFAULT_CAP)
        while True:
            if Workaround.NO_FORCED_TOOL in using:
                request = replace(request, must_call=None)
            try:
                reply = await self.send(request, using)
                break
            except RejectedError as error:
                if not (workaround := next_workaround(str(error), request, settings, using)):
                    return read_rejection(error)
                using.add(workaround)
                added[workaround] = error
        added.pop(Workaround.NO_DEFAULT_CAP, None)
        if Workaround.THINK_LITTLE in added:
            needed.add(Workaround.THINK_BETWEEN_TOOLS)
            added.pop(Workaround.THINK_BETWEEN_TOOLS, None)
        for workaround, error in added.items():
            needed.add(workaround)
            topic = (self.identity, settings.model, workaround)
            warn_once(f"{settings.model} {workaround.value} ({error})", topic)
        return reply

    @cached_property
    def client(self) -> Any:
        return sdk_client(self.sdk, self.endpoint)

    async def post(self, path: str, body: dict[str, Any], read: Reader, request: Request) -> Reply:
        body = {k: v for k, v in (body | self.settings.extra_body).items() if v is not None}
        httpx = httpx_of(self.sdk)
        try:
            # The SDK's typed methods would walk the request and the reply through its models,
            # which costs more CPU than the call.
            response = await self.client.post(
                path, cast_to=httpx.Response, body=body, options=self.post_options
            )
        except self.sdk.APIStatusError as error:
            failure = error.response
        except (self.sdk.APIConnectionError, httpx.HTTPError) as error:
            # Over aiohttp the SDK calls a refused connection a time-out: its type says nothing.
            cause = self.endpoint.without_keys(str(error.__cause__ or error))
            raise OutageError(f"the connection failed: {cause}") from None
        else:
            # Its grammar has no such fault, and the bounds keep small models from rambling.
            self.keeps_length_bounds = response.headers.get("server") == "llama.cpp"
            return self.read(response.content, read, request)
        # Outside the handler, so that no traceback shows the SDK's error, which may quote the key.
        return read_error(self.endpoint, failure.status_code, failure.text, failure.headers)

    def read(self, content: bytes | str, read: Reader, request: Request) -> Reply:
        """The SDKs check nothing, so any field of a reply may be missing or of the wrong type."""
        try:
            body = json.loads(content)
            if not (error := body.get("error")):
                return read(body, request)
        except _MALFORMED:
            raise OutageError("the server's reply is not in the form of its API") from None
        # Gateways and the Responses API report some errors with status 200.
        return read_error(self.endpoint, 500, json.dumps(error), {})
