"""Named suites, against a loopback stand-in for GitHub."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest

from fairturn.benchmarks import bench, read_gold
from fairturn.benchmarks.suites import download
from fairturn.benchmarks.suites.catalog import SUITES
from fairturn.cli import main
from fairturn.parsers import DataError

HARD = "benchmarks/HardVerify-Math.json"
NATURAL = "Dataset/LLMBar/Natural/pairs.json"
MANUAL = "Dataset/LLMBar/Adversarial/Manual/a b.json"
QUESTION = {"question": "Half of 1?", "ground_truth": "1/2", "fn_output": "0.5", "tn_output": "2"}
PAIR = {"input": "List a letter.", "output_1": "1", "output_2": '["a", "b"]', "label": 2}


def as_file(*rows):
    return json.dumps(rows, indent=1).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        body = server.damage(server.files.get(unquote(self.path).split("/", 4)[-1]))
        self.send_response(404 if body is None else 200)
        if server.length:
            self.send_header("Content-Length", server.length)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def host(monkeypatch, tmp_path):
    """Every test has it, so that none can reach the real hosts."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.requests, server.length, server.damage = [], None, lambda b: b
    server.files = {
        HARD: as_file(QUESTION),
        NATURAL: as_file(PAIR),
        MANUAL: as_file(PAIR | {"input": "Again."}),
        "Dataset/LLMBar/Natural/results/judge.json": as_file(PAIR),
    }
    for name, paths in {"hardverify": [HARD], "llmbar": [NATURAL, MANUAL]}.items():
        hashes = {path: hashlib.sha256(server.files[path]).hexdigest() for path in paths}
        monkeypatch.setitem(SUITES, name, replace(SUITES[name], files=hashes))
    monkeypatch.setattr(download, "FILES_HOST", server.url)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def folder():
    return Path(os.environ["FAIRTURN_CACHE_DIR"], "suites")


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_a_suite_is_downloaded_once_from_its_commit_and_credited(host, capsys):
    assert main(["bench", "hardverify", "--fail-under", "1"]) == 0
    assert "the authors of TinyV. Licence: MIT" in capsys.readouterr().out
    assert len(read_gold("hardverify").cases) == 2
    assert host.requests == [f"/uw-nsl/TinyV/{SUITES['hardverify'].commit}/{HARD}"]


def test_each_file_of_a_suite_is_a_subset_and_is_downloaded_once(host):
    first = read_gold("llmbar")
    assert [case.subset for case in first.cases] == ["Adversarial/Manual", "Natural"]
    assert [r.final_text for r in first.cases[0].rollouts] == ['["a", "b"]', "1"]
    assert read_gold("llmbar") == first
    assert len(host.requests) == 2


@pytest.mark.parametrize("name", ["hardverify", "llmbar"])
def test_a_damaged_cache_is_downloaded_again(name):
    first = read_gold(name)
    for file in (folder() / "downloads").iterdir():
        file.write_text("[]")
    assert read_gold(name) == first


@pytest.mark.parametrize("name", ["hardverify", "llmbar"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"damage": lambda body: body + b" "}, "does not have the hash"),
        ({"damage": lambda body: body[:9]}, "does not have the hash"),
        ({"damage": lambda body: None}, "404"),
        ({"damage": lambda body: b" " * 5000}, "over the limit of 4,000 bytes"),
        ({"length": 10**12}, "over the limit"),
    ],
)
def test_a_bad_download_is_refused_and_leaves_nothing(host, monkeypatch, name, fault, message):
    monkeypatch.setattr(download, "MAX_BYTES", 4000)
    vars(host).update(fault)
    with pytest.raises(DataError, match=message):
        bench(name)
    assert not folder().exists()


def test_a_suite_with_a_part_missing_is_refused(host):
    del host.files[MANUAL]
    with pytest.raises(DataError, match="404"):
        bench("llmbar")


def test_files_that_an_earlier_release_stored_under_gits_hash_are_not_downloaded_again(host):
    for content in host.files.values():
        name = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        put(folder() / "downloads" / name, content)
    assert (len(read_gold("llmbar").cases), host.requests) == (2, [])


def test_offline_the_error_says_where_a_copy_goes_and_one_there_works(host):
    host.shutdown()
    host.server_close()
    with pytest.raises(DataError, match="could not download") as error:
        bench("hardverify")
    assert f"put {HARD} from" in str(error.value)
    assert f"in {folder() / 'hardverify'}," in str(error.value)
    put(folder() / "hardverify/mine.json", host.files[HARD])
    assert "whose hashes match" in read_gold("hardverify").credit
    put(folder() / "hardverify/mine.json", as_file(QUESTION, QUESTION))
    assert "may differ from the source" in read_gold("hardverify").credit


def test_of_a_clone_only_the_suite_is_read(host):
    for path, content in host.files.items():
        put(folder() / "llmbar" / path, content)
    found = read_gold("llmbar")
    assert (len(found.cases), found.bad_rows, host.requests) == (2, (), [])


def test_a_file_of_the_same_name_wins_and_a_folder_does_not(host):
    Path("llmbar").write_text('{"completion": "1", "reference": "1", "label": true}\n')
    assert bench("llmbar", []).as_json()["gold"]["kind"] == "answers"
    assert host.requests == []
    Path("hardverify").mkdir()
    assert len(read_gold("hardverify").cases) == 2


def test_processes_that_race_all_get_the_whole_suite(host):
    code = (
        "from fairturn.benchmarks.suites import download, reader\n"
        f"download.FILES_HOST = {host.url!r}\n"
        "files = reader.SUITES['llmbar'].files\n"
        f"files.clear(), files.update({SUITES['llmbar'].files!r})\n"
        "assert len(reader.read_gold('llmbar').cases) == 2"
    )
    together = threading.Barrier(3, timeout=60)
    host.damage = lambda body: (together.wait(), body)[1] if b"Again" in body else body
    racers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert len(list((folder() / "downloads").iterdir())) == 2


def test_a_bad_row_is_named_and_the_rest_are_read(tmp_path):
    rows = as_file(PAIR | {"label": 3}, PAIR, {"input": "?"}, PAIR | {"output_1": None})
    found = read_gold(put(tmp_path / "own.json", rows))
    assert len(found.cases) == 1
    causes = ["the label 3 is not 1 or 2", "needs the columns", "must be text"]
    assert all(
        c in row and "own.json" in row for c, row in zip(causes, found.bad_rows, strict=True)
    )


@pytest.mark.parametrize(
    ("native", "converted", "rows"),
    [
        ("llmbar_natural.json", "pairs/llmbar", 3),
        ("judgebench.jsonl", "pairs/judgebench", 3),
        ("agentprocessbench_hotpotqa.jsonl", "turns/agentprocessbench_hotpotqa", 3),
        ("EVOUNA-NQ.json", "answers/evouna", 15),
        ("EVOUNA-TQ.json", "answers/evouna", 25),
        ("HardVerify-Math.json", "answers/hardverify_math", 10),
        ("example_model_solutions.jsonl", "answers/gsm8k_solutions", 20),
    ],
)
def test_the_real_formats_read_as_an_independent_conversion(gold, native, converted, rows):
    def facts(case):
        texts = [([turn.text for turn in r.turns], r.references) for r in case.rollouts]
        return case.rollouts[0].question.strip(), texts, case.labels, case.turn_labels

    found = read_gold(gold(f"data/native/{native}"))
    assert (len(found.cases), found.bad_rows) == (rows, ())
    ours = list(map(facts, found.cases))
    starts = {json.dumps(question[:25])[1:-1] for question, *_ in ours}
    lines = gold(f"data/{converted}.jsonl").read_bytes().splitlines()
    near = [line for line in lines if any(s in json.dumps(json.loads(line)) for s in starts)]
    theirs = list(map(facts, read_gold(put(Path("near.jsonl"), b"\n".join(near))).cases))
    shared = [fact for fact in ours if fact[0] in {question for question, *_ in theirs}]
    assert shared
    assert [fact for fact in shared if fact not in theirs] == []
