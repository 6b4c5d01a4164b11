import json
from pathlib import Path

import pytest
import served_judges
from endpoint import Endpoint

OWN = Path(served_judges.__file__)


@pytest.fixture(scope="session")
def specs():
    return {
        "answer": {"type": "answer"},
        "agent": {"type": "weighted", "parts": {"correct": "answer", "search": "retrieval"}},
        "calls": {"type": "weighted", "parts": {"format": "format", "calls": "tool_calls"}},
        "mixed": {"type": "route", "column": "source", "routes": {"a": "answer", "f": "format"}},
        "held": {"type": "function", "call": f"{OWN}:held"},
        "quits": {"type": f"{OWN}:Quits"},
        "mates": {"type": f"{OWN}:Mates"},
    }


@pytest.fixture(scope="session")
def judges(specs):
    return ["--judge", *(f"{name}={json.dumps(spec)}" for name, spec in specs.items())]


@pytest.fixture(scope="session")
def served(judges):
    with Endpoint(*judges, "--max-rows", 64, "--max-body-bytes", 2_000_000) as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def row():
    return lambda text, **more: {
        "prompt": "Half of 1?",
        "completion": text,
        "answer": "1/2",
        **more,
    }
