"""Whether a tool is down. As for a model, it is only if a harmless call fails too.

That call repeats the last arguments that worked. Before any have worked it uses made-up ones, and
then only a network error or HTTP 401, 403, 408, 429 or 5xx shows an outage.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import JudgeError, UnavailableError
from .base import Tool

_ROUNDS = 3
"""How often a call must fail, between harmless ones that work, before the judge is told."""
# HTTP clients share no base class, but name their errors alike.
_NETWORK_ERROR = re.compile(r"Connect|Time[oO]ut|Unavailable|RateLimit|Network|URLError|gaierror")
_BLANKS = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


class ToolDownError(UnavailableError):
    """A tool failed on a harmless call too."""


async def run_checked(tool: Tool, arguments: dict[str, Any], worked: dict[str, Any]) -> str:
    """Run a tool, and raise `ToolDownError` in place of an error that no argument caused.

    `worked` holds, by the tool's name, the latest arguments that gave a result.
    """
    rounds = 0
    while True:
        try:
            result = await tool.run(arguments)
        except JudgeError:
            raise
        except Exception as error:
            if await _is_down(tool, error, worked.get(tool.name)):
                raise ToolDownError(f"the tool {tool.name} is down ({error!r:.200})") from None
            rounds += 1
            if rounds == _ROUNDS or not _is_outage(error) or _is_timeout(error):
                raise
        else:
            worked[tool.name] = arguments
            return result


async def _is_down(tool: Tool, error: Exception, known_good: dict[str, Any] | None) -> bool:
    if known_good is None:
        # Arguments that we made up may well be rejected, so only a plain outage is evidence.
        harmless = _made_up(tool.parameters)
        if not _is_outage(error) or (_is_timeout(error) and not harmless):
            return False
    elif _is_outage(error) or not _is_about_arguments(error):
        harmless = known_good
    else:
        return False
    try:
        await tool.run(harmless)
    except JudgeError:
        raise
    except Exception as again:
        return _is_outage(again) or (known_good is not None and repr(again) == repr(error))
    return False


def _made_up(schema: Mapping[str, Any]) -> dict[str, Any]:
    fields = {
        name: schema.get("properties", {}).get(name, {}) for name in schema.get("required", ())
    }
    return {
        name: field["enum"][0] if field.get("enum") else _BLANKS.get(str(field.get("type")), "test")
        for name, field in fields.items()
    }


def _is_outage(error: BaseException) -> bool:
    for cause in _causes(error):
        if (status := _http_status(cause)) is not None:
            return status >= 500 or status in (401, 403, 408, 429)
        if any(_NETWORK_ERROR.search(kind.__name__) for kind in type(cause).__mro__):
            return True
    return False


def _is_timeout(error: BaseException) -> bool:
    return any("timeout" in type(cause).__name__.lower() for cause in _causes(error))


def _is_about_arguments(error: BaseException) -> bool:
    return any(isinstance(cause, LookupError | ValueError | TypeError) for cause in _causes(error))


def _http_status(error: BaseException) -> int | None:
    holders = (error, getattr(error, "response", None))
    found = (getattr(one, name, None) for one in holders for name in ("status_code", "status"))
    return next((status for status in found if isinstance(status, int)), None)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__
