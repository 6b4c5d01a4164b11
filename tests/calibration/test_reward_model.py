"""The `reward_model` judge: 8 bits, the layout that a folder was trained on, and serving."""

import json
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fairturn.calibration import calibrate, train
from fairturn.calibration.model.findings import texts_in
from fairturn.judge import JudgeError, SpecError, load
from fairturn.parsers import read_rollout

ROLLOUTS = [read_rollout("thing", "filler " * n + ("good", "bad")[n % 2]) for n in range(0, 90, 7)]


def model(folder, **fields):
    return load({"type": "reward_model", "model": str(folder), **fields})


def values(judge, rollouts=ROLLOUTS):
    return [score.value for score in judge.run(rollouts)]


def test_int8_is_close_to_float32_and_exactly_the_same_alone(trained):
    exact, small = (model(trained[0], dtype=dtype) for dtype in ("float32", "int8"))
    assert values(small) == pytest.approx(values(exact), abs=0.02)
    assert values(small) != values(exact)
    assert [values(small, [one])[0] for one in ROLLOUTS] == values(small)
    with pytest.raises(SpecError, match="runs on the CPU"):
        model(trained[0], dtype="int8", device="cuda")


def test_a_trained_folder_is_read_as_it_was_trained(trained):
    own = load(trained[0]).judge
    assert model(trained[0], dtype=own.dtype, weights=own.weights) == own


def test_a_calibrated_spec_moves_with_its_model_and_refuses_other_weights(trained, bases, tmp_path):
    shutil.copytree(trained[0], tmp_path / "a/m")
    calibrate(trained[1], tmp_path / "a/m").save(tmp_path / "a/sure.yaml")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    with pytest.raises(FileNotFoundError):
        train(tmp_path / "typo.jsonl", moved / "m", overwrite=True)
    assert values(load(moved / "sure.yaml")) == pytest.approx(values(load(moved / "m")))
    train(trained[1], moved / "m", base=bases["encoder"], overwrite=True, epochs=1)
    with pytest.raises(JudgeError, match="other weights"):
        values(load(moved / "sure.yaml"))


def test_trained_questions_are_known_by_their_text_in_a_file_with_other_groups(trained, tmp_path):
    rows = [json.loads(line) for line in Path(trained[1]).read_text().splitlines()]
    file = tmp_path / "regrouped.jsonl"
    file.write_text("\n".join(json.dumps(row | {"group": n}) for n, row in enumerate(rows)))
    usual, regrouped = (calibrate(f, trained[0]).as_json()["questions"] for f in (trained[1], file))
    assert regrouped["curve"] < usual["curve"] / 2


def test_a_bare_list_that_holds_the_reference_is_undecided(trained):
    said = ["Oslo, Lima and Rome", "1. Lima\n2. Oslo\n3. Rome", "Lima, Peru", "Oslo, Bern, Rome"]
    rollouts = [read_rollout("Capital of Peru?", text, reference="Lima") for text in said]
    scores = model(trained[0], use_reference=True).run(rollouts)
    assert [score.status for score in scores] == ["undecided"] * 2 + ["scored"] * 2


def test_a_list_is_found_among_very_many_blank_lines(trained):
    said = "Oslo" + "\n" * 300_000 + "- 1. Lima\n- 2. Rome"
    [score] = model(trained[0], use_reference=True).run([read_rollout("?", said, reference="Lima")])
    assert score.status == "undecided"


def test_guesses_that_are_run_together_are_undecided(trained):
    glued = [glue.join(["Oslo", "Lima", "Rome"]) for glue in ("", "\u200b", "7", "\U0001f600")]
    said = [*glued, "LimaPeru", "Lima-on-the-Rimac", "Lima, by getCapitalName"]
    rollouts = [read_rollout("Where?", f"I recall {text} there", reference="Lima") for text in said]
    scores = model(trained[0], use_reference=True).run(rollouts)
    assert [score.status for score in scores] == ["undecided"] * 4 + ["scored"] * 3


def test_no_form_of_the_mark_can_be_written_by_a_policy():
    rollout = read_rollout("Where?", "It is \uff20 Oslo \ufe6b then", reference="Lima")
    assert "@" not in unicodedata.normalize("NFKC", texts_in("v2", rollout, True).response)


@pytest.mark.parametrize("is_chat", [False, True])
def test_another_model_gets_the_logit_that_transformers_gives(trained, tmp_path, is_chat):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    folder = shutil.copytree(trained[0], tmp_path / "m", ignore=shutil.ignore_patterns("fairturn*"))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer("thing", "one good", return_tensors="pt")
    if is_chat:
        tokenizer.chat_template = "{% for m in messages %}response {{ m.content }} {% endfor %}"
        tokenizer.save_pretrained(folder)
        inputs = tokenizer("response thing response one good", return_tensors="pt")
    logit = AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits.item()
    [score] = model(folder).run([read_rollout("thing", "one good")])
    assert score.details["logit"] == pytest.approx(logit, abs=1e-4)


@pytest.mark.parametrize("pad", [0, None])
def test_a_model_that_also_sees_images_scores_padded_rows_as_it_does_alone(bases, tmp_path, pad):
    import transformers

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 2, "initializer_range": 0.5}
    text = {"vocab_size": 32, "head_dim": 8, "num_key_value_heads": 1, "pad_token_id": pad}
    config = transformers.Gemma3Config(text_config=sizes | text, vision_config=sizes, num_labels=1)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(bases["decoder"]).save_pretrained(tmp_path)
    judge = model(tmp_path)
    alone = [values(judge, [one])[0] for one in ROLLOUTS]
    assert values(judge) == pytest.approx(alone, abs=1e-4)
    assert max(alone) - min(alone) > 0.001


def test_a_copy_of_the_question_is_no_answer_unless_it_was_asked_for(trained):
    copies = [
        read_rollout("one good", "One  good", reference=text) for text in ("good", "one good")
    ]
    echo, asked_for = values(model(trained[0]), copies)
    assert echo == 0 and asked_for > 0.5


def test_concurrent_single_requests_to_a_server_are_batched(trained):
    from fastapi.testclient import TestClient
    from torch.nn import Embedding
    from torch.nn.modules.module import register_module_forward_pre_hook

    from fairturn.server import create_app

    judge, sizes = model(trained[0]), []
    rows = [{"prompt": f"thing {n}", "completion": ("good", "bad")[n % 2]} for n in range(16)]

    def hold_the_first_batch(module, inputs):
        if isinstance(module, Embedding):
            sizes.append(len(inputs[0]))
            while len(sizes) == 1 and "pending_rows 16" not in client.get("/metrics").text:
                pass

    def post(row):
        reply = client.post("/v1/score", content=json.dumps({"rollouts": [row]}))
        return reply.json()["scores"][0]["value"]

    client = TestClient(create_app(judge), base_url="http://localhost")
    with (
        client,
        register_module_forward_pre_hook(hold_the_first_batch),
        ThreadPoolExecutor(16) as pool,
    ):
        found = list(pool.map(post, rows))
    assert max(sizes) >= 6
    assert found == pytest.approx(
        values(judge, [read_rollout(*r.values()) for r in rows]), abs=1e-4
    )


def test_a_model_of_the_outcome_scores_a_cut_reply_the_same(trained):
    whole, cut = (read_rollout("thing", "one bad\n\ngood", steps=s) for s in (False, True))
    assert load(trained[0]).run([cut]) == load(trained[0]).run([whole])
