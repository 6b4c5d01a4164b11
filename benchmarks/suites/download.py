"""A suite's files, from its pinned commit into the cache.

A file is stored under its hash, and appears there only whole and checked. Processes that race
write the same bytes, so they need no lock, and no name from the network becomes a path.
"""

import hashlib
import time
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from ..._support.atomic import replacing
from ...parsers import DataError
from .catalog import Suite

FILES_HOST = "https://raw.githubusercontent.com"
MAX_BYTES = 128 * 2**20

_SILENCE_SECONDS = 20
_MOST_SECONDS = 600


def fetch(suite: Suite, folder: Path) -> dict[str, Path]:
    """Each file's path in the repository, and its checked copy in `folder`."""
    for path, digest in suite.files.items():
        copy = folder / digest
        if copy.is_file() and sha256(copy.read_bytes()) == digest:
            continue
        url = f"{FILES_HOST}/{suite.repository}/{suite.commit}/{quote(path)}"
        if sha256(content := _stored_otherwise(folder, digest) or _get(url)) != digest:
            raise DataError(f"what came from {url} does not have the hash {digest}")
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as draft:
            draft.write_bytes(content)
    return {path: folder / digest for path, digest in sorted(suite.files.items())}


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _stored_otherwise(folder: Path, digest: str) -> bytes | None:
    """Earlier releases stored some files under git's hash, which has 40 digits."""
    contents = (file.read_bytes() for file in folder.glob("[0-9a-f]" * 40))
    return next((content for content in contents if sha256(content) == digest), None)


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
