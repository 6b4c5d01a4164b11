"""Show how a training run is going, and what its reward is teaching.

Use it during or after a run to catch reward hacking. FILE is a reward log, a server's log, or any
file of rollouts with a step column. It prints the run's health by step, the phrases that the policy
uses more and more, and alarms. It needs no labels and no model. It exits with 1 if there is an
alarm. For example:

    fairturn watch rollouts.jsonl --report watch.html --follow
"""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .._support.plural import counted
from .options import add_data, data_options, data_source, given
from .report import add_report, check_report, print_and_report
from .terminal import progress_bar, say

if TYPE_CHECKING:
    from ..benchmarks import WatchResult
    from ..parsers.data.source import Files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--follow",
        action="store_true",
        help="keep reading plain JSON Lines files as they grow or appear, print new findings and "
        "update the --report page, until Ctrl-C (default: read the files once)",
    )
    parser.add_argument(
        "--judge",
        metavar="SPEC",
        help="a second judge, which the policy was not trained against; it scores a sample of "
        "each step, for comparison with the reward (default: none)",
    )
    parser.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help="how many rollouts of each step the second judge scores (default: 32)",
    )
    parser.add_argument(
        "--window",
        type=int,
        metavar="N",
        help="about how many rollouts count as one step, if the log has no steps (default: 64)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the findings as JSON, in place of the tables"
    )
    add_report(parser)
    add_data(parser, step="the training step", reward="the reward, which is optional")


def run(args: argparse.Namespace) -> int:
    from ..benchmarks import watch_log

    check_report(args)
    options = given(args, "judge sample window") | data_options(args)
    options["keep_groups"] = args.report is not None
    if args.follow:
        with _until_interrupted() as stop:
            result = watch_log(_unlisted(args), follow=_Updates(args.report), stop=stop, **options)
    else:
        with progress_bar((), sys.stderr.isatty()) as advance:
            result = watch_log(data_source(args), on_progress=advance, **options)
    found = result.as_json()
    for problem in found["bad_rows"]:
        say(problem)
    if (more := found["unread"] - len(found["bad_rows"])) > 0:
        say(f"{counted(more, 'more row')} could not be read.")
    print_and_report(result, args)
    return 1 if result.alarms else 0


def _unlisted(args: argparse.Namespace) -> "Files":
    """Folders and patterns stay as they are, since files may yet appear in them."""
    from ..parsers.data.files import data_files
    from ..parsers.data.source import Files

    places = Files(", ".join(args.files), tuple(args.files))
    return data_files(data_source(argparse.Namespace(**vars(args) | {"files": places})))


@contextmanager
def _until_interrupted() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the rows in hand be counted. A second does not wait."""
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {one: signal.signal(one, interrupt) for one in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for one, handler in before.items():
            signal.signal(one, handler)


class _Updates:
    """Says what is new on standard error, and keeps the page up to date."""

    def __init__(self, report: str | None) -> None:
        self._report = report
        self._said: set[object] = set()

    def __call__(self, result: "WatchResult") -> None:
        from ..benchmarks.watch.text import latest_line

        say(latest_line(result.as_json()))
        news: dict[object, str] = {
            one["phrase"]: f"Rising since step {one['took_off']}: {one['phrase']!r}"
            for one in result.rising[:3]
        }
        for alarm in result.alarms:
            about = alarm["evidence"].get("figure") or alarm["evidence"].get("phrase")
            news[alarm["kind"], about] = f"Alarm: {alarm['message']}"
        for key, message in news.items():
            if key not in self._said:
                self._said.add(key)
                say(message)
        if self._report is not None:
            result.write_report(self._report)
