"""Messages and progress, on standard error."""

import logging
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

# Control characters, the marks that reverse text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_MESSAGE_CHARS = 1000


def say(message: object) -> None:
    """Show a message that may quote data, which must not be able to drive the terminal."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(message))
    if bars := sys.modules.get("tqdm"):
        bars.tqdm.write(text, file=sys.stderr)
    else:
        print(text, file=sys.stderr)


class _Handler(logging.Handler):
    """One line for each message, and none twice running, as a file may be read more than once."""

    def __init__(self) -> None:
        super().__init__()
        self.last: dict[tuple[str, int], str] = {}

    def emit(self, record: logging.LogRecord) -> None:
        kind, message = (record.name, record.levelno), record.getMessage()
        if self.last.get(kind) != message:
            self.last[kind] = message
            say(message[:_MAX_MESSAGE_CHARS].replace("\n", "\\n"))


@contextmanager
def library_messages() -> Iterator[None]:
    logger, handler = logging.getLogger("fairturn"), _Handler()
    before = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


@contextmanager
def progress_bar(counts: Iterable[int], show: bool) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with the number of rows done. `counts` is summed meanwhile."""
    if not show:
        yield lambda done: None
        return
    from tqdm import tqdm

    finished = threading.Event()

    def count() -> None:
        total = 0
        with suppress(Exception):  # The run itself reports a file that cannot be read.
            for rows in counts:
                total += rows
                if finished.is_set():
                    return
            bar.total = total or None
            bar.refresh()

    with tqdm(unit=" rows", leave=False, dynamic_ncols=True, miniters=1) as bar:
        counter = threading.Thread(target=count, daemon=True)
        counter.start()
        try:
            yield lambda done: bar.update(done - bar.n)
        finally:
            finished.set()
            counter.join()


@contextmanager
def named_progress() -> Iterator[Callable[[str, int, int], None]]:
    """One bar for several jobs in turn. Each step gives its job, its size and the job's total."""
    from tqdm import tqdm

    with tqdm(unit=" rows", leave=False, disable=not sys.stderr.isatty()) as bar:

        def advance(name: str, done: int, total: int) -> None:
            if not bar.disable and bar.desc != name:
                bar.reset(total)
                bar.set_description_str(name)
            bar.update(done)

        yield advance
