"""The floors that the verifier must keep on the public sets."""

import json

import pytest

from fairturn.parsers import verify


@pytest.mark.parametrize(
    ("name", "text_match", "accuracy", "false_credit", "agreement"),
    [
        ("gsm8k_solutions", "exact", 0.999, 0.001, 0.97),
        ("frontier", "exact", 0.985, 0, 0.99),
        ("mrben_choice", "exact", 0.99, 0.005, 0.97),
        ("verifybench_hard", "exact", 0.91, 0.02, 0.97),
        ("hardverify_math", "exact", 0.86, 0.015, 0.92),
        ("evouna", "exact", 0, 0.01, 0.97),
        ("evouna", "contains", 0.86, 0.03, 0.97),
        ("math_verify_tests", "exact", 0.92, 1, 0),
    ],
)
def test_floors(gold, name, text_match, accuracy, false_credit, agreement):
    with gold(f"data/answers/{name}.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    results = [
        (
            verify(
                r["completion"], r["reference"], r["prompt"], r["kind"], text_match=text_match
            ).correct,
            r["label"],
        )
        for r in rows
    ]
    wrong = [bool(verdict) for verdict, label in results if not label]
    decided = [verdict == label for verdict, label in results if verdict is not None]
    assert sum(bool(verdict) == label for verdict, label in results) >= accuracy * len(rows)
    assert sum(wrong) <= false_credit * len(wrong)
    assert sum(decided) >= agreement * len(decided)
