"""A judge can be built in Python from the names that the package exports."""

import subprocess
import sys

import fairturn.judge
from fairturn.judge import Answer, Cascade, Format, Part, Reference, Weighted, load
from fairturn.judge.types import BUILT_IN


def test_every_judge_of_the_package_is_exported():
    own = {p.partition(":")[2] for p in BUILT_IN.values() if p.startswith("fairturn.judge.")}
    assert own <= set(fairturn.judge.__all__)
    assert all(callable(getattr(fairturn.judge, name)) for name in fairturn.judge.__all__)


def test_a_judge_built_in_python_equals_its_spec():
    cascade = Cascade(judges=[Answer(), Reference(model="openai/m")])
    built = Weighted(parts={"a": Part(judge=cascade), "b": Part(judge=Format(), weight=0.1)})
    judges = ["answer", {"type": "reference", "model": "openai/m"}]
    parts = {"a": {"judge": {"type": "cascade", "judges": judges}}}
    parts["b"] = {"judge": "format", "weight": 0.1}
    assert built == load({"type": "weighted", "parts": parts})


def test_importing_a_rule_judge_loads_no_sdk():
    program = "import sys; from fairturn.judge import Answer, Cascade; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"openai", "anthropic", "torch", "sympy"} & set(loaded)
