"""Our ranges admit what the trainers pin, and their lower bounds are what the tests install."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from fairturn.cli import main

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]

# The newest release that each trainer allows, of the libraries that it caps and that we bound.
# Its training extras are included.
TRAINERS = {
    "TRL 1.20.0": "trl==1.20.0",
    "vLLM 0.35.0": "fastapi==0.136.3 torch==2.14.0 transformers==5.25.1",
    "SGLang 1.0.1": "openai==2.8.0 torch==2.15.0 transformers==5.19.0",
    "verl 0.9.1": "torch==2.11.0 transformers==5.9.0 trl==0.27.0",
    "verl's vLLM 0.24.0": "diskcache==5.6.3 fastapi==0.136.3",
    "verl's SGLang 0.5.12": "openai==2.6.1 transformers==5.6.0",
    "OpenRLHF 0.11.2": "ray==2.55.0 transformers==5.15.0",
    "OpenRLHF's vLLM 0.29.0": "fastapi==0.136.3 torch==2.13.0",
    "verifiers 0.4.0": "mcp==2.0.0 openai==2.54.0",
    "ART 0.5.23": "accelerate==1.7.0 litellm==1.82.0 openai==2.54.0 scipy==1.17.1 torch==2.11.0 "
    "transformers==5.2.0 trl==0.20.0",
    "unsloth 2026.10.9": "torch==2.14.1 transformers==5.17.0 trl==1.15.0",
    "NeMo Gym 0.4.0": "anthropic==0.109.2 mcp==1.30.0 openai==2.7.2",
    "prime-rl 0.8.0": "openai==1.106.1 transformers==5.6.2",  # Its oldest openai.
    "SkyRL": "ray==2.57.0 transformers==5.8.0",
    "torch 2.13.0": "mpmath==1.3.0 sympy==1.13.3",  # Its oldest sympy, which caps mpmath.
}
# As docs/install.md says.
EXCLUDED = {
    "verl 0.9.1": {"trl"},
    "OpenRLHF 0.11.2": {"ray"},
    "ART 0.5.23": {"trl"},
    "unsloth 2026.10.9": {"trl"},
    "NeMo Gym 0.4.0": {"mcp"},
    "SkyRL": {"ray"},
}
# Ray and TRL are held to the release that the dev environment has. torch is too large for two.
NOT_TESTED_AT_THE_BOUND = {"ray", "torch", "trl"}


def requirements(lines):
    return [r for r in map(Requirement, lines) if r.name != "fairturn"]


def bounds(lines, operator):
    return {
        (r.name, *r.extras): Version(bound.version)
        for r in requirements(lines)
        for bound in r.specifier
        if bound.operator == operator
    }


@pytest.mark.parametrize("trainer", TRAINERS)
def test_only_the_documented_extras_exclude_a_trainer(trainer):
    pinned = dict(pin.split("==") for pin in TRAINERS[trainer].split())
    excluding = {
        extra
        for extra, lines in (EXTRAS | {"base": PROJECT["dependencies"]}).items()
        for ours in requirements(lines)
        if ours.name in pinned and pinned[ours.name] not in ours.specifier
    }
    assert excluding == EXCLUDED.get(trainer, set())


@pytest.mark.parametrize("name", ["base", "extras"])
def test_the_oldest_environments_have_the_lower_bounds(name):
    others = [line for extra in EXTRAS.keys() - {"serve", "dev"} for line in EXTRAS[extra]]
    ours = PROJECT["dependencies"] + EXTRAS["serve"] if name == "base" else others
    ours = [str(r) for r in requirements(ours) if r.name not in NOT_TESTED_AT_THE_BOUND]
    lines = (ROOT / f"tests/oldest/{name}.txt").read_text().splitlines()
    pinned = bounds([line for line in lines if line and not line.startswith("#")], "==")
    assert pinned == bounds(ours, ">=")
    assert len(pinned) == len(ours)


@pytest.mark.parametrize(
    ("installed", "arguments", "message"),
    [
        ("ray-2.55.0", ["--ray"], "runs on Ray 2.61, and this is 2.55"),
        (
            "mcp-1.30.0",
            [
                "--judge",
                "{type: reference, model: openai/m, base_url: 'URL',"
                " tools: [{type: mcp, command: [absent], tools: [any]}]}",
            ],
            "needs mcp 2 or newer",
        ),
    ],
)
def test_a_trainers_own_release_stops_only_the_feature_that_needs_another(
    installed, arguments, message, scripted, tmp_path, monkeypatch, capsys
):
    name, number = installed.split("-")
    (folder := tmp_path / f"{installed}.dist-info").mkdir()
    (folder / "METADATA").write_text(f"Name: {name}\nVersion: {number}\n")
    monkeypatch.syspath_prepend(tmp_path)
    score = ["score", str(ROOT / "examples/rollouts.jsonl")]
    assert main(score) == 0
    assert main([*score, *(word.replace("URL", scripted.url) for word in arguments)]) == 2
    assert message in capsys.readouterr().err
