"""A suite's files, from its pinned commit into the cache.

A file is stored under its hash, and appears there only whole and checked. Processes that race
write the same bytes, so they need no lock, and no name from the network becomes a path.
"""

import hashlib
import json
import re
import time
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from ..._support.atomic import replacing
from ...parsers import DataError
from .catalog import Suite

FILES_HOST = "https://raw.githubusercontent.com"
LISTING_HOST = "https://api.github.com"
MAX_BYTES = 128 * 2**20
MAX_FILES = 32

_VERSION = 1
_SILENCE_SECONDS = 20
_MOST_SECONDS = 600
_GIT_HASH = re.compile("[0-9a-f]{40}")


def fetch(suite: Suite, folder: Path) -> dict[str, Path]:
    """Each file's path in the repository, and its checked copy in `folder`."""
    listing = folder / f"{suite.commit}.json"
    pinned = {path: digest for path, digest in suite.files.items() if digest}
    known = pinned or _stored_listing(listing)
    hashes = known or _list_files(suite)
    for path, digest in hashes.items():
        copy = folder / digest
        if copy.is_file() and matches(copy.read_bytes(), digest):
            continue
        url = f"{FILES_HOST}/{suite.repository}/{suite.commit}/{quote(path)}"
        if not matches(content := _get(url), digest):
            raise DataError(f"what came from {url} does not have the hash {digest}")
        _store(copy, content)
    if not known:
        _store(listing, json.dumps({"version": _VERSION, "files": hashes}).encode())
    return {path: folder / digest for path, digest in sorted(hashes.items())}


def matches(content: bytes, digest: str) -> bool:
    """`digest` is a SHA-256, or git's hash of a blob."""
    if _GIT_HASH.fullmatch(digest):
        blob = b"blob %d\0%b" % (len(content), content)
        return hashlib.sha1(blob, usedforsecurity=False).hexdigest() == digest
    return hashlib.sha256(content).hexdigest() == digest


def _stored_listing(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored["version"] == _VERSION and all(
            map(_GIT_HASH.fullmatch, stored["files"].values())
        ):
            return stored["files"]
    return {}


def _list_files(suite: Suite) -> dict[str, str]:
    url = f"{LISTING_HOST}/repos/{suite.repository}/git/trees/{suite.commit}?recursive=1"
    content = _get(url)
    try:
        listing = json.loads(content)
        blobs = [entry for entry in listing["tree"] if entry["type"] == "blob"]
        hashes = {blob["path"]: blob["sha"] for blob in blobs if suite.has_file(blob["path"])}
        is_whole = not listing.get("truncated") and all(map(_GIT_HASH.fullmatch, hashes.values()))
    except (ValueError, LookupError, TypeError, RecursionError):
        hashes, is_whole = {}, False
    if not is_whole:
        raise DataError(f"what came from {url} is not a whole list of files")
    # Part of a suite would give figures that pass for those of the whole.
    for pattern in suite.files:
        if not any(Path(path).match(pattern) for path in hashes):
            raise DataError(f"{url} lists no {pattern}")
    if len(hashes) > MAX_FILES:
        raise DataError(f"{url} lists {len(hashes)} files, and a suite may have {MAX_FILES}")
    return hashes


def _get(url: str) -> bytes:
    content, deadline = bytearray(), time.monotonic() + _MOST_SECONDS
    try:
        with urlopen(url, timeout=_SILENCE_SECONDS) as response:
            announced = response.length or 0
            while announced <= MAX_BYTES >= len(content) and (piece := response.read1(2**20)):
                content += piece
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it took over {_MOST_SECONDS} s")
    except (OSError, HTTPException) as error:
        raise DataError(f"could not download {url}: {error}") from None
    if max(announced, len(content)) > MAX_BYTES:
        raise DataError(f"{url} is over the limit of {MAX_BYTES:,} bytes")
    return bytes(content)


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)
