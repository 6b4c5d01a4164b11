import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

QUIET = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync""".split()


@pytest.fixture(scope="module")  # While it lives, Playwright holds this thread's event loop.
def chromium():
    program = shutil.which(os.environ.get("FAIRTURN_CHROMIUM", "chromium"))
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(chromium):
    """Open a report offline. The test fails if it asks for anything, or logs any error."""
    context = chromium.new_context(offline=True)
    noise = []

    def open_page(path="report.html"):
        page, address = context.new_page(), Path(path).resolve().as_uri()
        page.on("request", lambda request: request.url == address or noise.append(request.url))
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error))
        page.goto(address)
        assert noise == []
        return page

    open_page.noise = noise
    yield open_page
    context.close()
    assert noise == []


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save():
    def write(rows):
        Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return "rows.jsonl"

    return write
