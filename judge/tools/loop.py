"""The reason-act loop."""

from collections.abc import Sequence

from ..providers.base import Request
from ..providers.caller import Outcome, ask
from .settings import ToolSettings


async def consult(settings: ToolSettings, requests: Sequence[Request]) -> list[Outcome]:
    """As `ask`, but the model may first use its tools. Each outcome is its last reply."""
    return await ask(settings, requests)
