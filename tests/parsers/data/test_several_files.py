import json
from pathlib import Path

import pytest

from fairturn.parsers import DataError, read_rollouts


def line(text, **more):
    return json.dumps({"prompt": "q", "completion": text, **more}) + "\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(contents):
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)

    return files


def texts(source, **options):
    return [rollout.final_text for rollout in read_rollouts(source, **options)]


def test_files_come_as_given_each_with_its_own_columns_and_rows_are_counted_on(write):
    write(
        {
            "tue.jsonl": line("a", answer="1", solution="Working")
            + line("b", id="own", answer="2"),
            "mon.csv": "Solution,Output\n3,c\n",
        }
    )
    found = [(r.id, r.final_text, r.reference) for r in read_rollouts(["tue.jsonl", "mon.csv"])]
    assert found == [("1", "a", "1"), ("own", "b", "2"), ("3", "c", "3")]


def test_a_fault_names_its_own_file(write):
    write({"a.jsonl": line("a"), "b.jsonl": line("b") + "oops\n", "c.csv": "step,loss\n1,2\n"})
    with pytest.raises(DataError, match=r"^b\.jsonl: line 2"):
        texts(["a.jsonl", "b.jsonl"])
    # Before any row is given, and so before any is paid for.
    with pytest.raises(DataError, match=r"^c\.csv: no completion column"):
        next(read_rollouts(["a.jsonl", "c.csv"]))
    with pytest.raises(FileNotFoundError, match="typo"):
        next(read_rollouts(["a.jsonl", "typo.jsonl"]))


def test_a_folder_gives_its_data_files_by_name_and_says_what_it_left_out(write, caplog):
    score = {"id": 1, "value": 1, "version": 1, "judge_hash": "ab", "row_hash": "cd"}
    write(
        {
            "run/b.jsonl": line("b"),
            "run/a.csv": "prompt,output\nq,a\n",
            "run/c.json": line("c"),
            "run/eval_metrics.json": f"[{line('d')}]",
            "run/.hidden.jsonl": line("hidden"),
            "run/README.md": "prompt,output\nq,readme\n",
            "run/args.json": '{"input": "questions.jsonl", "output": "run"}',
            "run/timing.json": '{\n "seconds": 7\n}',
            "run/empty.jsonl": "",
            "run/scores.jsonl": json.dumps(score) + "\n",
            "run/older/a.jsonl": line("older"),
        }
    )
    assert texts("run") == texts(Path("run/")) == ["a", "b", "c", "d"]
    assert "left out README.md, args.json, empty.jsonl, older, scores.jsonl and 1" in caplog.text
    assert texts("run/**/*.jsonl") == ["b", "older"]


def test_a_folder_may_hold_a_file_for_each_row(write):
    write({"run/1.json": '{"said": "a"}', "run/2.json": '{"said": "b"}', "run/config.json": "{}"})
    assert texts("run", columns={"completion": "said"}) == ["a", "b"]


def test_a_real_name_comes_before_a_pattern(write):
    write({"a[2].jsonl": line("real"), "a2.jsonl": line("2"), "a1.jsonl": line("1")})
    write({"part-0": line("no suffix")})
    assert texts("a[2].jsonl") == ["real"]
    assert texts("a[12].jsonl") == ["1", "2"]
    assert texts("part-*") == ["no suffix"]


def test_a_source_without_data_is_refused(write):
    write({"run/README.md": "Notes", "run/rank0/a.jsonl": line("a")})
    with pytest.raises(DataError, match=r"run: there is no data file.*as in run/rank0"):
        texts("run")
    with pytest.raises(FileNotFoundError, match="pattern"):
        texts("run/*.csv")
    with pytest.raises(DataError, match="no file"):
        texts([])


def test_a_saved_dataset_is_read_through_the_shards_of_its_index(write):
    import datasets

    rows = [{"prompt": "q", "completion": str(n), "reference": 0.5} for n in range(700)]
    datasets.Dataset.from_list(rows[:9]).save_to_disk("saved", num_shards=3)
    datasets.Dataset.from_list(rows).save_to_disk("saved", num_shards=2)
    datasets.load_from_disk("saved").map(lambda row: {"completion": "from a cache"})
    assert texts("saved") == [str(n) for n in range(700)]
    assert texts("saved/data-00001-of-00002.arrow")[0] == "350"

    shard = Path("saved/data-00001-of-00002.arrow")
    shard.write_bytes(shard.read_bytes()[:-999])
    with pytest.raises(DataError, match=r"00002\.arrow: not a readable Arrow file"):
        texts("saved")


def test_splits_are_joined_only_on_request(write):
    import datasets

    splits = {name: datasets.Dataset.from_list([{"output": name}]) for name in ("train", "test")}
    datasets.DatasetDict(splits).save_to_disk("two")
    datasets.DatasetDict(train=splits["train"]).save_to_disk("one")
    with pytest.raises(DataError, match=r"the splits train, test.*two/train"):
        texts("two")
    assert texts("one") == texts("two/train") == ["train"]
    assert texts("two/*") == ["test", "train"]


@pytest.mark.parametrize("save", ["save_to_disk", "to_parquet"])
def test_messages_that_datasets_keeps_as_json_are_messages(write, save):
    import datasets

    call = {"id": "c", "function": {"name": "search", "arguments": {"query": "x"}}}
    chat = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "Found"}]},
        {"role": "assistant", "content": "Done"},
    ]
    features = datasets.Features(completion=datasets.List(datasets.Json()))
    getattr(datasets.Dataset.from_list([{"completion": chat}], features), save)("saved")
    [rollout] = read_rollouts("saved")
    assert (rollout.turns[0].results[0].text, rollout.final_text) == ("Found", "Done")


def test_an_arrow_file(write):
    import pyarrow.ipc

    table = pyarrow.table({"output": ["a", "b"]})
    with pyarrow.ipc.new_file("rows.arrow", table.schema) as file:
        file.write_table(table, max_chunksize=1)
    assert texts("rows.arrow") == ["a", "b"]
