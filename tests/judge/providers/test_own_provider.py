"""Another package adds a provider with one class and an entry point."""

import subprocess
import sys

PROVIDER = """
from fairturn.judge.providers import Provider, Reply

class Acme(Provider):
    async def complete(self, request):
        verdict = "incorrect" if "Lyon" in request.messages[-1]["content"] else "correct"
        return Reply(text='{"verdict": "%s"}' % verdict, input_tokens=9, output_tokens=2)
"""
PROGRAM = """
from fairturn.judge import Reference
from fairturn.parsers import read_rollout

rollouts = [read_rollout("Capital of France?", x, reference="Paris") for x in ("Paris", "Lyon")]
for score in Reference(model="acme/big").run(rollouts) + Reference(model="acme/big").run(rollouts):
    print(score.value, score.usage.calls)
"""


def test_it_is_called_and_its_verdicts_are_cached(tmp_path):
    (tmp_path / "acme.py").write_text(PROVIDER)
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fairturn.providers]\nacme = acme:Acme\n")
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["1.0 1", "0.0 1", "1.0 0", "0.0 0"]
