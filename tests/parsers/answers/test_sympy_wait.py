"""Rows that need sympy wait for neither its start nor one another."""

import subprocess
import sys

from fairturn.judge import Answer
from fairturn.parsers import read_rollout

SERIES = r"\boxed{\sum_{n=1}^\infty 1/n^2}"


def test_a_worker_starts_before_a_row_needs_it_but_not_for_a_few_rows():
    script = """
import psutil
from fairturn.parsers import verify

for count in (3, 30):
    for _ in range(count):
        verify("The answer is 7.", "7")
    print(len(psutil.Process().children()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "1"]


def test_the_rest_of_a_batch_is_checked_while_sympy_works():
    finished = []

    class Watched(Answer):
        def _score(self, rollout):
            score = super()._score(rollout)
            finished.append(rollout.id)
            return score

    # sympy cannot settle the first before its deadline.
    slow = r"\boxed{\int_0^{\infty} \frac{\sin(x^3) \ln(1 + x^5)}{(1 + x^7 + \cos x)^9} dx}"
    texts = [slow, SERIES, "7", r"\boxed{\pi^2/6}"]
    rollouts = [
        read_rollout("?", t, reference=r"\frac{\pi^2}{6}", id=n) for n, t in enumerate(texts)
    ]
    assert [score.credit for score in Watched().run(rollouts)] == [0, 1, 0, 1]
    assert finished.index("3") < finished.index("0")
