"""Files that once gave a wrong reward in silence."""

import json

from fairturn.parsers import read_rollouts


def test_stray_quotes_in_two_rows_of_a_tsv_do_not_merge_them(tmp_path):
    path = tmp_path / "rows.tsv"
    path.write_text('prompt\tcompletion\treference\na\t"so 1\t1\nb\t2\t2\nc\t12"\t12\n')
    assert [rollout.reference for rollout in read_rollouts(path)] == ["1", "2", "12"]


def test_a_closing_heading_is_not_the_reference(tmp_path):
    path, solution = tmp_path / "rows.jsonl", "So \\boxed{4}.\n\n#### Verification"
    path.write_text(json.dumps({"completion": "4", "solution": solution}))
    assert [rollout.reference for rollout in read_rollouts(path)] == [solution]
