"""The process that runs backtracking searches. It is a script, and reads one from each line."""

import json
import re
import signal
import sys

_TICK = 0.0002
_SPARE_SECONDS = 0.1


class Stopwatch:
    """Counts a timer's signals, and interrupts a search that outlasts `seconds`.

    Those that arrive while the process waits for a core count as one, so waiting is free.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds, self.used, self.running = seconds, 0.0, True

    def start(self) -> None:
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, self._tick)
            signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
            # On a long text `re` seldom looks for signals. Then the kernel ends the process.
            signal.setitimer(signal.ITIMER_PROF, 2 * self.seconds + _SPARE_SECONDS)

    def stop(self) -> None:
        self.running = False
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _tick(self, *_: object) -> None:
        self.used += _TICK
        if self.running and self.used > self.seconds:
            self.stop()
            raise TimeoutError


def search(pattern: str, text: str, seconds: float) -> tuple[bool | None, float]:
    """Whether it matches, or None if time ran out; and the time used."""
    compiled, watch = re.compile(pattern), Stopwatch(seconds)
    try:
        watch.start()
        found = compiled.search(text) is not None
        watch.stop()
    except TimeoutError:
        found = None
    return found, watch.used


def main() -> None:
    if hasattr(signal, "setitimer"):  # A parent's way with these is inherited.
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM, signal.SIGPROF])
    for line in sys.stdin:
        sys.stdout.write(json.dumps(search(*json.loads(line))) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
