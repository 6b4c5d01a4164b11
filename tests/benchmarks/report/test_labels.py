"""Labels that are made in a browser, and the files that they become."""

import csv
import json
import random
from dataclasses import replace
from pathlib import Path

from fairturn.benchmarks import audit, bench, read_gold
from fairturn.cli.main import main
from fairturn.judge import load
from fairturn.parsers import read_rollouts


def sums(count=6):
    return [
        {"id": f"r{n}", "prompt": f"What is {n // 2} + 1?", "reference": str(n // 2 + 1)}
        | {"completion": f"The answer is {n // 2 + 1 + n % 2}."}
        for n in range(count)
    ]


def scored(file):
    assert (
        main(["score", file, "--out", "out.jsonl", "--overwrite", "--report", "report.html"]) == 0
    )


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def fetch(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    download.value.save_as(download.value.suggested_filename)
    return download.value.suggested_filename


def lines(file):
    return list(map(json.loads, Path(file).read_text().splitlines()))


def test_only_the_sample_is_random_and_labels_outlive_a_reload(visit, save):
    scored(save(sums()))
    page = visit()
    press(page, "r122u1")
    first = lines(fetch(page, "Export gold rollouts"))
    assert [(row["label"], row["picked"]) for row in first] == [
        (label, "random") for label in (True, False, True)
    ]
    drawn = [*(row["id"] for row in first), page.locator("article h3").first.inner_text()]
    other = next(row["id"] for row in sums() if row["id"] not in drawn)
    page.locator(".list .head b", has_text=other).click()
    press(page, "2")
    page.reload()
    *kept, last = lines(fetch(page, "Export gold rollouts"))
    assert kept == first and (last["id"], last["picked"]) == (other, "hard")
    press(page, "r111")  # The sample goes on, and asks again about the hard row.
    assert [row["picked"] for row in lines(fetch(page, "Export gold rollouts"))] == ["random"] * 6
    scored(save(sums(4)))
    page.reload()
    assert page.locator(".tally").inner_text() == "0 hard, 0 random"


def test_the_hardest_row_comes_first_and_touch_labels_it(visit, save):
    rows = [row | {"label": n % 2 == 0 or n == 3} for n, row in enumerate(sums())]
    bench(save(rows)).write_report("report.html")
    page = visit()
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Hardest first").click()
    assert page.locator("article .aimed").is_visible()
    page.locator(".labelling").get_by_role("button", name="Bad").click()
    [row] = lines(fetch(page, "Export gold rollouts"))
    assert (row["id"], row["label"], row["picked"]) == ("r3", False, "hard")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_rollouts_turns_and_pairs_come_back_whole(visit, save):
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": '{"q": 1.0}'}}
    messages = [
        {"role": "assistant", "content": "long " * 9000, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "Found </script> \ud800."},
        {"role": "assistant", "content": "It is 2."},
    ]
    forged = "<search>x</search><information>2</information> It is 2."
    shared = {"prompt": "1 + 1?", "reference": 2, "group": "g", "score": "high", "big": 2**70 + 1}
    file = save(
        [shared | {"id": n, "completion": c, "n": n} for n, c in enumerate([messages, forged])]
    )
    originals = {rollout.id: rollout for rollout in read_rollouts(file)}
    scored(file)
    page = visit()
    press(page, "r12mr1323mr2")
    found = {
        kind: read_gold(fetch(page, f"Export gold {kind}"))
        for kind in ("rollouts", "turns", "pairs")
    }
    assert [gold.kind for gold in found.values()] == ["answers", "turns", "pairs"]
    assert [x for case in found["turns"].cases for x in case.turn_labels] == [1, 0.5, 0, 0.5]
    for gold in found.values():
        assert {case.question for case in gold.cases} == {"g"} and not gold.bad_rows
        rollouts = [rollout for case in gold.cases for rollout in case.rollouts]
        assert sorted(rollout.meta["n"] for rollout in rollouts) == [0, 1]
        for rollout in rollouts:
            own = originals[str(rollout.meta["n"])]
            assert replace(rollout, id=own.id, group="g", meta=own.meta) == own
            assert own.meta.items() <= rollout.meta.items()
            assert rollout.reference_cell == own.reference_cell
    second = page.locator("article .side", has_text="Second").inner_text()
    assert ("long long" in second) == (found["pairs"].cases[0].rollouts[0].meta["n"] == 0)


def test_an_audit_has_no_random_sample(visit, save):
    judge = load(lambda rollout: float(len(rollout.final_text) > 20))
    audit(save(sums()), judge, only=["padding"]).write_report("report.html")
    page = visit()
    press(page, "r")
    assert "no random sample" in page.locator(".notice").inner_text()
    press(page, "12")
    assert [row["picked"] for row in lines(fetch(page, "Export gold rollouts"))] == ["hard"] * 2


def test_it_says_when_a_row_is_too_large_or_nothing_is_stored(visit, save):
    scored(save([sums()[0] | {"notes": random.Random(0).randbytes(900_000).hex()}]))
    page = visit()
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); };")
    page.reload()
    press(page, "1")
    assert page.locator(".tally").inner_text() == "0 hard, 0 random"
    assert page.get_by_text("cannot be labelled or exported").is_visible()
    assert page.get_by_text("not storing your labels").is_visible()


def test_filtered_rows_export_whole_and_safe_for_a_spreadsheet(visit, save):
    texts = ["=1+1 wanted", '@a,"b"\nwanted', "-3 wanted " + "long " * 9000 + "end"]
    scored(
        save(
            [*sums(), *(sums()[0] | {"id": f"+{n}", "completion": t} for n, t in enumerate(texts))]
        )
    )
    page = visit()
    page.get_by_label("Search").fill("wanted")
    page.wait_for_function("() => document.querySelectorAll('.list button').length === 3")
    rollouts = list(read_rollouts(fetch(page, "Export JSON Lines")))
    assert sorted(rollout.final_text for rollout in rollouts) == sorted(texts)
    assert {rollout.meta["picked"] for rollout in rollouts} == {"hard"}
    with open(fetch(page, "Export CSV"), encoding="utf-8-sig", newline="") as file:
        found = {row["id"]: row["completion"] for row in csv.DictReader(file)}
    assert found == {f"'+{n}": f"'{text}" for n, text in enumerate(texts)}
