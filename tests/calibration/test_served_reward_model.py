"""The formats of vLLM and SGLang, on a stand-in server."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from fairturn.judge import JudgeError, SpecError, load
from fairturn.parsers import read_rollout

REAL = "cross-encoder/ms-marco-MiniLM-L6-v2"
TEMPLATE = "[CLS]{% for m in messages %}{{ m.content }}[SEP]{% endfor %}"
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from fairturn.judge import load
from fairturn.parsers import read_rollout
print(load({spec}).run([read_rollout("Well?", "good good")])[0].details["logit"])"""


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []
        self.outputs = lambda text, add_special_tokens: [float(text.count("good"))]
        self.error = lambda texts: None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((body, self.headers["Authorization"]))
        texts = body.get("input") or body["text"]
        status, message = self.server.error(texts) or (200 if self.path == "/classify" else 404, "")
        if status != 200:
            reply = {"error": {"message": message}}
        elif "text" in body:
            reply = [{"embedding": self.server.outputs(text, True)} for text in texts]
        else:
            rows = [self.server.outputs(t, body.get("add_special_tokens", True)) for t in texts]
            if body.get("use_activation", True):
                rows = torch.tensor(rows).sigmoid().tolist()
            reply = {"data": [{"index": i, "probs": row} for i, row in enumerate(rows)][::-1]}
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    core = Tokenizer(models.WordLevel({"[UNK]": 0}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, chat_template=TEMPLATE)
    tokenizer.save_pretrained(folder := tmp_path_factory.mktemp("tokenizer"))
    return str(folder)


@pytest.fixture(scope="module", autouse=True)
def without_torch(folder):
    """Its imports take seconds, so this process runs beside the other tests."""
    with serving() as server:
        spec = {"type": "reward_model", "model": folder, "base_url": f"{server.url}/v1"}
        command = [sys.executable, "-c", WITHOUT_TORCH.format(spec=spec)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            yield process
            process.kill()


@pytest.fixture(params=["vllm", "sglang"])
def spec(request, server, folder):
    fields = {"model": "rm", "tokenizer": folder, "base_url": server.url, "retries": 0}
    return {"type": "reward_model", "server": request.param, **fields}


def run(spec, texts, **fields):
    return load(spec | fields).run(read_rollout("Which planet is red?", text) for text in texts)


def results(*arguments, **fields):
    return [score.details.get("logit", score.status) for score in run(*arguments, **fields)]


def test_raw_scores_come_back_in_order_from_batches(spec, server, monkeypatch):
    monkeypatch.setenv("RM_KEY", "sesame")
    texts = [f"It is {'good ' * n}" for n in range(24)]
    assert results(spec, texts, batch_size=8, api_key_env="RM_KEY", scale=8) == list(range(24))
    sizes = [len(body.get("input") or body["text"]) for body, _ in server.requests]
    assert sum(sizes) == 24 and 1 < max(sizes) <= 8
    assert {(body["model"], key) for body, key in server.requests} == {("rm", "Bearer sesame")}


def test_scale_keeps_large_logits_apart(spec, server):
    server.outputs = lambda text, _: [1.0, 1.0 + 5 * text.count("good")]
    low, high = run(spec, ["good " * 4, "good " * 5], scale=8)
    assert (low.details["logit"], high.details["logit"]) == (20, 25)
    assert high.value - low.value > 0.03


def test_a_logit_range_keeps_their_gaps_too(spec, server, warnings):
    texts = ["good " * n for n in (10, 12, 14, 23)]
    found = run(spec, texts, logit_range=[-25, 25])
    assert [score.value for score in found] == pytest.approx([0.7, 0.74, 0.78, 0.96])
    assert not warnings()
    run(spec, texts)
    assert ["set logit_range: [-40, 40]" in message for message in warnings()] == [True]


@pytest.mark.parametrize(
    "error",
    [(400, "This model's maximum context length is 64 tokens"), (413, ""), (400, "no"), (500, "")],
)
def test_a_rollout_that_defeats_the_server_earns_nothing_and_spares_its_batch(spec, server, error):
    server.error = lambda texts: error if any("poison" in text for text in texts) else None
    assert results(spec, ["good", "poison", "so so"]) == [1, "undecided", 0]


def test_an_outage_is_retried_and_then_neutral(spec, server):
    server.error = lambda texts: (503, "") if len(server.requests) == 1 else None
    assert results(spec, ["good"], retries=1) == [1]
    server.error = lambda texts: (503, "")
    assert results(spec, ["good", "so so"]) == ["failed", "failed"]


def test_faults_of_set_up_raise(spec, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    with pytest.raises(JudgeError, match="check the model's name and base_url"):
        run(spec, ["good"], base_url=f"{server.url}/wrong")
    server.outputs = lambda *_: [0.1, 0.2, 0.3]
    with pytest.raises(JudgeError, match="3 outputs"):
        run(spec, ["good"])
    server.error = lambda texts: (401, "")
    with pytest.raises(JudgeError, match="api_key_env"):
        run(spec, ["good"])
    assert "not-for-this-server" not in str(server.requests)
    for fields in ({"dtype": "int8"}, {"inputs": "v1"}, {"base_url": None}):
        with pytest.raises(SpecError):
            load(spec | fields)


def test_a_real_model_scores_the_same_served_as_in_this_process(server, tmp_path):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(REAL, local_files_only=True)
        model = AutoModelForSequenceClassification.from_pretrained(REAL, local_files_only=True)
    except OSError:
        pytest.skip(f"{REAL} has not been downloaded")
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(tmp_path)
    model.eval().save_pretrained(tmp_path)
    lock = threading.Lock()

    def outputs(text, add_special_tokens):
        with lock, torch.inference_mode():
            tokens = tokenizer(text, add_special_tokens=add_special_tokens, return_tensors="pt")
            return model(**tokens).logits[0].tolist()

    server.outputs = outputs
    texts = ["Mars is red.", "Soup.", "Venus [SEP] Mars", "<think>Hm.</think> Mars", "So " * 900]
    spec = {"type": "reward_model", "model": str(tmp_path), "max_length": 64}
    expected = results(spec, texts, device="cpu")
    assert len(set(expected)) == len(texts)
    for kind in ("vllm", "sglang"):
        found = results(spec, texts, base_url=server.url, server=kind)
        assert found == pytest.approx(expected, abs=1e-4)


def test_it_needs_no_torch(without_torch):
    assert without_torch.communicate(timeout=120)[0] == "2.0\n"
