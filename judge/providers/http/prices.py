"""List prices, from the table that litellm ships. Reading it needs no import and no network."""

import importlib.util
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...._support.runtime import shared
from ..base import Reply
from ..settings import Price

Rates = list[tuple[int, Price]]
"""Each price holds for prompts of more than so many tokens. The longest come first."""

_TABLE = "model_prices_and_context_window_backup.json"
_COLUMNS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
_LONG_PROMPT = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


def listed_rates(vendor: str, name: str) -> Rates | None:
    """None if the model is not listed, or listed at 0, which the table also uses for unknown."""
    table = shared("price table", _read_table)
    row = table.get(f"{vendor}/{name}") or table.get(name, {})
    if not str(row.get("litellm_provider")).startswith(vendor):
        return None
    if not (row.get(_COLUMNS["input"]) and row.get(_COLUMNS["output"])):
        return None
    tiers = {int(m[2]) * 1000: m[1] for key in row if (m := _LONG_PROMPT.fullmatch(key))} | {-1: ""}
    return [(above, _price(row, tiers[above])) for above in sorted(tiers, reverse=True)]


def listed_cost(rates: Rates, reply: Reply) -> float | None:
    return reply.cost_at(next(p for above, p in rates if (reply.input_tokens or 0) > above))


def _price(row: Mapping[str, Any], tier: str) -> Price:
    rates = {name: row.get(column + tier, row.get(column)) for name, column in _COLUMNS.items()}
    return Price(**{name: rate * 1e6 for name, rate in rates.items() if rate})


def _read_table() -> dict[str, Any]:
    package = importlib.util.find_spec("litellm")
    if not (package and package.origin):
        return {}
    try:
        return json.loads(Path(package.origin).with_name(_TABLE).read_bytes())
    except (OSError, ValueError):
        return {}
