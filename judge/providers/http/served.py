"""What the providers that call a server share: the schema's fallback, posting, and prices."""

import json
import logging
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

from ...._support.runtime import shared
from ...errors import JudgeError
from ..base import OutageError, Provider, RejectedError, Reply, Request
from ..settings import ModelSettings
from .endpoint import Endpoint
from .prices import listed_cost, listed_rates
from .sdk_client import httpx_of, sdk_client

Reader = Callable[[Any, Request], Reply]

_ABOUT_SCHEMA = re.compile(
    r"response[_ ](format|mime)|json[_ ]?schema|(output_config|text)\.format"
    r"|output_config: extra|structured[_ ]output|grammar",
    re.IGNORECASE,
)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)

_log = logging.getLogger("fairturn")


class ServedModel(Provider):
    sdk: ClassVar[ModuleType]
    post_options: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, settings: ModelSettings, endpoint: Endpoint, listed_as: str) -> None:
        super().__init__(settings)
        self.endpoint = endpoint
        # List prices hold only at the vendor's own address and on its usual tier.
        listed = endpoint.hosted and not (settings.price or "service_tier" in settings.extra_body)
        self._rates = listed_rates(endpoint.vendor, listed_as) if listed else None
        # Some servers take a schema or tools but not both, so this holds `bool(request.tools)`.
        self._rejects_schemas: set[bool] = shared(("no schemas", endpoint.url, settings.model), set)

    @property
    def identity(self) -> str:
        return self.endpoint.url

    def check_key(self) -> None:
        _ = self.endpoint.key

    def cost(self, reply: Reply) -> float | None:
        return listed_cost(self._rates, reply) if self._rates else super().cost(reply)

    async def complete(self, request: Request) -> Reply:
        reply = await self._with_fallback(request)
        unmeasured = request.probabilities and reply.probabilities is None
        if unmeasured and reply.stop == "done" and reply.text:
            raise JudgeError("probabilities need logprobs, and the server sent none")
        return reply

    @abstractmethod
    async def send(self, request: Request, enforce: bool) -> Reply:
        """Make the call. Without `enforce`, the schema may go only in the prompt."""

    async def _with_fallback(self, request: Request) -> Reply:
        with_tools = bool(request.tools)
        if not self.settings.structured_output or with_tools in self._rejects_schemas:
            return await self.send(request, enforce=False)
        try:
            return await self.send(request, enforce=True)
        except RejectedError as error:
            cause = str(error)
            if request.schema is None or not _ABOUT_SCHEMA.search(cause):
                raise
        reply = await self.send(request, enforce=False)
        if with_tools not in self._rejects_schemas:
            self._rejects_schemas.add(with_tools)
            _log.warning(
                "%s rejects JSON schemas, so they go in the prompt (%s)", self.settings.model, cause
            )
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
            return self.read(response.content, read, request)
        # Outside the handler, so that no traceback shows the SDK's error, which may quote the key.
        return self.endpoint.read_error(failure.status_code, failure.text, failure.headers)

    def read(self, content: bytes | str, read: Reader, request: Request) -> Reply:
        """The SDKs check nothing, so any field of a reply may be missing or of the wrong type."""
        try:
            body = json.loads(content)
            if not (error := body.get("error")):
                return read(body, request)
        except _MALFORMED:
            raise OutageError("the server's reply is not in the form of its API") from None
        # Gateways and the Responses API report some errors with status 200.
        return self.endpoint.read_error(500, json.dumps(error), {})
