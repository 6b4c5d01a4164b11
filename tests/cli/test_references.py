import json

from fairturn.cli import main


def test_it_lists_what_the_rules_cannot_read_in_a_file_of_questions(save, tmp_path, capsys):
    answers = ["7", r"1 + \cdots + n", "", "Half of it.\n#### 4"]
    name = save([{"question": "Q", "answer": answer} for answer in answers])
    assert main(["references", str(tmp_path / name)]) == 1
    out, err = capsys.readouterr()
    found = [json.loads(line) for line in out.splitlines()]
    assert [line["id"] for line in found] == [2, 3]
    assert "cdots" in found[0]["problem"]
    assert "2 of 4" in err


def test_a_readable_file_passes(root):
    assert main(["references", str(root / "examples/rollouts.jsonl")]) == 0
