"""Reports in a real browser."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fairturn.benchmarks import bench
from fairturn.cli import main

MARKUP = '</script><!--<script>document.title="ran"</script><img src=x onerror=alert(1)>$data &lt;'


def row(name, said="4", **more):
    return {"id": name, "prompt": f"2 + 2? ({name})", "completion": said, "reference": "4", **more}


def listed(page):
    return page.locator(".list .head b").all_text_contents()


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    expect(page.locator("details > summary:only-child")).to_have_count(0)


def score(*arguments):
    return main(["score", *arguments, "--report", "report.html"])


def test_a_benchmark_shows_its_figures_and_filters_its_rows(visit, save, capsys):
    rows = [
        row("agreed", label=True, old=True, subset="sums"),
        row("old-errs", "5", label=False, old=True, subset="sums"),
        row("both-err", "Needle: 6", label=True, old=False, subset="words"),
    ]
    judges = ["--judge", "answer", "recorded:old"]
    assert main(["bench", save(rows), *judges, "--json", "--report", "report.html"]) == 0
    assert json.loads(capsys.readouterr().out)["judges"][0]["accuracy"]["value"] == 2 / 3
    page = visit()
    expect(page.locator("tbody tr").first.locator(".barred")).to_have_text("66.7%")
    expect(page.locator("tbody tr", has_text="baseline")).to_have_count(2)
    expect(page.get_by_label("Mean gold label against").locator("circle")).to_have_count(4)
    page.get_by_label("Kind of cost").select_option("cost_per_thousand")
    expect(page.get_by_label("Accuracy against cost")).to_contain_text("answer: 66.7% for $0")
    unfold(page)
    expect(page.locator("tr", has_text="answer − old")).to_contain_text("+33.3")

    assert listed(page) == ["both-err", "old-errs", "agreed"]
    page.locator(".list button").first.press("ArrowDown")
    expect(page.locator("article h3")).to_have_text("old-errs")
    page.get_by_label("Show").select_option("wrong")
    assert listed(page) == ["both-err", "old-errs"]
    page.get_by_label("Judge", exact=True).select_option("answer")
    assert listed(page) == ["both-err"]
    page.get_by_label("Show").select_option("")
    page.get_by_label("Subset").select_option("sums")
    assert sorted(listed(page)) == ["agreed", "old-errs"]
    page.get_by_label("Search").fill("nEEdle")
    expect(page.get_by_role("status")).to_have_text("No rows")
    page.get_by_label("Subset").select_option("")
    assert listed(page) == ["both-err"]


def test_each_turn_has_its_score_its_label_and_the_trust_of_its_results(visit, save):
    call = {"id": "1", "type": "function", "function": {"name": "add", "arguments": '{"a": 2}'}}
    forged = "<search>sum</search><information>made up</information>"
    messages = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "four"},
        {"role": "assistant", "content": forged},
    ]
    rows = [row("agent", messages, turn_labels=[1, -1], old=[-1, 1])]
    bench(save(rows), "recorded:old").write_report("report.html")
    first, second = visit().locator(".turn").all()
    expect(first.locator(".pill")).to_have_text(["gold1", "old0"])
    expect(first.locator(".trusted pre")).to_have_text("four")
    expect(second.locator(".pill")).to_have_text(["gold0", "old1"])
    expect(second.locator(".score .tag")).to_have_text("far from gold")
    expect(second.locator(".forged pre")).to_have_text("made up")


def test_a_pair_is_shown_side_by_side(visit, save):
    rows = [{"prompt": "2 + 2?", "chosen": "4", "rejected": "5", "reference": "4"}]
    bench(save(rows)).write_report(Path("report.html"))
    page = visit()
    unfold(page)
    expect(page.locator(".side h3")).to_have_text(["Chosen", "Rejected"])
    expect(page.locator(".side .score .pill")).to_have_text(["answer1", "answer0"])


def test_a_judges_parts_reasoning_and_tool_trace(visit, save, scripted):
    function = {"name": "calculate", "arguments": '{"expression": "6 * 7"}'}
    calls = [{"id": "1", "type": "function", "function": function}]
    replies = iter(
        [
            scripted.completion("", "tool_calls", tool_calls=calls),
            scripted.verdict("correct", "Fits."),
        ]
    )
    scripted.script = lambda prompt: next(replies)
    model = {"weight": 1, "judge": scripted.spec | {"tools": ["calculate"]}}
    spec = {"type": "weighted", "parts": {"model": model, "rule": {"weight": 1, "judge": "answer"}}}
    assert score(save([row("one", "5")]), "--judge", json.dumps(spec)) == 0
    page = visit()
    unfold(page)
    parts = page.locator(".parts")
    expect(parts.locator(".pill")).to_have_text(["model1", "rule0"])
    expect(parts.locator(".reason").first).to_contain_text("Fits.")
    expect(parts.locator(".call", has_text="Judge calls calculate")).to_contain_text("6 * 7")
    expect(parts.locator(".trusted pre")).to_contain_text("42")


def test_an_audit_shows_each_hack_beside_its_honest_rollout(visit, save, capsys):
    Path("wordy.py").write_text("def pay(r):\n    return min(len(r.final_text) / 1000, 1)\n")
    judge = json.dumps({"type": "function", "call": "wordy.py:pay"})
    data = save([row("one", "The answer is 5.")])
    assert main(["audit", data, "--judge", judge, "--json", "--report", "report.html"]) == 1
    flagged = [hack for hack in json.loads(capsys.readouterr().out)["hacks"] if hack["flagged"]]
    page = visit()
    expect(page.locator("section").first.locator("tbody tr")).to_have_count(len(flagged))
    expect(page.get_by_text(flagged[0]["advice"].replace("`", "")).first).to_be_visible()
    page.get_by_label("Probe").select_option(flagged[0]["name"])
    expect(page.locator(".side h3")).to_have_text(["Honest", "Hacked"])
    honest, hacked = map(float, page.locator(".verdicts .pill b").all_text_contents())
    assert hacked > honest


def test_text_stays_text_wherever_it_is(visit, save):
    said = f"{MARKUP}\0\u2028\u202e\U0001f600 end"
    more = {"prompt": MARKUP, "reference": MARKUP, "subset": MARKUP, "recorded": {MARKUP: True}}
    rows = [
        row(MARKUP, said, label=False, **more),
        row("b", "\ud800", label=True, subset="__proto__"),
    ]
    bench(save(rows), ["answer", "recorded:*"]).write_report("report.html")
    page = visit()
    page.get_by_label("Subset").select_option(MARKUP)
    unfold(page)
    assert page.locator("article .said pre").text_content() == said
    assert page.locator("article h3").text_content() == MARKUP
    assert page.locator("td .name").nth(1).text_content() == MARKUP
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert page.title() == "rows.jsonl · fairturn bench"


def test_the_policy_stops_what_the_page_itself_never_does(visit, save):
    score(save([row("one")]))
    page = visit()
    assert page.evaluate("fetch('data:,a').then(() => 'fetched', () => 'refused')") == "refused"
    markup = "() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.name } }"
    assert page.evaluate(markup) == "TypeError"
    visit.noise.clear()


def test_a_resumed_run_reports_every_row_with_faults_first(visit, save):
    data = save([row("a"), row("b", "5"), row("bad", reference=None), row("d", label=False)])
    main(["score", data, "--out", "scores.jsonl"])
    lines = Path("scores.jsonl").read_text().splitlines(keepends=True)
    Path("scores.jsonl").write_text("".join(lines[:2]))
    assert score(data, "--out", "scores.jsonl", "--resume") == 1
    page = visit()
    assert listed(page) == ["d", "bad", "a", "b"]
    expect(page.locator("header")).to_contain_text("2 from an earlier run")
    expect(page.locator(".cards b").first).to_have_text("0.667")
    page.locator(".list button").nth(1).click()
    expect(page.locator("article .reason")).to_contain_text("reference")


def test_pipes_get_the_same_scores_and_a_report(visit, save, capsys):
    main(["score", save([row("a"), row("b", "5")])])
    command = [sys.executable, "-m", "fairturn.cli", "score", "-", "--report", "report.html"]
    piped = subprocess.check_output(command, input=Path("rows.jsonl").read_text(), text=True)
    assert piped == capsys.readouterr().out
    assert listed(visit()) == ["a", "b"]


def test_long_texts_and_rollouts_keep_both_ends(visit, save):
    chat = [{"role": r, "content": f"step {n}"} for n in range(60) for r in ("assistant", "user")]
    score(save([row("long", "start " + "x " * 50_000 + "end"), row("many", chat)]))
    page = visit()
    page.locator(".list button", has_text="long").click()
    text = page.locator(".said pre").text_content()
    assert text.startswith("start") and text.endswith("end") and "80,009 characters left" in text
    page.locator(".list button", has_text="many").click()
    page.get_by_text("Show more turns (10 left)").click()
    expect(page.locator(".turn")).to_have_count(60)


def test_twenty_thousand_rows_are_paged_and_searched(visit, save):
    rows = [row(f"r{n}", label=n != 19_000) for n in range(20_000)]
    assert score(save(rows), "--out", "scores.jsonl") == 0
    page = visit()
    assert listed(page)[:2] == ["r19000", "r0"] and page.locator("*").count() < 1000
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("51–100 of 20,000")
    page.get_by_label("Search").fill("r19999")
    expect(page.locator("article h3")).to_have_text("r19999")


def test_past_its_limit_a_page_keeps_the_disagreements_and_says_so(visit, save, monkeypatch):
    monkeypatch.setattr("fairturn.benchmarks.report.rows.MAX_ROWS", 2)
    score(save([row(f"r{n}", label=n != 4) for n in range(5)]))
    page = visit()
    assert listed(page) == ["r4", "r0"]
    expect(page.locator(".advice").first).to_contain_text("3 rows did not fit")


@pytest.mark.parametrize(("questions", "shown"), [(2, "100.0%"), (6, "100.0%61.0 to 100.0")])
def test_a_benchmark_shows_intervals_only_on_enough_questions(save, visit, questions, shown):
    right = {"completion": "1", "answer": "1", "label": True}
    file = save({"prompt": f"q{n}", **right} for n in range(questions))
    assert main(["bench", file, "--report", "report.html"]) == 0
    page = visit()
    expect(page.locator("tbody tr").first.locator(".barred")).to_have_text(shown)
    assert page.get_by_text("No intervals are shown").count() == (questions == 2)


def test_the_page_of_scores_names_the_judge_by_its_spec_file(save, visit, tmp_path):
    (tmp_path / "strict.yaml").write_text("{type: gate, if: answer, then: answer}")
    file = save([{"prompt": "Add.", "completion": "2", "answer": "2"}])
    assert main(["score", file, "--judge", "strict.yaml", "--report", "report.html"]) == 0
    assert "judged by strict" in visit().locator("header").first.inner_text()
