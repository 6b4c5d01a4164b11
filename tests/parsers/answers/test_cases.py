"""Each kind of fault that answer checkers have, with its right verdict."""

import json
import re
from pathlib import Path

import pytest

from fairturn.parsers import verify

VERDICTS = {"+": True, "-": False, "?": None}


def read_cases():
    files = sorted(Path(__file__).parent.glob("cases*.txt"))
    lines = "\n".join(file.read_text(encoding="utf-8") for file in files).splitlines()
    for number, line in enumerate(lines, 1):
        if line.startswith("## "):
            topic = line[3:]
        elif line and not line.startswith("#"):
            line = re.sub(r"\[\[(.*?)\]\](?!\])", r"$\\boxed{\1}$", line).replace("⏎", "\n")
            cells = [cell.strip(" ").replace("¦", "|") for cell in re.split(r" \|(?: |$)", line)]
            verdict, reference, completion, prompt = [*cells, None][:4]
            yield pytest.param(
                VERDICTS[verdict], reference, completion, prompt, id=f"{topic}:{number}"
            )


CASES = list(read_cases())


@pytest.mark.parametrize(("expected", "reference", "completion", "prompt"), CASES)
def test_case(expected, reference, completion, prompt):
    verdict = verify(completion, reference, prompt)
    assert verdict.correct is expected, f"{completion!r}: {verdict.reason}"


def test_every_reference_matches_itself():
    for reference in {case.values[1] for case in CASES}:
        assert verify(reference, reference), reference
        if "\\boxed" not in reference and "\n" not in reference:
            assert verify(f"So \\boxed{{{reference}}}.", reference), reference


@pytest.mark.parametrize("use_kind", [True, False])
def test_reported_faults(gold, use_kind):
    for row in map(
        json.loads, gold("cases/answers.jsonl").read_text(encoding="utf-8").splitlines()
    ):
        kind = row["kind"] if use_kind else "auto"
        verdict = verify(row["completion"], row["reference"], row.get("prompt"), kind)
        assert bool(verdict) == row["label"], (row["id"], verdict.reason)
