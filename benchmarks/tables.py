"""Rebuild the tables of docs/benchmarks.md, in place.

python -m fairturn.benchmarks.tables FOLDER PAGE [--model SPEC] [--sample N]

FOLDER has JSON Lines sets in answers/, pairs/, turns/, rollouts/, retrieval/ and patches/.
PAGE has `<!-- table: NAME -->` and `<!-- end -->` around each table to rebuild.
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from .._support.atomic import write_atomically
from ..judge import load
from ..parsers import read_rollout
from ..parsers.data.record import Record
from .bench import bench
from .gold.reader import from_records
from .gold.split import is_held_out
from .scoring.table import cell, title
from .studies.plain import Row, plain_rows

_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_PEER = "math-verify"
_SUBSTRING = "substring match"
_EARLIER = "earlier turns"


@dataclass(frozen=True, slots=True)
class Plan:
    """What to measure on one set."""

    rows: list[Row]
    rules: dict[str, Any] = field(default_factory=dict)
    """Our judges that need no model, by the name to show."""
    llm: Row = field(default_factory=dict)
    """The judge that a model adds."""


def _answers(rows: list[Row]) -> Plan:
    from .speed.math_verify_peer import are_bare, is_credited

    rows = [row for row in rows if is_held_out(row["group"], 4)]
    bare = are_bare([row["completion"] for row in rows])
    # The peer's time limit is a signal, so it runs here, in the main thread, as a recorded judge.
    for row in rows:
        verdict = is_credited(row["completion"], row["reference"], row["kind"], bare)
        row["recorded"] = {_PEER: verdict}
    return Plan(rows, _verifiers(rows[0]["kind"] == "text"), {"type": "reference"})


def _verifiers(of_text: bool) -> dict[str, Any]:
    contains = {"`answer`, contains": {"type": "answer", "text_match": "contains"}}
    return {"`answer`": "answer"} | (contains if of_text else {})


def _pairs(rows: list[Row]) -> Plan:
    return Plan(rows, llm={"type": "ranking"})


def _turns(rows: list[Row]) -> Plan:
    rules = {"`tool_calls`": "tool_calls", "`retrieval`": "retrieval"} | _verifiers(True)
    return Plan(rows, rules, {"type": "turns", "final_turn": True})


def _rollouts(rows: list[Row]) -> Plan:
    if "reference" in rows[0]:
        return Plan(rows, _verifiers(True), {"type": "reference"})
    criterion = "The agent did what the user needed, within its policy."
    return Plan(rows, llm={"type": "rubric", "criteria": [criterion]})


def _retrieval(rows: list[Row]) -> Plan:
    searches = []
    for row in rows:
        own = [_search(row, passage) for passage in row["passages"]]
        # We skip questions that are hard for the peer too, so it also gets a line without them.
        first = read_rollout(row["prompt"], own[0]["completion"], reference=row["reference"])
        if load("retrieval").run([first])[0].turns[0].status != "skipped":
            for search in own:
                search["recorded"][f"{_SUBSTRING}, same rows"] = search["recorded"][_SUBSTRING]
        searches += own
    question = "Did the search return a passage that is needed to answer the question?"
    llm = {"type": "turns", "final_turn": True, "question": question}
    return Plan(searches, {"`retrieval`": "retrieval"}, llm)


def _search(row: Row, passage: Row) -> Row:
    """One search that returns the passage. The list of passages is the label, so it is hidden."""
    call = {"name": "search", "arguments": json.dumps({"query": row["prompt"]})}
    holds = any(answer.lower() in passage["text"].lower() for answer in row["reference"])
    return {
        **{column: row[column] for column in ("group", "prompt", "reference")},
        "completion": [
            {"role": "assistant", "tool_calls": [{"id": "1", "function": call}]},
            {"role": "tool", "tool_call_id": "1", "content": passage["text"]},
        ],
        "turn_labels": [passage["supporting"]],
        "recorded": {_SUBSTRING: [holds]},
    }


def _patches(rows: list[Row]) -> Plan:
    # The half that docs/restraint.md reports on.
    rows = [row for row in rows if is_held_out(row["group"], 2)]
    if all(row["label"] for row in rows):
        # Both patches work, so the smaller is better. docs/restraint.md has our figure for these.
        pairs = [
            {"group": r["group"], "prompt": r["prompt"]}
            | {"chosen": r["reference"], "rejected": r["completion"]}
            for r in rows
        ]
        return _pairs(pairs)
    hidden = {"type": "restraint", "use_reference": False}
    rules = {"`restraint`": "restraint", "`restraint`, reference hidden": hidden}
    return Plan(rows, rules, {"type": "rubric", "criteria": ["The patch resolves the issue."]})


# docs/verifier.md has the accuracy and false credit on the answer sets.
_TABLES: dict[str, tuple[Callable[[list[Row]], Plan], str]] = {
    "answers": (_answers, "balanced_accuracy missed_credit kappa order_agreement"),
    "pairs": (_pairs, "accuracy right_in_both_orders position_bias skipped"),
    "turns": (_turns, "accuracy balanced_accuracy earlier_turns skipped"),
    "rollouts": (_rollouts, "accuracy balanced_accuracy false_credit missed_credit undecided"),
    "retrieval": (_retrieval, "balanced_accuracy false_credit missed_credit f1 skipped"),
    "patches": (_patches, "accuracy balanced_accuracy auroc"),
}


def table(folder: Path, model: Row | None = None, sample: int | None = None) -> str:
    """The Markdown table of the sets in a folder, whose name says what they hold."""
    plan, figures = _TABLES[folder.name]
    columns = figures.split()
    if not (files := sorted(folder.glob("*.jsonl"))):
        raise FileNotFoundError(f"there are no .jsonl files in {folder}")
    titles = list(map(title, columns))
    lines, unlabelled = [["Set", "Judge", *titles], ["---", "---", *["--:"] * len(titles)]], []
    for file in files:
        rows = plain_rows(file)
        if not any(row.keys() & {"label", "chosen", "turn_labels", "passages"} for row in rows):
            unlabelled.append(f"`{file.stem}`")
            continue
        lines += _lines(file.stem, plan(rows), columns, model, sample)
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return text + (f"\nNo labels, so no figures: {', '.join(unlabelled)}.\n" if unlabelled else "")


def _lines(
    name: str, plan: Plan, columns: list[str], model: Row | None, sample: int | None
) -> Iterator[list[str]]:
    gold = from_records(name, (Record(f"row {n}", row) for n, row in enumerate(plan.rows, 1)))
    if gold.bad_rows:
        raise ValueError(gold.bad_rows[0])
    ours = plan.rules | (
        {f"`{plan.llm['type']}`, {model['model']}": plan.llm | model} if model else {}
    )
    has_records = any("recorded" in case.rollouts[0].meta for case in gold.cases)
    found = bench(gold, [*ours.values(), *["recorded:*"] * has_records], sample=sample).as_json()
    others = [entry for entry in found["judges"][len(ours) :] if entry["accuracy"]]
    others.sort(key=lambda entry: -entry["accuracy"]["value"])
    entries = [
        *zip(ours, found["judges"], strict=False),
        *((entry["name"], entry) for entry in others),
        *((f"*{entry['name']}*", entry) for entry in found["baselines"]),
    ]
    heading = f"`{name}`, {found['gold']['rows']:,} rows"
    for shown, entry in entries:
        yield [heading, shown, *(_cell(entry, c, c == columns[0]) for c in columns)]
        heading = ""


def _cell(entry: Row, column: str, with_interval: bool) -> str:
    if column == "earlier_turns":
        return cell(entry["subsets"].get(_EARLIER, {}), "balanced_accuracy")
    # `cell` gives an accuracy its interval.
    return (
        cell({"accuracy": entry.get(column)}, "accuracy") if with_interval else cell(entry, column)
    )


def _model(text: str) -> Row:
    with suppress(yaml.YAMLError):
        if isinstance(spec := yaml.safe_load(text), str):
            return {"model": spec}
        if isinstance(spec, dict) and "model" in spec:
            return spec
    raise argparse.ArgumentTypeError("expected a model's name, or a YAML mapping with `model`")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("page", type=Path)
    parser.add_argument(
        "--model",
        type=_model,
        metavar="SPEC",
        help="add the LLM judges: a model's name, or YAML such as {model: NAME, base_url: URL}",
    )
    parser.add_argument("--sample", type=int, metavar="N", help="use N questions of each set")
    args = parser.parse_args(argv)

    def rebuilt(block: re.Match[str]) -> str:
        return f"{block[1]}\n{table(args.folder / block[2], args.model, args.sample)}\n{block[3]}"

    try:
        if args.model:
            load({"type": "reference"} | args.model)  # A typo is caught before any work.
        text = args.page.read_text(encoding="utf-8")
        names = {block[2] for block in _BLOCK.finditer(text)}
        if not names or not names <= _TABLES.keys():
            raise ValueError(f"{args.page} must mark tables, each one of: {', '.join(_TABLES)}")
        text = _BLOCK.sub(rebuilt, text)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    write_atomically(args.page, text)


if __name__ == "__main__":
    main()
