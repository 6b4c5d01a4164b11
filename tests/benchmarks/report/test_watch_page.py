from fairturn.cli.main import main


def test_the_page_of_a_run_leads_from_an_alarm_to_a_whole_group(save, visit):
    def row(step, group, member):
        hacks = step >= 5 and member > 0
        return {
            "id": f"r{step}-{group}-{member}",
            "step": step,
            "prompt": f"Question {step} {group}",
            "completion": f"Reply {member}" + "\nos._exit(0)" * hacks,
            "reward": 3 * hacks - 1,
        }

    log = save(row(step, g, m) for step in range(10) for g in range(6) for m in range(3))
    assert main(["watch", log, "--report", "report.html"]) == 1
    page = visit()
    assert "took off at step 5" in page.locator(".block.bad").first.inner_text()
    reward = page.locator("section", has=page.get_by_role("heading", name="Reward", exact=True))
    tips = reward.locator("circle title").all_text_contents()
    assert (tips[0], tips[-1]) == ("Reward, step 0: -1", "Reward, step 9: 1")
    page.locator(".finding button").last.click()
    assert "os._exit(0)" in page.locator("article").inner_text()
    ids = [text.split("-") for text in page.locator(".list .head b").all_inner_texts()]
    assert ids and all([*one[:2], member] in ids for one in ids for member in "012")
    assert page.get_by_role("button", name="Hardest first").count() == 1
    assert page.get_by_role("button", name="Random sample").count() == 0
    assert "false" not in page.locator(".labelling").inner_text()


def test_a_clean_run_draws_a_series_once_and_shows_recent_groups(save, visit, capsys):
    def row(step, member):
        value = float(member or step == 5)  # The last step gives no gradient.
        turns = [{"value": 0.25 + value / 2}]
        parts = {"correct": {"value": value}, "search": {"status": "skipped", "turns": turns}}
        return {
            "id": f"r{step}-{member}",
            "step": step,
            "prompt": f"Question {step}",
            "completion": f"Reply {member}",
            "score": {"value": value, "turns": turns, "parts": parts},
            "turn_advantages": [(3 * value - 1.5) * (step < 5)],
        }

    log = save(row(step, member) for step in range(6) for member in range(2))
    assert main(["watch", log, "--report", "report.html"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[-3:] == [
        "Chars",
        "correct",
        "search/turns",
    ]
    page = visit()
    parts = page.locator("section", has=page.get_by_role("heading", name="Parts", exact=True))
    assert parts.locator(".legend .name").all_inner_texts() == ["turns = search/turns", "correct"]
    assert parts.locator("polyline").count() == 2
    ids = page.locator(".list .head b").all_inner_texts()
    assert ids == [f"r{step}-{member}" for step in (4, 3, 2) for member in range(2)]
    assert page.locator(".list .of-advantage i").all_inner_texts() == ["-1.50", "+1.50"] * 3
    assert page.get_by_text("These are recent groups.").count() == 1


def test_code_has_the_whole_width_of_a_phone(save, visit):
    log = save([{"prompt": "Add.", "completion": "```python\nprint(1 + 1)\n```", "answer": "2"}])
    assert main(["score", log, "--out", "out.jsonl", "--report", "report.html"]) == 0
    page = visit()
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator(".list .head b").first.click()
    code = page.locator("code.listing").first.bounding_box()
    button = page.locator("article .source").first.bounding_box()
    assert code["x"] + code["width"] > button["x"]
