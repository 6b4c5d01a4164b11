import json
from functools import partial
from typing import Annotated

import pytest
from pydantic import Field

from fairturn.judge import JudgeError


def python(*programs):
    return [("python", {"code": code}) for code in programs]


def test_python_gives_what_it_printed_and_its_last_value(use):
    programs = ["print('é'); (1,\n 2)", "x = 1", "x", "def f(:", "class A: pass\nA()"]
    both, nothing, fresh, broken, instance = use("python", *python(*programs))
    assert (both, nothing) == ("é\n(1, 2)", "(no output)")
    assert "NameError" in fresh and "SyntaxError" in broken and instance.startswith("<")


def test_python_keeps_its_limits(use):
    programs = ["while True: pass", "len('a' * 10**8)", "while True: print('a' * 10**5)", "1"]
    slow, large, loud, after = use(
        {"type": "python", "timeout": 1, "memory_mb": 32}, *python(*programs)
    )
    assert slow == "Error: timed out after 1 s"
    assert "memory" in large and "printed too much" in loud and after == "1"


def test_python_has_no_files_or_network(use, tmp_path):
    (tmp_path / "note").write_text("private words")
    programs = [f"open({str(tmp_path / 'note')!r}).read()", f"open({str(tmp_path / 'new')!r}, 'w')"]
    read, write, network = use("python", *python(*programs, "import socket"))
    assert "PermissionError" in read and "PermissionError" in write
    assert "ModuleNotFoundError" in network and not (tmp_path / "new").exists()


def test_python_repeats_itself(use):
    code = "import random, time\nrandom.random(), time.time()"
    first, second = use("python", *python(code, code))
    assert first == second and first.startswith("(0.")


def test_calculate(use):
    cases = {
        "17*23 + 2**3": "399",
        "(x^2-1)/(x-1)": "x + 1",
        r"\int_0^1 x^2 dx": "1/3 ≈ 0.333333333333333",
        r"\lim_{x\to 0}\frac{\sin x}{x}": "1",
        "15% * 200": "30",
        "1/0": "undefined",
        "10^5000": "≈ 1.00000000000000E+5000",
    }
    assert use("calculate", *[("calculate", {"expression": e}) for e in cases]) == [*cases.values()]


def test_calculate_refuses_what_it_would_misread_and_runs_no_code(use, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    texts = ["9^9^9", "10 % 3", "x = 2", "expand(x+1)", "", code, rf"\sin(\text{{{code}}})"]
    calls = [("calculate", {"expression": text}) for text in texts]
    results = use({"type": "calculate", "timeout": 0.3}, *calls)
    assert all(result.startswith("Error: ") for result in results)
    assert "out of time" in results[0] and not (tmp_path / "ran").exists()


def test_verify(use):
    pairs = [("0.5", r"\frac12"), ("3", "4"), ("3", "")]
    results = use("verify", *[("verify", {"answer": a, "reference": r}) for a, r in pairs])
    assert [result.partition(":")[0] for result in results] == ["same", "different", "Error"]


def test_search_reads_a_folder_of_text_and_data(use, tmp_path):
    (tmp_path / "long.md").write_text("Filler words.\n\n" * 500 + "Zürich lies on a lake.")
    rows = [{"title": "France", "text": "Its capital is Paris."}, {"text": "北京是中国的首都"}]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / ".hidden.txt").write_text("quokka")
    queries = ["capital of FRANCE", "zurich", "首都", "quokka", ""]
    tool = {"type": "search", "corpus": tmp_path, "top_k": 1}
    france, zurich, china, *none = use(tool, *[("search", {"query": q}) for q in queries])
    assert france == "[France]\nIts capital is Paris."
    assert zurich.startswith("[long.md]") and zurich.endswith("lake.") and len(zurich) < 1100
    assert china.startswith("[rows.jsonl, line 2]") and none == ["No passage matches."] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no text"), ('{"a": "b"}', "line 1: no text or"), ('{"text": "b"}\n{oops', "line 2")],
)
def test_a_bad_corpus_raises_before_any_call(use, scripted, tmp_path, content, message):
    (tmp_path / "rows.jsonl").write_text(content)
    with pytest.raises(JudgeError, match=message):
        use({"type": "search", "corpus": tmp_path / "rows.jsonl"})
    assert not scripted.bodies


def test_a_function_is_described_and_checked_by_its_types(use, scripted):
    def divide(a: Annotated[int, Field(description="Top.")], schema: int = 2, *, unit: str):
        """Divide."""
        return {unit: a / schema}

    given = [{"a": "3"}, {"a": 1, "schema": 0}, {"a": 1, "unit": "km"}]
    good, raised, bound = use(partial(divide, unit="m"), *[("divide", a) for a in given])
    assert (good, raised) == ('{"m":1.5}', "Error: ZeroDivisionError: division by zero")
    assert "bad arguments: unit" in bound
    described = scripted.bodies[0]["tools"][0]["function"]
    assert (described["description"], described["parameters"]["required"]) == ("Divide.", ["a"])
    assert described["parameters"]["properties"]["a"] == {"type": "integer", "description": "Top."}


def test_a_function_may_be_async_hang_exit_or_stop_the_run(use, scripted):
    async def later() -> int:
        return 1

    def hang() -> None:
        scripted.stall()

    def leave() -> None:
        raise SystemExit(2)

    def unready() -> None:
        raise JudgeError("no database")

    assert use(later, ("later", "")) == ["1"]
    assert use({"call": hang, "timeout": 0.1}, ("hang", {})) == ["Error: timed out after 0.1 s"]
    assert use(leave, ("leave", {})) == ["Error: it exited with 2"]
    with pytest.raises(JudgeError, match="no database"):
        use(unready, ("unready", {}))
