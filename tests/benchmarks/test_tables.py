"""The command that rebuilds docs/benchmarks.md."""

import json

import pytest

from fairturn.benchmarks.tables import main

PAGE = "Before.\n<!-- table: {} -->\nstale\n<!-- end -->\nAfter.\n"
PASSAGES = [
    {"text": "Quill Ltd opened in 1931.", "supporting": True},
    {"text": "Ada Pen founded a firm.", "supporting": True},
    {"text": "It is sunny.", "supporting": False},
]


def rebuild(folder, name, sets, *flags):
    (folder / name).mkdir(exist_ok=True)
    for stem, row in sets.items():
        (folder / name / f"{stem}.jsonl").write_text(json.dumps({"group": "a"} | row))
    page = folder / "page.md"
    page.write_text(PAGE.format(name))
    main([str(folder), str(page), *flags])
    return page.read_text()


def test_a_table_is_rebuilt_in_place_and_the_judge_is_not_shown_the_labels(tmp_path):
    row = {"prompt": "When did it open?", "reference": ["1931"], "passages": PASSAGES}
    text = rebuild(tmp_path, "retrieval", {"firms": row, "bare": {"prompt": "?"}})
    assert text.startswith("Before.\n<!-- table: retrieval -->\n\n| Set |")
    assert text.endswith("No labels, so no figures: `bare`.\n\n<!-- end -->\nAfter.\n")
    [line] = [line for line in text.splitlines() if "`retrieval`" in line]
    assert line.startswith("| `firms`, 3 rows | `retrieval` | 75.0% [")
    assert "| 0.0% | 50.0% |" in line


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("pairs", [], "no .jsonl files"),
        ("paris", [], "must mark tables"),
        ("pairs", ["--model", "{model: openai/x, base_ulr: y}"], "base_ulr"),
        ("pairs", ["--model", "[a]"], "--model"),
        ("pairs", ["--model", "{a"], "--model"),
    ],
)
def test_a_mistake_leaves_the_page_as_it_was(tmp_path, capsys, name, flags, message):
    with pytest.raises(SystemExit):
        rebuild(tmp_path, name, {}, *flags)
    assert message in capsys.readouterr().err.partition("error:")[2]
    assert (tmp_path / "page.md").read_text() == PAGE.format(name)


def test_a_model_adds_the_llm_judge(tmp_path, scripted):
    scripted.script = lambda prompt: scripted.verdict("A")
    model = json.dumps({"model": "openai/scripted", "base_url": scripted.url})
    row = {"prompt": "Greet me.", "chosen": "Hello.", "rejected": "No."}
    text = rebuild(tmp_path, "pairs", {"greetings": row}, "--model", model)
    assert "| `ranking`, openai/scripted | 50.0% [" in text
    assert scripted.bodies
