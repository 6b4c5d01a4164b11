"""Gold labels in tables, as pandas and spreadsheets save them."""

import csv

import pytest

from fairturn.benchmarks import read_gold
from fairturn.calibration.teacher import DataFile
from fairturn.parsers import DataError


def said(text, role="assistant"):
    return {"role": role, "content": text}


@pytest.fixture
def table(tmp_path):
    def save(*rows):
        """Lists get Python's spelling, as in `DataFrame.to_csv`."""
        with (tmp_path / "gold.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / "gold.csv"

    return save


def test_the_chats_of_a_pair_are_read_as_chats(table):
    sides = ([said("2+2?", "user"), said(answer)] for answer in "45")
    [case] = read_gold(table(["chosen", "rejected"], sides)).cases
    assert [(r.question, r.final_text) for r in case.rollouts] == [("2+2?", "4"), ("2+2?", "5")]


@pytest.mark.parametrize("labels", ["[1, null, -1]", "[True, None, False]", "[ 1. nan -1.]"])
def test_turn_labels_in_each_spelling_and_a_row_without_any(table, labels):
    chat = [said("a"), said("on", "user"), said("b"), said("on", "user"), said("c")]
    file = table(["prompt", "completion", "turn_labels"], ["q", chat, labels], ["r", chat, ""])
    gold = read_gold(file)
    assert [case.turn_labels for case in gold.cases] == [(1, None, 0)]
    assert (gold.unlabelled, gold.bad_rows) == (1, ())


def test_an_export_keeps_its_marks_under_capitalised_headers(table):
    file = table(
        ["Prompt", "Completion", "Label", "Picked", "Evaluation"],
        ["q", "a", 1, "hard", "no"],
        ["r", "b", 0, "random", "Yes"],
        ["s", "c", 0, "random", ""],
    )
    gold = DataFile(file, None, False, None).without_evaluation().gold(None)
    assert [(c.rollouts[0].question, c.is_hard) for c in gold.cases] == [("q", True), ("s", False)]


def test_a_bad_label_is_quoted_as_it_was_written(table):
    with pytest.raises(DataError, match="'Good, mostly'"):
        read_gold(table(["prompt", "completion", "label"], ["q", "a", "Good, mostly"]))
