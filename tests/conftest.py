"""Fixtures that every test folder uses."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["judge_servers"]

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SLOW_FILES = {
    "test_docs.py",
    "test_generative.py",
    "test_hack_loop.py",
    "test_install.py",
    "test_picked.py",
    "test_ray.py",
    "test_remote.py",
    "test_search_agent.py",
    "test_train.py",
    "test_trl.py",
    "test_trl_processes.py",
}


def pytest_collection_modifyitems(items):
    """A process takes a file at a time. With the slow ones first, all finish together."""
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def gold():
    """Find a file of the public gold sets, which the project does not ship, or skip the test."""
    folder = Path(os.environ.get("FAIRTURN_GOLD", ROOT.parent / "shared"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"no {name} under FAIRTURN_GOLD")
        return folder / name

    return find


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads the user's verdict cache, or another test's."""
    monkeypatch.setenv("FAIRTURN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    for name in ("FAIRTURN_REDIS_URL", "FAIRTURN_API_KEYS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def warnings(caplog, monkeypatch):
    """Gives the warnings so far, as if none had been given before this test."""
    monkeypatch.setattr("fairturn._support.warn._topics", set())
    return lambda: [r.getMessage() for r in caplog.records if r.name == "fairturn"]
