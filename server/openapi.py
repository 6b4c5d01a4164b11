"""The parts of the OpenAPI document that FastAPI cannot see, as routes read their own bodies."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from .nemo_gym import Session, VerifyRequest
from .refusals import STATUSES
from .schemas import ErrorReply, OpenRLHFRequest, ScoreRequest, SlimeRequest

_REFERENCE = "#/components/schemas/{model}"
_MODELS = (ScoreRequest, OpenRLHFRequest, SlimeRequest, Session, VerifyRequest, ErrorReply)
_OPEN = ("/health", "/ready")


def documented(request: type[BaseModel] | None, reply: Any) -> dict[str, Any]:
    """A route's arguments."""
    extra = request and {"requestBody": {"required": True, "content": _content(request)}}
    return {"response_model": reply, "openapi_extra": extra}


def complete(document: dict[str, Any], judges: Sequence[str], has_keys: bool) -> None:
    components = document["components"]
    _, found = models_json_schema([(m, "validation") for m in _MODELS], ref_template=_REFERENCE)
    schemas = components["schemas"] = components["schemas"] | found["$defs"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    schemas["ScoreRequest"]["properties"]["judge"]["enum"] = [*judges, None]
    components["securitySchemes"] = {s: {"type": "http", "scheme": s} for s in ("bearer", "basic")}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            statuses = STATUSES.values() if method == "post" else (401, 403)
            for status in [503] if path in _OPEN else statuses:
                codes = " or ".join(code for code in STATUSES if STATUSES[code] == status)
                described = {"description": codes, "content": _content(ErrorReply)}
                operation["responses"][str(status)] = described
            if has_keys and path not in _OPEN:
                operation["security"] = [{"bearer": []}, {"basic": []}]
            for parameter in operation.get("parameters", ()):
                schema = parameter["schema"]
                schema |= schema.pop("anyOf", [{}])[0]  # A query has no null.
                if parameter["name"] == "judge":
                    schema["enum"] = list(judges)


def _content(model: type[BaseModel]) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}}
