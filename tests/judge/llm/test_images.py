"""Images on their way from a rollout to a judge's model."""

import asyncio
import base64
import io
import json
import pickle
import random
import re

import pytest
from endpoint import Endpoint

from fairturn.judge import load
from fairturn.judge.remote.packing import encode
from fairturn.parsers import read_rollout
from fairturn.parsers.rollouts import image_bytes
from fairturn.training import reward_function
from fairturn.training.verl import compute_score

Pillow = pytest.importorskip("PIL.Image")

RUBRIC = {"type": "rubric", "criteria": ["It is right."], "explain": False}
YES = '{"verdict_1": "yes"}'
CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "look"}}]}


def picture(colour="red", size=(8, 8)):
    return Pillow.new("RGB", size, colour)


def png(colour="red", size=(8, 8)):
    picture(colour, size).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def b64(data):
    return base64.b64encode(data).decode()


def part(data):
    url = data if isinstance(data, str) else f"data:image/png;base64,{b64(data)}"
    return {"type": "image_url", "image_url": {"url": url}}


def text(words):
    return {"type": "text", "text": words}


def about(*parts, answer="Red", **more):
    prompt = [{"role": "user", "content": [*parts, text("Which colour?")]}]
    return read_rollout(prompt, answer, reference="red", **more)


def looked(*parts):
    result = {"role": "tool", "tool_call_id": "1", "content": list(parts)}
    return read_rollout("Look.", [CALL, result, {"role": "assistant", "content": "Done"}])


def seen(body):
    """The last message, with each image as its first pixel and without the fence's tag."""

    def spelt(one):
        if "text" in one:
            return one["text"]
        url = one.get("image_url") or "," + one["source"]["data"]
        data = base64.b64decode((url["url"] if isinstance(url, dict) else url).partition(",")[2])
        return str(Pillow.open(io.BytesIO(data)).convert("RGB").getpixel((0, 0)))

    content = (body.get("messages") or body["input"])[-1]["content"]
    whole = content if isinstance(content, str) else "".join(map(spelt, content))
    return re.sub(r" [0-9a-f]{16}\b", "", whole)


RED, BLUE, BLACK = "(255, 0, 0)", "(0, 0, 255)", "(0, 0, 0)"


@pytest.mark.parametrize(
    "given",
    [
        part(png()),
        {"type": "input_image", "image_url": part(png())["image_url"]["url"]},
        {"type": "image", "source": {"type": "base64", "data": b64(png())}},
        {"type": "image", "data": b64(png()), "mimeType": "image/png"},
        {"type": "image", "image": picture(), "text": None},
        {"type": "image", "image": {"bytes": png(), "path": "gone.png"}},
        picture().convert("CMYK"),
    ],
    ids=range(7),
)
def test_every_form_is_shown_in_its_place(scripted, given):
    assert load(scripted.spec).run([about(text("See"), given)])[0].value == 1
    pattern = rf"BEGIN QUESTION\nSee\n\[\w+\]{re.escape(RED)}\nWhich colour\?\nEND QUESTION"
    assert re.match(pattern, seen(scripted.bodies[0]))


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"api": "responses"}, "input_image"),
        ({"model": "anthropic/scripted"}, "image"),
        ({"model": "litellm/hosted_vllm/scripted"}, "image_url"),
    ],
)
def test_each_provider_gets_its_own_form(scripted, fields, kind):
    if "litellm" in fields.get("model", ""):
        pytest.importorskip("litellm")
    verdict, usage = scripted.verdict("correct"), {"input_tokens": 1, "output_tokens": 1}
    said = {"type": "message", "content": [{"type": "output_text", "text": verdict}]}
    reply = {"output": [said], "status": "completed", "usage": usage}
    reply |= {"content": [text(verdict)], "stop_reason": "end_turn"}
    scripted.script = lambda _: verdict if kind == "image_url" else (200, reply)
    assert load(scripted.spec | fields).run([about(part(png()))])[0].value == 1
    [body] = scripted.bodies
    words = "input_text" if kind == "input_image" else "text"
    content = (body.get("messages") or body["input"])[-1]["content"]
    assert [one["type"] for one in content] == [words, kind, words]
    assert RED in seen(body)


def test_results_replies_and_the_policys_own_images_stay_in_their_sections(scripted):
    scripted.script = lambda _: YES
    messages = [
        CALL,
        {"role": "tool", "tool_call_id": "1", "content": [part(png()), text("saved")]},
        {"role": "assistant", "content": "Like this?"},
        {"role": "user", "content": [text("No:"), part(png("blue"))]},
        {"type": "image_generation_call", "result": b64(png("black"))},
    ]
    load(scripted.spec | RUBRIC).run([read_rollout("Draw.", messages)])
    shown = seen(scripted.bodies[0])
    assert f"TOOL RESULT\n[image_url]{RED}\nsaved\nEND" in shown
    assert f"USER\nNo:\n[image_url]{BLUE}\nEND" in shown
    assert f"TURN 3, ASSISTANT\n[image]{BLACK}\nEND" in shown


def test_the_cache_and_groups_tell_images_apart(scripted):
    judge, colours = load(scripted.spec), ("red", "red", "blue")
    first, copy, other = (about({"type": "image", "image": picture(c)}) for c in colours)
    assert first == copy != other
    assert [judge.run([r])[0].usage.calls for r in (first, copy, other)] == [1, 0, 1]


def test_trl_and_verl_hand_over_their_images_once(scripted, tmp_path):
    prompt = [{"role": "user", "content": [{"type": "image", "image": picture()}, text("Hue?")]}]
    reward = reward_function(scripted.spec)
    reward(prompts=[prompt], completions=["Red"], answer=["red"], image=[picture()])
    (tmp_path / "a.png").write_bytes(png("blue"))
    images = [{"bytes": None, "path": str(tmp_path / "a.png")}, {"bytes": png("black")}]
    extra = {"prompt": "<image> or <image>?", "images": images}
    asyncio.run(compute_score("set", "Blue", "blue", extra, judge=scripted.spec))
    trl, verl = map(seen, scripted.bodies)
    assert trl.count(RED) == 1
    assert f"< image>{BLUE} or < image>{BLACK}?" in verl


def test_a_column_that_names_a_container_is_no_image():
    assert not read_rollout("Fix it.", "Done", meta={"image": "swebench/django:v1"}).has_images


def test_rule_judges_encode_nothing_and_a_group_encodes_once(scripted, monkeypatch):
    saved, save = [], image_bytes._saved
    monkeypatch.setattr(image_bytes, "_saved", lambda *given: saved.append(1) or save(*given))
    images = [picture("teal") for _ in range(4)]
    call = {"prompts": ["?"] * 4, "completions": list("1234"), "answer": ["1"] * 4, "image": images}
    assert reward_function("answer")(**call) == [1, 0, 0, 0]
    assert not saved
    reward_function(scripted.spec)(**call)
    assert (len(saved), len(scripted.bodies)) == (1, 4)


def test_images_survive_pickling_and_the_wire(tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    cut = Pillow.open(io.BytesIO(png(size=(99, 99))[:80]))
    for rollout in (about(part(str(tmp_path / "a.png"))), looked(picture(), cut, part("/a.png"))):
        assert read_rollout("", json.loads(encode(rollout))["completion"]) == rollout
        assert pickle.loads(pickle.dumps(rollout)) == rollout


def test_remote_sends_the_bytes_and_the_server_opens_no_path(scripted, tmp_path):
    (path := tmp_path / "a.png").write_bytes(png())
    row = {"prompt": "?", "completion": "A", "reference": "A", "image": str(path)}
    with Endpoint("--judge", json.dumps(scripted.spec)) as served:
        load(served.spec).run([about(part(str(path)), picture("blue"))])
        assert served.score([row]).status_code == 200
    sent, named = map(seen, scripted.bodies)
    assert f"{RED}\n[image]{BLUE}" in sent
    assert RED not in named


def test_a_judge_with_tools_sees_images(scripted):
    load(scripted.spec | {"tools": ["calculate"]}).run([about(picture())])
    assert RED in seen(scripted.bodies[0])


def test_what_a_policy_names_is_neither_opened_nor_passed_on(scripted, tmp_path, warnings):
    scripted.script = lambda _: YES
    (tmp_path / "a.png").write_bytes(png())
    names = [part(str(tmp_path / "a.png")), part(f"{scripted.url}/a.png")]
    nested = {"type": "tool_result", "content": names}
    rollouts = [looked(*names, part(png("blue"))), about(nested)]
    scores = load(scripted.spec | RUBRIC).run(rollouts)
    assert [(s.value, s.details["unseen_images"]) for s in scores] == [(1, 2), (1, 2)]
    assert "a.png" not in json.dumps(scripted.bodies)
    shown = "".join(map(seen, scripted.bodies))
    assert RED not in shown
    assert f"[image_url]\n[image_url]\n[image_url]{BLUE}" in shown
    assert ["policy may have chosen" in warning for warning in warnings()] == [True]


def test_the_users_url_is_passed_on_and_a_file_id_is_warned_of(scripted, warnings):
    url = f"{scripted.url}/a.png"
    [score] = load(scripted.spec).run([about(part(url), {"type": "input_image", "file_id": "f"})])
    assert part(url) in scripted.bodies[0]["messages"][-1]["content"]
    assert score.details["unseen_images"] == 1
    assert "file_id" in warnings()[0]


def test_a_policys_bad_images_are_undecided_and_the_users_are_not(scripted, warnings):
    scripted.script = lambda _: YES
    corrupt, wide = part(png(size=(99, 99))[:80]), part(png(size=(8001, 1)))
    bad = [[corrupt], [wide], [part(png() + bytes(5_000_000))], [part(png())] * 51]
    judge = load(scripted.spec | RUBRIC)
    assert {s.status for s in judge.run([looked(*parts) for parts in bad])} == {"undecided"}
    assert not scripted.bodies
    scores = judge.run([about(*parts) for parts in bad])
    assert [s.details.get("unseen_images") for s in scores] == [1, None, None, 1]
    assert [s.value for s in scores] == [1] * 4
    assert len(warnings()) == 2


def test_no_damage_to_an_image_raises(scripted):
    scripted.script, rng, rollouts = lambda _: YES, random.Random(0), []
    for kind in ("PNG", "JPEG", "GIF", "WEBP") * 10:
        picture().save(buffer := io.BytesIO(), kind)
        data = bytearray(buffer.getvalue())
        data[rng.randrange(len(data))] = rng.randrange(256)
        rollouts.append(looked(part(bytes(data[: rng.choice([None, 30])]))))
    assert {s.status for s in load(scripted.spec | RUBRIC).run(rollouts)} == {"scored", "undecided"}


def test_a_corrupt_image_loses_a_ranking_alone(scripted):
    drawn = [[{"role": "assistant", "content": [part(data)]}] for data in (png(), b"no")]
    scores = load(scripted.spec | {"type": "ranking"}).run(read_rollout("Draw", d) for d in drawn)
    assert [(s.status, s.credit) for s in scores] == [("scored", 1), ("undecided", 0)]


def test_ignoring_images_asks_what_the_text_alone_would(scripted, warnings):
    load(scripted.spec).run([about(text("[image_url]"))])
    [score] = load(scripted.spec | {"images": "ignore"}).run([about(part(b"corrupt"))])
    assert (score.value, score.usage.calls, warnings()) == (1, 0, [])


def test_a_refusal_of_one_image_does_not_blind_the_judge(scripted, warnings):
    refusal = 400, {"error": {"message": "this model does not support image input"}}
    scripted.script = lambda content: refusal if b64(png("blue")) in str(content) else YES
    judge = load(scripted.spec | RUBRIC)
    assert judge.run([looked(part(png("blue")))])[0].status == "undecided"
    assert judge.run([looked(part(png()))])[0].value == 1
    assert RED in seen(scripted.bodies[-1])
    assert not warnings()


@pytest.mark.parametrize("status", [400, 404, 500])
def test_a_server_that_takes_no_images_grades_the_text_and_says_so(scripted, warnings, status):
    refusal = status, {"error": {"message": "image input is not supported"}}
    scripted.script = lambda content: YES if isinstance(content, str) else refusal
    scores = load(scripted.spec | RUBRIC).run([looked(picture()), looked(text("none"))])
    assert [(s.value, s.details.get("unseen_images")) for s in scores] == [(1, 1), (1, None)]
    assert ["takes only text" in warning for warning in warnings()] == [True]


def test_a_real_text_model_grades_the_text_and_says_so(llama_server, warnings):
    [score] = load(llama_server.spec | {"explain": False}).run([about(picture())])
    assert (score.status, score.details["unseen_images"]) == ("scored", 1)
    assert any("takes only text" in warning for warning in warnings())
