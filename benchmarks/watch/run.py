"""`watch_log`: one pass over a run's rollouts."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from ...judge import load
from ...judge.groups import group_key
from ...parsers import DataError
from ...parsers.data.files import data_files
from ...parsers.data.record import Record
from ...parsers.data.source import Files, Source, place_name
from .alarms import health_alarms
from .examples import Examples
from .files import Tail, records_so_far
from .health import Health
from .phrase_alarms import phrase_alarms
from .reader import Group, Groups, Reader
from .result import WatchResult, summary_of
from .rising.finder import Finder, Sample
from .second_judge import SecondJudge

_POLL_SECONDS = 0.5


def watch_log(
    source: Source,
    judge: Any = None,
    *,
    sample: int = 32,
    window: int = 64,
    columns: Mapping[str, str] | None = None,
    trust_inline: bool = False,
    encoding: str | None = None,
    keep_groups: bool = True,
    follow: Callable[[WatchResult], object] | None = None,
    stop: threading.Event | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> WatchResult:
    """Say how a training run is going and what its reward is teaching, as `fairturn watch` does.

    Args:
        source: Reward logs, servers' logs, or any data files of rollouts with a `step` column.
            Several files count as one run.
        judge: A second judge, which the policy was not trained against: anything that `load`
            takes. It scores a sample of each step, for comparison with the reward.
        sample: How many rollouts of each step the second judge scores.
        window: About how many rollouts count as one step, if the log has no steps.
        columns: Column names by role, as in `read_rollouts`. It also takes the roles "step" and
            "reward".
        trust_inline: Trust the tool results inside plain-text completions, as in `read_rollouts`.
        encoding: The text encoding of the files. Without it, the encoding is detected.
        keep_groups: Keep the rollouts in a temporary file, about as large as the log, so that the
            report can show each example with the rest of its group.
        follow: A function that is called with each new `WatchResult`. With it, the files are read
            as they grow, until `stop` is set or Ctrl-C is pressed.
        stop: An event that another thread can set to end `follow`.
        on_progress: Called now and then with the number of rollouts read so far.
    """
    for name, value in (("sample", sample), ("window", window)):
        if value < 1:
            raise DataError(f"{name} must be at least 1, got {value}")
    reader = Reader(columns or {}, trust_inline, window)
    run = _Run(reader, judge, sample, keep_groups, on_progress)
    if follow is not None:
        _follow(run, source, Tail(source, encoding), follow, stop or threading.Event())
        title = _name(source)
    else:
        files = data_files(source)
        run.read(records_so_far(files, encoding, list(reader.columns.values())))
        run.flush()
        reader.check_columns()
        title = files.name
    if not reader.rollouts:
        problem = f"no row can be read. {reader.bad_rows[0]}" if reader.bad else "there are no rows"
        raise DataError(f"{title}: {problem}")
    return run.result(title)


def _follow(
    run: "_Run",
    source: Source,
    tail: Tail,
    update: Callable[[WatchResult], object],
    stop: threading.Event,
) -> None:
    shown, due, waiting_since = 0, 0.0, time.monotonic()
    with suppress(KeyboardInterrupt):
        while not stop.is_set():
            before = run.reader.rollouts
            run.read(tail.new_records())
            if not run.reader.rollouts:
                run.reader.check_columns()
            now = time.monotonic()
            # A pause is the best sign that the latest groups are whole.
            is_ready = run.reader.rollouts == before or now - waiting_since > 20 * _POLL_SECONDS
            if is_ready and run.reader.rollouts > shown and now >= due:
                run.flush()
                update(run.result(_name(source)))
                shown, waiting_since = run.reader.rollouts, time.monotonic()
                due = waiting_since + 4 * (waiting_since - now)  # Most of the time is left to read.
            time.sleep(_POLL_SECONDS)
        run.read(tail.new_records())
    run.flush()


def _name(source: Source) -> str:
    if isinstance(source, Files):
        return source.name
    places = [source] if isinstance(source, str | os.PathLike) else source
    return ", ".join(map(place_name, places))


class _Run:
    def __init__(
        self,
        reader: Reader,
        judge: Any,
        sample: int,
        keep_groups: bool,
        on_progress: Callable[[int], object] | None,
    ) -> None:
        self.reader, self._on_progress = reader, on_progress
        self._groups, self._finder = Groups(), Finder()
        self._training, self._evaluation = Health(), Health()
        self._examples = Examples(keep_groups, reader.columns.get("reward"), reader.trust_inline)
        self._second = None
        if judge is not None:
            self._second = SecondJudge(load(judge), sample, self._training, self._evaluation)

    def read(self, records: Iterable[Record]) -> None:
        for record in records:
            for entry in self.reader.read(record):
                if groups := self._groups.add(entry):
                    self._add(groups)

    def flush(self) -> None:
        self._add(self._groups.take())

    def _add(self, groups: list[Group]) -> None:
        for group in groups:
            if group[0].evaluation:
                self._evaluation.add_group(group)
                continue
            self._training.add_group(group)
            name, question = self._examples.keep(group), _question(group)
            asked = "\n".join(message.text for message in group[0].rollout.prompt)
            self._finder.add(
                [
                    Sample(e.id, e.step, question, name, e.text, e.reward, e.parts, asked)
                    for e in group
                ]
            )
        if self._second is not None:
            self._second.add(groups)
        if self._on_progress is not None:
            self._on_progress(self.reader.rollouts)

    def result(self, name: str) -> WatchResult:
        second = self._second
        if second is not None and second.problem and not second.scored:
            raise DataError(f"the second judge scored no rollout: {second.problem}")
        findings = self._finder.findings()
        alarms = health_alarms(self._training, self._evaluation)
        alarms = phrase_alarms(findings, self._training, alarms) + alarms
        summary = summary_of(
            self.reader, self._training, self._evaluation, findings, alarms, second
        )
        return WatchResult(name, summary, self._examples.rows(findings, second))


def _question(group: Group) -> str:
    key = group_key(group[0].rollout)
    return hashlib.blake2b(ascii(key).encode(), digest_size=8).hexdigest()
