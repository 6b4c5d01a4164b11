"""Writes one of each thing that fairturn stores, with the fairturn that is installed.

python tests/compatibility/write_files.py v2
"""

import argparse
import dataclasses
import inspect
import io
import json
import os
import runpy
import shutil
import sqlite3
import sys
import tempfile
import threading
from contextlib import chdir, closing, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import yaml

from fairturn.calibration import calibrate, train
from fairturn.cli import main
from fairturn.cli.main import COMMANDS
from fairturn.judge import load
from fairturn.judge.files.lines import judge_hash
from fairturn.judge.remote.packing import encode
from fairturn.judge.remote.remote import Remote
from fairturn.parsers import read_rollout, read_rollouts
from fairturn.server import create_app
from fairturn.training import reward_function

HERE = Path(__file__).resolve().parent
INPUTS = HERE / "inputs"
RUNS = yaml.safe_load((INPUTS / "runs.yaml").read_text())
PORT = 47613  # The address is part of a cache key, so it is the one in runs.yaml.
PROBES = [read_rollout("thing", text) for text in ("good", "bad", "one good", "good bad two three")]

_PACKAGES = "parsers judge training benchmarks calibration server cli"
_ADAPTERS = "art openrlhf slime verifiers"


def score_command(run, out):
    data = run.get("data", ["rows.jsonl"])
    return ["score", *data, "--judge", json.dumps(run["judge"]), "--out", str(out)]


def spec_hashes():
    specs = yaml.safe_load((INPUTS / "specs.yaml").read_text())
    with patch.object(Remote, "identity", lambda judge: judge):  # It would ask a server.
        return {name: judge_hash(load(spec)) for name, spec in specs.items()}


def program_output():
    with redirect_stdout(io.StringIO()) as output:
        runpy.run_path(str(INPUTS / "program.py"))
    return output.getvalue()


def interface():
    """A line for each public name, argument, attribute, flag and route."""
    return sorted({*_names(), *_flags(), *_routes()})


def _names():
    public = {
        package: import_module(f"fairturn.{package}").__all__ for package in _PACKAGES.split()
    }
    public |= {f"training.{trainer}": ["reward_function"] for trainer in _ADAPTERS.split()}
    public |= {"training.verl": ["compute_score"], "judge.redis": ["check_redis"]}
    public |= {"training.trl": ["TurnGRPOTrainer"]}
    for module, names in public.items():
        for name in names:
            thing, path = getattr(import_module(f"fairturn.{module}"), name), f"{module}.{name}"
            yield path
            if inspect.isfunction(thing):
                yield from _arguments(path, thing)
            elif inspect.isclass(thing):
                own = [*vars(thing), *getattr(thing, "model_fields", ())]
                yield from (
                    f"{path}.{part}" for part in own if not part.startswith(("_", "model_"))
                )
                if dataclasses.is_dataclass(thing) or "__init__" in vars(thing):
                    yield from _arguments(path, thing.__init__)


def _arguments(path, function):
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.kind in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL):
            continue
        yield f"{path}({argument.name})"
        if argument.kind != argument.KEYWORD_ONLY:
            yield f"{path}({argument.name} at {place})"
        if isinstance(argument.default, str | int | float | None):
            yield f"{path}({argument.name}={argument.default!r})"


def _flags():
    for command, module in COMMANDS.items():
        module.add_arguments(parser := argparse.ArgumentParser())
        for action in parser._actions:
            for flag in action.option_strings or [""]:
                yield f"fairturn {command} {flag}".strip()
                yield from (f"fairturn {command} {flag} {one}" for one in action.choices or ())


def _routes():
    for route, methods in create_app().openapi()["paths"].items():
        yield from (f"{method.upper()} {route}" for method in methods)


class _Model(BaseHTTPRequestHandler):
    """Picks each label by the length of the request, so that verdicts differ."""

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        fields = json.loads(sent)["response_format"]["json_schema"]["schema"]["properties"]
        labels = {name: field.get("enum", ["Scripted."]) for name, field in fields.items()}
        verdict = {name: options[len(sent) % len(options)] for name, options in labels.items()}
        choice = {"message": {"content": json.dumps(verdict)}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice], "usage": usage}).encode())


def _write_scores(folder):
    os.environ["FAIRTURN_CACHE_DIR"] = "cache"
    with ThreadingHTTPServer(("127.0.0.1", PORT), _Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name, run in RUNS.items():
            if "max_cost" in run["judge"]:
                run = run | {"judge": run["judge"] | {"max_cost": None}}
            assert main(score_command(run, folder / "scores" / f"{name}.jsonl")) in (0, 1)
        server.shutdown()
    for database in Path("cache").rglob("*.db"):  # As one file, without its journal.
        (folder / database).parent.mkdir(parents=True)
        with closing(sqlite3.connect(database)) as source:
            source.execute("VACUUM INTO ?", [str(folder / database)])


def _write_log(folder):
    reward = reward_function("answer", log=folder / "log.jsonl")
    prompts = ["1 + 1?", "1 + 1?", "2 + 2?", "2 + 2?"]
    reward(prompts=prompts, completions=["2", "3", "4", "4"], answer=["2", "2", "4", "4"])


def _write_learnt(folder):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers
    from toy_task import QUICK, WORDS, labelled, save

    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", *WORDS])}
    core = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    tokens = {"pad_token": "[PAD]", "unk_token": "[UNK]"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=core, **tokens).save_pretrained("base")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 64}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained("base")
    gold = save("gold.jsonl", labelled)
    # It could choose int8, whose scores differ from one processor to the next.
    with patch("fairturn.calibration.learning.testing.fastest", lambda model, gold: model):
        train(gold, folder / "model", base="base", **QUICK)
    judge = {"type": "function", "call": "own_judges:share_of_good"}
    calibrate(gold, judge, method="isotonic").save(folder / "calibrated.yaml")
    calibrate(gold, folder / "model", split="all").save(folder / "calibrated-model.yaml")
    specs = ("model", "calibrated.yaml", "calibrated-model.yaml")
    return {
        spec: [s.details["probability"] for s in load(folder / spec).run(PROBES)] for spec in specs
    }


def write(folder):
    folder.mkdir()
    _write_scores(folder)
    _write_log(folder)
    sent = b"".join(encode(rollout) + b"\n" for rollout in read_rollouts("rows.jsonl"))
    (folder / "read_rollouts.jsonl").write_bytes(sent)
    expected = {"hashes": spec_hashes(), "probabilities": _write_learnt(folder)}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    (folder / "program.txt").write_text(program_output())
    (folder / "interface.txt").write_text("\n".join(interface()) + "\n")


def copy_rows(folder):
    """Not the judges: beside a spec, a module goes by its path, which would enter the hashes."""
    shutil.copytree(INPUTS, folder, ignore=shutil.ignore_patterns("*.py*"), dirs_exist_ok=True)


if __name__ == "__main__":
    sys.path += [str(INPUTS), str(HERE.parent / "support")]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        copy_rows(scratch)
        write(HERE / sys.argv[1])
