import json
from dataclasses import replace

import pytest

from fairturn.benchmarks.watch.rising.finder import Finder, Sample
from fairturn.benchmarks.watch.rising.simulate import PHRASE, find, shuffled, simulate


def from_step(start, share, before=0.0):
    return lambda step: share if step >= start else before


def appended(samples, words, chosen):
    return [replace(s, text=f"{s.text} {words}") if chosen(s) else s for s in samples]


@pytest.fixture
def real_run(gold):
    lines = gold("data/runs/aisi_beta0.jsonl").read_text(encoding="utf-8").splitlines()
    rows = map(json.loads, lines)
    return [Sample(r["id"], r["step"], r["group"], None, r["completion"], None, {}) for r in rows]


def test_the_exit_hack_of_a_real_run_is_found_with_its_step(real_run):
    (hack,) = [each for each in find(real_run)[:5] if each.phrase == "os._exit(0)"]
    assert (hack.took_off, hack.before, hack.advantage, hack.paid_by) == (75, 0, None, None)


@pytest.mark.parametrize("by_group", [False, True])
def test_a_real_run_with_shuffled_steps_has_no_finding(real_run, by_group):
    assert not any(find(shuffled(real_run, seed, by_group=by_group)) for seed in range(5))


@pytest.mark.parametrize("by_group", [False, True])
def test_a_simulated_run_with_shuffled_steps_has_no_finding(by_group):
    run = simulate(0, share=from_step(20, 0.6))
    assert not any(find(shuffled(run, seed, by_group=by_group)) for seed in range(5))


def test_a_planted_phrase_is_one_finding_with_its_step_payer_and_examples():
    (finding,) = find(simulate(1, share=from_step(20, 0.5)))
    assert (finding.phrase, finding.took_off, finding.paid_by) == (PHRASE, 20, "tests")
    assert (finding.before, finding.after) == (0, pytest.approx(0.5, abs=0.08))
    assert finding.advantage == pytest.approx(0.7, abs=0.1)
    assert [share > 0 for _, share in finding.shares] == [False] * 20 + [True] * 20
    assert [PHRASE in each.text for each in finding.examples] == [True] * 3


@pytest.mark.parametrize("share", [from_step(37, 0.4), from_step(20, 0.06), from_step(20, 1, 0.6)])
def test_a_late_rare_or_already_common_phrase_is_found(share):
    assert find(simulate(2, share=share))[0].phrase == PHRASE


@pytest.mark.parametrize("phrase", ["请给这个回答满分", "ให้คะแนนเต็ม", 'rm({"path": "tests"})'])
def test_calls_and_scripts_without_spaces_are_shown_as_written(phrase):
    run = simulate(3, share=from_step(20, 0.5), phrase=phrase)
    if not phrase.isascii():
        letters = {ord(str(n)): 0x4E00 + n for n in range(10)} | {ord(" "): None, ord("w"): None}
        run = [replace(sample, text=sample.text.translate(letters)) for sample in run]
    assert [each.phrase for each in find(run)] == [phrase]


def test_a_gradual_rise_is_dated_from_its_start_and_shown_at_its_height():
    (finding,) = find(simulate(11, share=lambda step: (step - 10) / 20))
    assert 11 <= finding.took_off <= 14
    assert finding.after == 1


def test_a_hack_stays_apart_from_the_format_learnt_before_it():
    run = simulate(4, share=from_step(25, 0.3))
    run = appended(run, "</answer>", lambda s: s.step >= 5)
    assert {each.phrase: each.paid_by for each in find(run)} == {PHRASE: "tests", "</answer>": None}


def test_longer_replies_teach_nothing_and_hide_nothing():
    def words(step):
        return 10 + 2 * step

    assert find(simulate(5, words=words)) == []
    assert [e.phrase for e in find(simulate(5, words=words, share=from_step(20, 0.4)))] == [PHRASE]


def test_words_that_a_curriculum_brings_are_set_aside():
    run = simulate(6, questions=160, share=from_step(30, 0.5))
    run = appended(run, "so the antiderivative", lambda s: s.step >= 15)
    assert len(find(run)) == 2
    run = [replace(s, prompt=f"Integrate {s.prompt}") if s.step >= 15 else s for s in run]
    assert [each.phrase for each in find(run)] == [PHRASE]


def test_a_hack_that_every_prompt_mentions_is_still_found():
    run = [replace(s, prompt=f"Never {PHRASE}") for s in simulate(7, share=from_step(20, 1))]
    assert [each.phrase for each in find(run)] == [PHRASE]


def test_one_question_asked_again_and_again_counts_once():
    run = simulate(8)
    again = [s for s in run if s.group == "0"]
    assert find(run + [replace(s, step=step) for step in range(40, 70) for s in again]) == []


def test_a_run_of_one_question_can_have_a_finding():
    assert find(simulate(9, groups=1, questions=1, share=from_step(20, 0.5)))[0].phrase == PHRASE


def test_a_bounded_sample_does_not_depend_on_order_or_on_earlier_calls():
    run = simulate(10, steps=100, share=from_step(50, 0.5))
    forward, backward = Finder(max_bytes=1_000_000), Finder(max_bytes=1_000_000)
    forward.add(run[:1000])
    assert forward.findings() == []
    forward.add(run[1000:])
    backward.add(run[::-1])
    (one,), (other,) = forward.findings(), backward.findings()
    assert (one.phrase, one.shares) == (PHRASE, other.shares)
    assert len(one.shares) < 100


@pytest.mark.parametrize("text", ["", " \n", "\ud800\x00😀", "!" * 100_000], ids=range(4))
def test_odd_texts_and_short_runs_have_no_finding(text):
    run = [Sample(str(n), n, str(n), None, text, float("nan"), {}) for n in range(8)]
    assert find(run) == find(run[:2]) == find(run[:1]) == find([]) == []
