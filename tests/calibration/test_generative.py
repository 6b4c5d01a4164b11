"""A tiny chat model learns from a scripted teacher. These check the method, not any quality."""

import json
import re
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
import yaml

from fairturn.calibration import calibrate, train
from fairturn.cli import main
from fairturn.judge import JudgeError, SpecError, load
from fairturn.parsers import DataError, read_rollout

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SHORT = {"instructions": "Grade.", "template": "{{prompt}}{{reference}}{{completion}}"}
TOOL = '''



def look(word: str, pages: list[int]) -> str:
    """Looks."""
    return ("listed " if word == "good" else "unknown ") * 30
'''
ONCE = {"kind": "generative", "epochs": 1}


@pytest.fixture(scope="session")
def bases(root, tmp_path_factory):
    """`plain` has a template that knows neither tools nor thinking, and `able` one with both."""
    import torch
    import transformers
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

    core = Tokenizer(models.BPE())
    # Fences' tags and questions' numbers are noise, which would take long to learn to ignore.
    core.normalizer = normalizers.Replace(Regex(r"[0-9a-f]{16}|#\d+"), "#")
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    # Few tokens make the training quick, so each word is one, and so is each fixed sentence.
    prompts = Path(__file__).with_name("prompts.txt").read_text()
    core.train_from_iterator([prompts], trainer)
    core.add_tokens(re.findall(r"[A-Z][\w ,:]{20,}[.:]", prompts))
    config = transformers.LlamaConfig(
        vocab_size=core.get_vocab_size(),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=4,
        max_position_embeddings=1024,
    )
    folder = tmp_path_factory.mktemp("chat")
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    able = (root / "tests/support/chat.jinja").read_text()
    templates = {"plain": CHATML, "able": able, "mute": None}
    for name, template in templates.items():
        model.save_pretrained(folder / name)
        transformers.PreTrainedTokenizerFast(
            tokenizer_object=core, eos_token="<|im_end|>", chat_template=template
        ).save_pretrained(folder / name)
    return {name: str(folder / name) for name in templates}


def save(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def questions(number, **columns):
    """Each has a good or a bad answer, in turn."""
    words = ("good", "bad")
    return [
        {"prompt": f"#{n}", "reference": "fine", "completion": words[n % 2], **columns}
        for n in range(number)
    ]


def labelled(rows):
    return [row | {"label": row["completion"] == "good"} for row in rows]


def in_train(rows):
    from fairturn.benchmarks.gold.reader import question_id
    from fairturn.benchmarks.gold.split import part_of

    asked = ((row, read_rollout(row["prompt"], "")) for row in rows)
    return [row for row, rollout in asked if part_of(question_id(rollout)) == "train"]


@pytest.fixture
def teacher(scripted):
    scripted.script = lambda asked: scripted.verdict("incorrect" if "bad" in asked else "correct")
    return scripted.spec | SHORT


def call(arguments, name="look"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"{name}{len(arguments)}", "type": "function", "function": function}


@pytest.mark.parametrize("base", ["plain", "able"])
def test_it_learns_the_very_text_that_it_then_reads_and_writes(
    base, bases, scripted, tmp_path, monkeypatch, caplog
):
    import torch
    from transformers import AutoTokenizer

    from fairturn.judge.providers.hf.writer import Writer

    def script(last):
        if "BEGIN RESULT" in last:
            said = json.dumps({"verdict": "correct" if "listed" in last else "incorrect"})
            return scripted.completion(said, reasoning_content="done")
        # Two calls at once, one of no tool, and arguments out of the schema's order.
        word = "bad" if "bad bad" in last else "good"
        calls = [call({}, "nothing"), call({"pages": [1, 2], "word": word})]
        return scripted.completion(None, "tool_calls", tool_calls=calls, reasoning_content="check")

    scripted.script = script
    (tmp_path / "tool.py").write_text(TOOL)
    monkeypatch.setenv("SECRET_NAME", "key")
    private = {"api_key_env": "SECRET_NAME", "fallbacks": ["hf/" + bases["plain"]], "timeout": 77}
    kept = SHORT | {"explain": False, "tools": [f"{tmp_path}/tool.py:look"]}
    teacher = scripted.spec | kept | private
    seen = set()

    def watch(module, given):
        if isinstance(module, torch.nn.Embedding) and module.training:
            seen.update(map(tuple, given[0].tolist()))

    # Said many times over, a word is learnt in seconds.
    rows = [r | {"completion": f"{r['completion']} " * 60} for r in labelled(questions(36))]
    data = save(tmp_path / "d.jsonl", rows)
    options = {"base": bases[base], "epochs": 12, "batch_size": 2, "learning_rate": 0.004}
    with torch.nn.modules.module.register_module_forward_pre_hook(watch):
        metrics = train(data, tmp_path / "m", kind="generative", teacher=teacher, **options)
    assert metrics["traces"]["with_calls"] == metrics["traces"]["agreed"] > 20
    assert metrics["test"]["judges"][0]["accuracy"]["value"] == 1 and not metrics["by_teacher"]
    assert ("thinking is left out" in caplog.text) == (base == "plain")

    moved = shutil.move(tmp_path / "m", tmp_path / "moved")
    spec = yaml.safe_load((moved / "fairturn.yaml").read_text())
    assert spec.keys() - {"thinking_budget"} == {"version", "type", "model", *kept}
    for file in ("README.md", "fairturn-metrics.json"):
        assert not re.search(r"127\.0\.0\.1|SECRET_NAME", (moved / file).read_text())
    writers, start = [], Writer.__init__
    monkeypatch.setattr(Writer, "__init__", lambda own, *a: writers.append(own) or start(own, *a))
    rollouts = [read_rollout("#999", f"{word} " * 60, reference="fine") for word in ("good", "bad")]
    good, bad = load(moved).run(rollouts)
    assert (good.value, bad.value) == (1, 0)
    asks, answers = bad.details["trace"]
    assert json.loads(asks["calls"][0]["arguments"]) == {"word": "bad", "pages": [1, 2]}
    assert (asks["thinking"], answers["thinking"]) == (
        ("check", "done") if base == "able" else ("", "")
    )
    tokenizer = AutoTokenizer.from_pretrained(moved)
    taught = [tokenizer.decode(tokens) for tokens in seen]
    assert len(writers) == 4
    for writer in writers:
        text = tokenizer.decode(tokenizer.encode(writer.text))
        [rest, *_] = [whole[len(text) :] for whole in taught if whole.startswith(text)]
        assert re.match(r"(\}(</tool_call>)?)?<\|im_end\|>", rest)  # For a server, which must stop.


def test_the_loss_is_on_the_reply_alone(bases, teacher, scripted, tmp_path, caplog):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    data = save(tmp_path / "d.jsonl", questions(30, completion="good"))
    options = {"base": bases["plain"], "teacher": teacher, "learning_rate": 1e-12, "lora": 2}
    metrics = train(data, tmp_path / "m", **options, **ONCE)
    tokenizer = AutoTokenizer.from_pretrained(bases["plain"])
    prompt = tokenizer.apply_chat_template(
        scripted.bodies[0]["messages"], add_generation_prompt=True
    )["input_ids"]
    reply = tokenizer.encode(scripted.verdict("correct") + "<|im_end|>")
    labels = torch.tensor([[-100] * len(prompt) + reply])
    model = AutoModelForCausalLM.from_pretrained(bases["plain"])
    expected = model(torch.tensor([prompt + reply]), labels=labels).loss.item()
    assert metrics["held_out_losses"][0] == pytest.approx(expected, abs=1e-4)
    assert metrics["by_teacher"] and "disagreement" in (tmp_path / "m/README.md").read_text()
    assert "may learn to say only that" in caplog.text


@pytest.mark.parametrize("apart", [False, True])
def test_traces_are_dropped_for_stated_causes(apart, bases, teacher, scripted, tmp_path, capsys):
    plain = scripted.script
    scripted.script = lambda asked: "No idea." if "puzzle" in asked else plain(asked)
    rows = in_train(labelled(questions(60)))[:30]
    for row in rows[:3]:
        row["label"] = not row["label"]
    for row in rows[3:7]:
        row["label"] = None
    rows[7] |= {"completion": "puzzle"}
    rows[8] |= {"completion": rows[8]["completion"] + " x" * 400}
    rows[9] |= {"completion": " "}
    rows.append(rows[10])
    options = ["--kind", "generative", "--teacher", json.dumps(teacher), "--base", bases["plain"]]
    if apart:
        options += ["--gold", save(tmp_path / "gold.jsonl", rows[::-1])]
        rows = [row | {"label": "not read"} for row in rows]
    options += ["--out", str(tmp_path / "m"), "--epochs", "1", "--max-length", "400"]
    assert main(["train", save(tmp_path / "d.jsonl", rows), *options]) == 0
    said = (
        "Kept 24 of the teacher's traces: 20 agree with gold, 4 have no gold, and 0 call tools. "
        "Dropped: 3 disagreed with gold, 1 undecided, 1 too long, 1 repeated, 1 empty rollouts."
    )
    assert said in capsys.readouterr().err and said in (tmp_path / "m/README.md").read_text()


def test_calls_are_made_one_by_one_or_the_trace_is_dropped(bases, teacher, scripted, tmp_path):
    def script(last):
        if "BEGIN RESULT" in last or "idle" in last:
            return scripted.verdict("correct")
        # The tool takes "1" for a number, but hf/ could never write that.
        calls = [call({"word": w, "pages": ["1" if "loose" in last else 1]}) for w in "abc"]
        calls = [one | {"id": f"call{n}"} for n, one in enumerate(calls)]
        return scripted.completion(None, "tool_calls", tool_calls=calls)

    scripted.script = script
    (tmp_path / "tool.py").write_text(TOOL)
    teacher |= {"tools": [f"{tmp_path}/tool.py:look"], "max_steps": 2, "must_use_tool": True}
    rows = in_train(questions(40))[:14]
    rows[0]["completion"], rows[1]["completion"] = "idle", "loose"
    options = {"base": bases["able"], "teacher": teacher, "lora": 2, "batch_size": 32, **ONCE}
    traces = train(save(tmp_path / "d.jsonl", rows), tmp_path / "m", **options)["traces"]
    assert (traces["with_calls"], traces["dropped"]["unwritable"]) == (12, 2)
    assert load(tmp_path / "m").max_steps == 3


def test_a_stopped_run_resumes_and_nothing_is_paid_twice(bases, teacher, scripted, tmp_path):
    numbers = count()
    scripted.script = lambda asked: scripted.verdict("correct", f"{next(numbers)} " + "long " * 70)
    data = save(tmp_path / "d.jsonl", in_train(questions(40)))
    options = {"base": bases["plain"], "teacher": teacher, "lora": 2, "batch_size": 4, **ONCE}
    train(data, tmp_path / "whole", **options)
    assert load(tmp_path / "whole").max_tokens > 80
    paid, steps = len(scripted.bodies), []

    def stop(name, done, total):
        steps.extend([done] * (name == "training"))
        if sum(steps) > total - 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "m", on_progress=stop, **options)
    with pytest.MonkeyPatch.context() as patch:  # The run keeps its traces, cache or no cache.
        patch.setenv("FAIRTURN_CACHE_DIR", str(tmp_path / "empty"))
        steps.clear()
        train(data, tmp_path / "m", on_progress=lambda *a: steps.append(a[1]), **options)
    assert len(scripted.bodies) == paid and steps[0] > 1
    weights = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "m"))
    assert len(set(weights)) == 1
    assert not list((tmp_path / "m").glob("*resume"))


def test_a_rubric_is_checked_by_pairs_and_turns_by_their_labels(bases, scripted, tmp_path):
    def script(asked):
        return json.dumps({"verdict_1": "no" if "bad" in asked else "yes"})

    scripted.script = script
    common = scripted.spec | {"explain": False, "instructions": "Grade."}
    pairs = [{"prompt": f"#{n}", "chosen": "good", "rejected": "bad"} for n in range(40)]
    pairs = in_train(pairs)[:15]
    pairs[0]["rejected"] = "good too"
    rubric = common | {"type": "rubric", "criteria": ["Kind.", "True."], "at_once": 1}
    options = {"base": bases["plain"], **ONCE}
    found = train(save(tmp_path / "p.jsonl", pairs), tmp_path / "a", teacher=rubric, **options)
    assert (found["traces"]["agreed"], found["traces"]["dropped"]["disagreed"]) == (56, 4)
    assert load(tmp_path / "a").run([read_rollout("#1", "good")])[0].status == "scored"

    said = ["good", "go on", "bad", "go on", "done"]
    chat = [{"role": ("assistant", "user")[n % 2], "content": t} for n, t in enumerate(said)]
    rows = in_train(questions(40, completion=chat, turn_labels=[1, 1, None]))[:15]
    turns = common | {"type": "turns", "mode": "each"}
    found = train(save(tmp_path / "t.jsonl", rows), tmp_path / "b", teacher=turns, **options)
    assert found["traces"]["verdicts"] == {"yes": 15}
    assert found["traces"]["dropped"]["disagreed"] == 15
    [score] = load(tmp_path / "b").run([read_rollout("#1", chat)])
    assert [turn.status for turn in score.turns] == ["scored", "scored", "skipped"]


def test_it_is_calibrated_on_questions_that_it_has_not_seen(bases, teacher, scripted, tmp_path):
    data = save(tmp_path / "d.jsonl", labelled(questions(90)))
    teacher |= {"explain": False}
    train(data, tmp_path / "m", base=bases["plain"], teacher=teacher, **ONCE)
    assert len(scripted.bodies) == len(in_train(questions(90)))
    assert calibrate(data, tmp_path / "m").as_json()["questions"]["curve"] < 30


def test_what_cannot_work_is_refused_before_the_teacher_is_paid(bases, teacher, scripted, tmp_path):
    data = save(tmp_path / "d.jsonl", questions(40))
    turns = save(tmp_path / "t.jsonl", questions(40, turn_labels=[1]))
    gaps = save(tmp_path / "g.jsonl", [*questions(40), *questions(9, reference=" ")])

    def unnamed(word: str) -> str:
        """A tool that no spec can name."""

    for error, words, changes in [
        (SpecError, "there is none", {"teacher": None}),
        (SpecError, "of type ranking", {"teacher": scripted.spec | {"type": "ranking"}}),
        (SpecError, "of type answer", {"teacher": "answer"}),
        (SpecError, "cannot be written to a spec", {"teacher": teacher | {"tools": [unnamed]}}),
        (SpecError, "only to a scalar", {"hack_share": 0.5}),
        (SpecError, "unknown kind", {"kind": "generate"}),
        (JudgeError, "no chat template", {"base": bases["mute"]}),
        (DataError, "at most 1024", {"max_length": 2000}),
        (DataError, "judges outcomes", {"gold": turns}),
        (DataError, r"row 4\d: the reference is empty", {"data": gaps}),
        (DataError, "needs 10", {"data": save(tmp_path / "few.jsonl", questions(8))}),
    ]:
        usual = {"data": data, "out": tmp_path / "m", "teacher": teacher, "base": bases["plain"]}
        with pytest.raises(error, match=words):
            train(**usual | ONCE | changes)
    assert scripted.bodies == []


def test_two_processes_share_the_work_and_one_asks_the_teacher(
    bases, teacher, scripted, tmp_path, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    rows = in_train(questions(40))
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    launch += ["-m", "--", "fairturn.cli", "train", save(tmp_path / "d.jsonl", rows)]
    launch += ["--teacher", json.dumps(teacher | {"cache": False}), "--base", bases["plain"]]
    launch += f"--kind generative --epochs 1 --batch-size 2 --lora 2 --out {tmp_path}/m".split()
    subprocess.run(launch, check=True, timeout=300)
    metrics = json.loads((tmp_path / "m/fairturn-metrics.json").read_text())
    assert len(scripted.bodies) == len(rows)
    assert metrics["examples"] // 4 <= metrics["steps"] <= metrics["examples"] // 4 + 1
    assert load(tmp_path / "m").run([read_rollout("#1", "good", reference="a")])[0].reason
