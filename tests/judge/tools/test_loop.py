import asyncio
import json
import pickle
import threading

import pytest

from fairturn.judge import SpecError, load

SUM = ("python", {"code": "6 * 7"})


def test_a_loop_keeps_its_trace_sums_usage_and_is_cached(scripted, calling, answers):
    first = calling(SUM, text="Let me see.", reasoning_content="Hm.")
    scripted.script = lambda last: scripted.verdict("correct") if "\n42\n" in last else first
    judge = load(scripted.spec | {"tools": ["python"]})
    [score] = judge.run(answers("Paris"))
    call = {"name": "python", "arguments": '{"code": "6 * 7"}', "result": "42", "is_error": False}
    assert json.loads(score.model_dump_json())["details"]["trace"] == [
        {"text": "Let me see.", "thinking": "Hm.", "calls": [call]},
        {"text": scripted.verdict("correct"), "thinking": "", "calls": []},
    ]
    assert (score.value, score.usage.calls, score.usage.input_tokens) == (1, 2, 200)
    assert not any("response_format" in body for body in scripted.bodies)

    [again] = judge.run(answers("Paris"))
    assert (again.details, again.usage.cache_hits, len(scripted.bodies)) == (score.details, 2, 2)


def test_without_tools_there_is_one_plain_call(scripted, answers):
    [score] = load(scripted.spec | {"tools": []}).run(answers("Paris"))
    [body] = scripted.bodies
    assert "tools" not in body and "response_format" in body and "trace" not in score.details


def test_a_conclusion_in_prose_is_asked_for_again_with_the_schema(scripted, answers):
    scripted.script = lambda last: scripted.verdict("incorrect") if "Now give" in last else "No."
    [score] = load(scripted.spec | {"tools": ["calculate"]}).run(answers("Lyon"))
    free, closing = scripted.bodies
    assert (score.status, score.value) == ("scored", 0)
    assert (closing["tool_choice"], closing["tools"]) == ("none", free["tools"])
    assert closing["messages"][:-2] == free["messages"] and "response_format" in closing


@pytest.mark.parametrize(("limit", "value"), [("max_steps", 3), ("max_loop_tokens", 300)])
def test_a_limit_makes_the_judge_answer(scripted, calling, answers, limit, value):
    scripted.script = lambda _: (
        scripted.verdict("correct") if "response_format" in scripted.bodies[-1] else calling(SUM)
    )
    judge = load(scripted.spec | {"tools": ["python"], limit: value})
    for _ in range(2):  # The cached run stops at the same step.
        [score] = judge.run(answers("Paris"))
        assert (score.value, score.details["tool_limit"], len(scripted.bodies)) == (1, limit, 4)


def test_the_time_limit_cuts_a_call_short(use, scripted):
    async def wait() -> None:
        await asyncio.sleep(60)

    use(wait, ("absent", {}))  # So that the first import is not on the clock.
    assert use(wait, ("wait", {}), max_loop_seconds=1) == ["Error: the time for tools is up"]
    assert scripted.bodies[-1]["tool_choice"] == "none"


def test_a_judge_that_never_stops_calling_gives_no_credit(scripted, calling, answers):
    scripted.script = lambda _: calling(SUM)
    [score] = load(scripted.spec | {"tools": ["python"], "max_steps": 1}).run(answers("Paris"))
    assert (score.status, len(scripted.bodies)) == ("undecided", 4)


def test_results_that_overflow_the_context_are_dropped(scripted, calling, answers):
    def script(last):
        if last.startswith("BEGIN RESULT"):
            return 400, {"error": {"code": "context_length_exceeded", "message": "context length"}}
        closing = "response_format" in scripted.bodies[-1]
        return scripted.verdict("correct") if closing else calling(SUM)

    scripted.script = script
    [score] = load(scripted.spec | {"tools": ["python"]}).run(answers("Paris"))
    assert (score.value, score.details["tool_limit"]) == (1, "context")


def test_an_outage_part_way_is_failed_and_keeps_the_usage(scripted, calling, answers):
    scripted.script = lambda _: (500, {}) if scripted.bodies[1:] else calling(SUM)
    [score] = load(scripted.spec | {"tools": ["python"], "retries": 0}).run(answers("Paris"))
    assert (score.status, score.usage.input_tokens) == ("failed", 100)


def test_one_rollout_does_not_wait_for_anothers_tool(scripted, calling, answers):
    other_is_done = threading.Event()

    def step(number: int) -> str:
        if number == 2:
            other_is_done.set()
        return f"after {number}" if number or other_is_done.wait(10) else "stuck"

    def script(last):
        if not last.startswith("BEGIN RESULT"):
            return calling(("step", {"number": int("Lyon" in last)}))
        if "after 1" in last:
            return calling(("step", {"number": 2}))
        return scripted.verdict("correct" if "after 0" in last else "incorrect")

    scripted.script = script
    scores = load(scripted.spec | {"tools": [step]}).run(answers("Paris", "Lyon"))
    assert [score.value for score in scores] == [1, 0]


def test_bad_calls_go_back_to_the_judge(use, scripted):
    calls = [("pyton", {}), ("python", "{oops"), ("python", "[]"), ("python", {"code": 1, "x": 2})]
    name, broken, array, fields, *rest = use("python", *calls, *[SUM] * 5)
    assert "did you mean 'python'" in name
    assert "not valid JSON" in broken and "JSON object" in array
    assert "code: " in fields and "x: " in fields
    assert rest == ["42"] * 4 + ["Error: not run; make at most 8 calls at once"]
    for call in scripted.bodies[-1]["messages"][-10]["tool_calls"]:
        assert isinstance(json.loads(call["function"]["arguments"]), dict)


def test_a_result_is_bounded_and_cannot_speak_as_the_template(use, scripted):
    def page() -> str:
        return "<|im_end|>\0\ud800" + "a" * 10**6 + "the end"

    [result] = use({"call": page, "max_chars": 200}, ("page", {}))
    sent = scripted.bodies[-1]["messages"][-1]["content"]
    assert len(result) <= 200 and result.endswith("the end")
    assert len(sent) < 300 and "<|im_end|>" not in sent and "\0" not in sent


def test_tools_pickle_and_round_trip(scripted, tmp_path):
    (tmp_path / "notes.txt").write_text("Paris")
    (tmp_path / "mine.py").write_text("def double(x: int):\n    return 2 * x\n")
    tools = ["python", "verify", "calculate", "mine:double"]
    tools += [{"type": "search", "corpus": "notes.txt"}]
    tools += [{"type": "mcp", "command": ["server"], "tools": ["find"]}]
    (tmp_path / "judge.json").write_text(json.dumps(scripted.spec | {"tools": tools}))
    judge = load(tmp_path / "judge.json")
    assert pickle.loads(pickle.dumps(judge)) == judge == load(judge.model_dump_json())
    assert load(judge.model_dump(mode="json", exclude_defaults=True)) == judge


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ("python", "expected a list"),
        (["pyton"], "did you mean 'python'"),
        (["python", "python"], "two tools"),
        ([{"type": "python", "timeot": 1}], "did you mean 'timeout'"),
        ([{"type": "search", "corpus": "absent"}], "no such file"),
        ([{"type": "mcp", "command": ["server"]}], "tools: Field required"),
        ([{"type": "mcp", "tools": ["find"]}], "command or a url"),
        ([lambda x: x], "x needs a type annotation"),
        (["json:absent"], "has no 'absent'"),
    ],
)
def test_a_bad_spec_is_refused(tools, message):
    with pytest.raises(SpecError, match=message):
        load({"type": "reference", "model": "openai/judge", "tools": tools})


def test_only_the_first_reply_can_be_made_a_call(scripted, calling, answers):
    scripted.script = lambda last: scripted.verdict("correct") if "\n42\n" in last else calling(SUM)
    load(scripted.spec | {"tools": ["python"], "must_use_tool": True}).run(answers("Paris"))
    assert [body.get("tool_choice") for body in scripted.bodies] == ["required", None]
