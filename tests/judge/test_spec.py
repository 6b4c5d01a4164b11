import json
import pickle
import subprocess
import sys

import pytest
import yaml

from fairturn.judge import SpecError, load

NESTED = """
type: route
column: task
default: format
routes:
  math:
    type: gate
    if: format
    floor: 0.1
    then:
      type: weighted
      parts:
        mine: {type: function, call: "builtins:bool"}
        model:
          weight: 2
          judge:
            type: cascade
            judges:
              - {type: reference, model: openai/m, extra_body: {min_p: 1e-5, stop: "\\U0001F600"}}
"""
JUDGE_CLASS = """
from fairturn.judge import Judge, Score

class Fixed(Judge):
    value: float = 1

    async def score(self, rollout):
        return Score(value=self.value)
"""


def python(code, folder):
    command = [sys.executable, "-c", f"from fairturn.judge import load\n{code}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_judge_round_trips():
    judge = load(NESTED)
    dumped = judge.model_dump(mode="json")
    assert '{"min_p": 1e-05,' in json.dumps(dumped)
    assert load(dumped) == load(yaml.safe_dump(dumped)) == judge
    assert load(json.dumps(dumped, indent="\t")) == pickle.loads(pickle.dumps(judge)) == judge
    assert judge != load(NESTED.replace("weight: 2", "weight: 3"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["version: 1\r\ntype: format\r\n", '{\n\t"type": "format"}'])
def test_files_as_people_save_them(tmp_path, text, encoding):
    (file := tmp_path / "judge").write_bytes(text.encode(encoding))
    assert load(file) == load(str(file)) == load("format")


def test_merges_may_override_and_be_merged_again():
    judge = load(
        "type: cascade\njudges:\n"
        "- {type: cascade, judges: [&a {type: gate, if: format, then: format, floor: 0.1},"
        " &b {<<: *a, floor: 0.2}]}\n- {<<: *b, threshold: 1}"
    )
    assert (judge.judges[1].floor, judge.judges[1].threshold) == (0.2, 1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("cascde", "unknown judge type 'cascde'; did you mean 'cascade'?"),
        ("{type: cascade, judge: [format]}", "unknown field 'judge'; did you mean 'judges'?"),
        ("{type: cascade, judges: [format, fromat]}", "judges[1]: unknown judge type 'fromat'"),
        ("{type: cascade, judges: []}", "judges: List should have at least 1"),
        ("{type: gate, then: format}", "if: Field required"),
        (NESTED.replace("weight:", "wieght:"), "routes.math.then.parts.model: unknown field"),
        (NESTED.replace("weight: 2", "weight: .nan"), "parts.model.weight: Input should be"),
        (NESTED.replace("openai/", "opnai/"), "judges[0].model: unknown provider 'opnai'; did"),
        ("{type: weighted, parts: {a: {weight: 0, judge: format}}}", "at least one weight"),
        ("{type: function, call: 'builtins:bool', on_error: rase}", "did you mean 'raise'?"),
        ("{type: function, call: 'math:sqr'}", "call: math has no 'sqr'; did you mean 'sqrt'?"),
        ("{type: function, call: 'operator:add'}", "call: needs a function of one argument"),
        ("{type: function, call: sqrt}", "expected 'module:name'"),
        ("math:sqrt", "write {type: function, call: math:sqrt}"),
        ("{judges: [format]}", "a judge needs a 'type'"),
        ("{type: format, version: 2}", "reads spec version 1, got 2"),
        ("type: format\ntype: gate", "line 2: not valid YAML: 'type' is given twice"),
        ('{"type": "format", "type": "gate"}', "'type' is given twice"),
        ("type: !!python/name:os.getcwd", "line 1: not valid YAML"),
        ("missing.yaml", "missing.yaml: cannot read it"),
        (None, "got nothing"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_the_field_and_the_nearest_name(spec, message):
    with pytest.raises(SpecError) as raised:
        load(spec)
    assert message in str(raised.value)


def chain(first, link):
    return "\n".join([f"k0: &k0 {first}", *(f"k{n + 1}: &k{n + 1} {link(n)}" for n in range(600))])


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("type: format\n" + "#" * 1_000_000, "1,000,000 bytes"),
        ("type: " + "[" * 5000, "50 levels"),
        ("&a {type: cascade, judges: [*a]}", "50 levels"),
        ("\n".join(chain("[]", lambda n: f"[*k{n}, *k{n}]").splitlines()[:30]), "100,000 values"),
        (chain("{}", lambda n: f"{{<<: [*k{n}, *k{n}], x{n}: 1}}"), "100,000 values"),
    ],
    ids=["bytes", "depth", "cycle", "aliases", "merges"],
)
def test_limits(text, limit):
    with pytest.raises(SpecError, match=limit):
        load(text)


@pytest.mark.parametrize("kind", ["mine.py:Fixed", "mine:Fixed", "pack.outer:Fixed"])
def test_a_class_beside_the_spec_unpickles_in_a_fresh_process(tmp_path, kind):
    (tmp_path / "specs/pack").mkdir(parents=True)
    files = {
        "mine.py": JUDGE_CLASS,
        "pack/__init__.py": "",
        "pack/half.py": "HALF = 0.5",
        "pack/outer.py": "from .half import HALF" + JUDGE_CLASS,
        "judge.yaml": f"{{type: cascade, judges: [{{type: '{kind}', value: 0.5}}]}}",
    }
    for name, text in files.items():
        (tmp_path / "specs" / name).write_text(text)
    save = "import pickle; open('p', 'wb').write(pickle.dumps(load('specs/judge.yaml')))"
    python(save, tmp_path)
    use = """
import pickle
from fairturn.parsers import read_rollout
judge = pickle.load(open('p', 'rb'))
print(judge.run([read_rollout('Q', 'A')])[0].value, load(judge.model_dump()) == judge)
"""
    assert python(use, tmp_path) == "0.5 True"


def test_entry_points_add_types_but_replace_none(tmp_path):
    (tmp_path / "plugin.py").write_text(JUDGE_CLASS)
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    points = "[fairturn.judges]\nfixed = plugin:Fixed\nformat = plugin:Other\n"
    (info / "entry_points.txt").write_text(points)
    shown = python("print(load('fixed').model_dump_json(), load('format').name)", tmp_path)
    assert shown == '{"type":"fixed","value":1.0} format'


def test_a_script_that_names_its_own_function_runs_once(tmp_path):
    (script := tmp_path / "train.py").write_text(
        "from fairturn.judge import load\ndef mine(rollout): return 1\n"
        "print(load({'type': 'function', 'call': 'train:mine'}).name)"
    )
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, timeout=120) == b"mine\n"
