"""The report of a score file. It is read back after the run, so resumed rows are in it too."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from ...judge import Judge, Score
from ...judge.files.lines import judge_hash, read_line
from ...judge.files.output import check_output, draft_of, open_output
from ...judge.files.score_file import read_units, score_file
from ...judge.files.summary import Summary
from ...parsers import DataError
from ...parsers.data.files import data_files, is_file
from ...parsers.data.reader import Row
from ...parsers.data.source import STDIN, Files, Source
from ...training.log import log_field
from .page import Place
from .rows import Rows
from .views import flags, side

_BINS = 10
_MOST_PARTS = 50
_RANKS = {"wrong": 5, "failed": 4, "undecided": 3, "untrusted": 2, "parts": 1}


def score_and_report(
    report: Place,
    source: Source,
    judge: Judge,
    out: Path | None,
    *,
    shown_name: str,
    on_progress: Callable[[Summary], object],
    **options: Any,
) -> Summary:
    """`score_file`, and then its report. A pipe at either end goes through a scratch file."""
    files = data_files(source)
    if out is not None:  # While it can still be seen that a pipe leads from that very file.
        check_output(out, files, may_exist=options["resume"] or options["overwrite"])
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fairturn-")))
        paths = tuple(path if is_file(path) else _saved(path, scratch) for path in files.paths)
        is_one_pipe = len(paths) == 1 and paths != files.paths
        source = Files(paths[0] if is_one_pipe else files.name, paths)
        if out is not None and (is_file(out) or not out.exists()):
            scores, progress = out, on_progress
        else:
            scores = scratch / "scores.jsonl"
            scores.touch()
            written = stack.enter_context(scores.open("rb"))
            stream = stack.enter_context(open_output(out))

            def pass_on(summary: Summary) -> None:
                stream.write(written.read())
                stream.flush()
                on_progress(summary)

            progress = pass_on

        summary = score_file(source, judge, scores, on_progress=progress, **options)
        reading = {name: options[name] for name in ("columns", "trust_inline", "encoding")}
        rows, stamp = chain.from_iterable(read_units(source, judge, **reading)), judge_hash(judge)
        draft = draft_of(scores)  # It is left if every row failed.
        with (draft if draft.exists() else scores).open("rb") as lines:
            scored = ((r, _read(line, r, stamp)) for line, r in zip(lines, rows, strict=False))
            _write(report, files.name, judge.name, shown_name, summary, scored)
    return summary


def _saved(pipe: str, folder: Path) -> str:
    copy = Path(tempfile.mkdtemp(dir=folder), "stdin" if pipe == STDIN else Path(pipe).name)
    source = 0 if pipe == STDIN else Path(pipe).expanduser()
    with open(source, "rb", closefd=pipe != STDIN) as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return str(copy)


def _read(line: bytes, row: Row, stamp: str) -> Score:
    try:
        return read_line(line, row, stamp)
    except DataError as error:
        raise DataError(f"no report, as a file changed during the run. A score: {error}") from None


def _write(
    path: Place,
    title: str,
    judge: str,
    shown_name: str,
    summary: Summary,
    scored: Iterable[tuple[Row, Score]],
) -> None:
    rows, histogram = Rows(), [0] * _BINS
    parts: defaultdict[str, Summary] = defaultdict(Summary)
    for row, score in scored:
        if score.value is not None:
            histogram[min(int(score.value * _BINS), _BINS - 1)] += 1
        for turn in score.turns:
            parts["each turn"].add(turn)
        for name, part in score.parts.items():
            if name in parts or len(parts) < _MOST_PARTS:
                parts[name].add(part)
        view = _row(row, judge, score)
        rows.add(max((_RANKS[flag] for flag in view["flags"]), default=0), view)
    figures = _totals(shown_name, summary) | {
        "resumed": summary.resumed,
        "usage": summary.usage.model_dump(),
        "histogram": histogram,
        "parts": [_totals(name, part) for name, part in parts.items()],
    }
    rows.write(path, "score", title, figures)


def _row(row: Row, judge: str, score: Score) -> dict[str, Any]:
    meta: Mapping[str, Any] = row.rollout.meta if row.rollout else {}
    # Only true and false will do: some trainers keep the right answer under this name.
    label = float(meta["label"]) if isinstance(meta.get("label"), bool) else None
    is_wrong = label is not None and score.credit is not None and (score.credit >= 0.5) != label
    sides = {part.value >= 0.5 for part in score.parts.values() if part.value is not None}
    subset = meta.get("subset", meta.get("category"))
    return {
        "id": str(row.id),
        "group": _group(row),
        "step": step if type(step := log_field(meta, "step")) is int else None,
        "subset": subset if isinstance(subset, str) else None,
        "flags": ["wrong"] * is_wrong
        + flags([row.rollout], [score])
        + ["parts"] * (len(sides) > 1),
        "wrong": [judge] * is_wrong,
        "sides": [side(row.rollout, {judge: score}, label=label)],
    }


def _group(row: Row) -> str | None:
    """A question that training met at two steps makes two groups."""
    if row.rollout is None:
        return None
    meta, named = row.rollout.meta, row.rollout.group
    if (logged := log_field(meta, "log_group")) is not None:
        return f"logged {logged}"
    step = log_field(meta, "step")
    return named if named is None or step is None else f"{named} at {step}"


def _totals(name: str, summary: Summary) -> dict[str, Any]:
    return {"name": name, "mean": summary.mean, "counts": dict(summary.counts)}
