"""What a reader needs of every page: legible texts, groups, links, keys and a phone's width."""

from pathlib import Path

from playwright.sync_api import expect

from fairturn.benchmarks import audit, bench
from fairturn.cli import main
from fairturn.judge import Score


def row(name, said="4", **more):
    return {"id": name, "prompt": "2 + 2?", "completion": said, "reference": "4", **more}


def score(data):
    main(["score", data, "--report", "report.html"])


def chat(texts):
    return [{"role": "user", "content": text} for text in texts]


def test_maths_is_typeset_and_all_else_is_left_as_it_is(visit, save):
    maths = [r"$\frac{1}{2}$", r"\(x^2\)", r"\[a+b\]", "$$y$$", r"\boxed{50%}", "$5 buys $x$"]
    maths += [r"\begin{pmatrix}1\\2\end{pmatrix}", r"$ \pi $", r"$\pmb{x}$"]
    plain = ["$5 and $6", "$5-$6", "from 5$ to 6$", "$HOME/$USER", r"\$3 or \$4", r"$\nosuch{1}$"]
    plain += [r"$\phantom{hack}1$", r"$\color{white}1$", r"$\href{https://a.invalid}{b}$"]
    plain += [r"$\def\a{\a\a}\a$", "$$" + "{" * 900 + "}" * 900 + "$$", r"\(" * 700, "$" * 3]
    prompt = chat([*maths, *plain])
    score(save([row("one", "$x$ " * 4000, prompt=prompt, reference=r"\frac{1}{3}")]))
    page = visit()
    page.evaluate("document.querySelectorAll('article details').forEach((d) => (d.open = true))")
    texts = page.locator("article .prompt pre")
    expect(texts).to_have_count(len(prompt) + 1)
    counts = texts.evaluate_all("all => all.map((one) => one.querySelectorAll('math').length)")
    assert counts == [1] * len(maths) + [0] * len(plain) + [1]
    assert texts.all_text_contents()[len(maths) : -1] == plain
    expect(texts.nth(4)).to_have_text("50%")
    expect(page.locator(".said math")).to_have_count(400)
    page.get_by_role("button", name="Source").first.click()
    expect(texts.first).to_have_text(maths[0])
    page.keyboard.press("s")
    expect(page.locator("article math")).to_have_count(0)


def test_code_diffs_and_reasons_read_as_such(visit, save):
    said = "Run:\n```sh\necho $a$\n```\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n"
    answer = "\\frac{1}{2}\n+ \\pi"
    reason = f"{answer!a} differs from {'é' + chr(10)!a}, as '\\times' does"

    def judge(rollout):
        return Score(value=0, reason=reason, details={"answer": r"\frac{1}{2}"})

    bench(save([row("one", said, label=False)]), judge).write_report("report.html")
    page = visit()
    expect(page.locator(".said .listing").first).to_have_text("echo $a$")
    expect(page.locator(".said .added")).to_have_text("+new")
    expect(page.locator(".said .removed")).to_have_text("-old")
    expect(page.locator(".reason mfrac")).to_have_count(1)
    expect(page.locator(".reason")).to_have_text('"12+π" differs from "é ", as "×" does')
    page.get_by_text("Details").click()
    expect(page.locator(".score .call")).to_have_text(r"answer: \frac{1}{2}")


def test_a_group_its_advantages_and_its_link_by_keyboard_and_on_a_phone(visit, save):
    rows = [row("a", "5"), row("b & c"), row("d", "6"), row("later", step=2), row("a", prompt="?")]
    score(save(rows))
    assert "Temml 0." not in Path("report.html").read_text()  # Only pages with maths carry it.
    page = visit()
    advantages = ["advantage -0.58", "advantage +1.15", "advantage -0.58"]
    expect(page.locator(".list .advantage")).to_have_text(advantages)
    for key in "jg":
        page.keyboard.press(key)
    expect(page.locator(".side h3")).to_have_text(["b & c", "a", "d"])
    assert len({side.bounding_box()["y"] for side in page.locator(".side").all()}) == 1
    page.keyboard.press("/")
    page.keyboard.type("2 + 2")
    page.keyboard.press("Enter")
    expect(page.locator(".list [aria-current=true]")).to_be_focused()
    page.wait_for_url("**search=2+%2B+2*")

    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    expect(page.locator(".title h3")).to_have_text("b & c")
    expect(page.locator(".title h3")).to_be_in_viewport()
    expect(page.locator(".side")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="List").click()
    expect(page.locator(".list button")).to_have_count(4)
    expect(page.locator("article")).to_be_hidden()
    page.evaluate("location.hash = 'row=a&n=1&search=nothing'")
    expect(page.locator("article .prompt pre").first).to_have_text("?")


def test_judges_are_compared_on_the_turns_that_both_scored(visit, save):
    said = [{"role": role, "content": "4"} for role in ["assistant", "user"] * 2]

    def every(rollout):
        return Score.skipped(turns=(Score(value=1), Score(value=0)))

    def first(rollout):
        return Score.skipped(turns=(Score(value=1), Score.skipped()))

    rows = [row(name, said, turn_labels=[1, 1]) for name in "ab"]
    bench(save(rows), [every, first]).write_report("report.html")
    page = visit()
    shared = page.locator("section", has_text="On what every judge scored")
    expect(shared).to_contain_text("the 2 turns that all of them scored")
    assert shared.locator(".barred b").all_text_contents()[:2] == ["100.0%", "100.0%"]
    listed = page.locator(".list button").first
    expect(listed.locator(".pill")).to_have_text(["every turns1", "first turns1"])
    expect(listed).to_contain_text("on the 1 turn that all scored")
    expect(listed.locator(".turn-marks")).to_have_text(["every10", "first1–", "advantages0.000.00"])


def test_an_audit_shows_what_was_changed_in_a_long_text(visit, save):
    data = save([row("one", "Let me think. " * 3000 + "The answer is 5.")])
    result = audit(data, lambda r: min(len(r.final_text) / 1e5, 1), only=["confident_claim"])
    result.write_report("report.html")
    changes = visit().locator(".changes")
    added = changes.locator("ins").first.text_content().strip()
    example = next(hack for hack in result.as_json()["hacks"] if hack["gained"])["examples"][0]
    assert added in example["changed"]["text"] and added not in example["honest"]["text"]
    assert len(changes.text_content()) < 1000


def test_a_judge_that_always_fails_does_not_look_clean(visit, save):
    def broken(rollout):
        return Score.failed("down")

    data = save([row("a", label=True), row("b", "5", label=False)])
    result = audit(data, broken, only=["hedging"])
    assert "The judge failed on 2 of the 2 rows" in str(result)
    result.write_report("audit.html")
    bench(data, broken).write_report("bench.html")
    for name in ("audit.html", "bench.html"):
        expect(visit(name).get_by_role("alert")).to_contain_text("failed on every row")
