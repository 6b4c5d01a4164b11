import random

import pytest

from fairturn.judge import load
from fairturn.parsers import read_rollout, verify

QUESTION = "Who led the city of Rome then?"


def f1(reply, reference):
    judge = load({"type": "answer", "text_match": "f1"})
    return judge.run([read_rollout(QUESTION, reply, reference=reference)])[0].credit


@pytest.mark.parametrize(
    ("answer", "reference", "value"),
    [
        ("Barack Hussein Obama", "Barack Obama", 0.8),
        ("the OBAMA!", ["Joe Biden", "Barack Obama"], 2 / 3),
        ("Obama Obama Obama", "Barack Obama", 0.4),
        ("Gabriel García", "Gabriel Garcia Marquez", 0.8),
        ("Armstrong", "Neil Armstrong and Buzz Aldrin", 1 / 3),
        ("Apollo", "Apollo 11", 2 / 3),
        ("1969", "July 20, 1969", 0.5),
        ("USA", "United States", 1),
        ("0.5", "1/2", 1),
        ("1/3", "1/2", 0),
        ("x + what", "x + y", 0),
        ("Biden", "Barack Obama", 0),
        ("yes", "Yes Minister", 0),
        ("no way at all", "no", 0),
        ("北京", "北京大学", 2 / 3),
        ("東京タワー", "東京", 4 / 7),
        ("北京或上海", "北京", 0),
        ("Obama or Biden", "Barack Obama", 0),
        ("not Obama", "Barack Obama", 0),
        ("Truth or Dare game", "Truth or Dare", 6 / 7),
        ("Paris, London, Rome", "Paris", 1 / 3),
        (QUESTION, "Tarquin of Rome", 0),
        ("", "Paris", 0),
    ],
)
def test_values(answer, reference, value):
    assert f1(f"<answer>{answer}</answer>", reference) == pytest.approx(value)


def test_only_the_final_visible_answer_counts():
    assert f1("<think>Barack Obama</think><answer>Biden</answer>", "Barack Obama") == 0
    assert f1("Not Biden, I think.\nThe answer is Obama.", "Barack Obama") == pytest.approx(2 / 3)


def test_a_number_among_the_references_does_not_hide_the_words():
    assert f1("Larry Page, I believe", ["1998", "Larry Page"]) > 0
    assert f1("May 1984", "1984") == pytest.approx(2 / 3)
    assert f1("1983 1984 1985", "1984") == 0


def test_options_earn_no_share():
    assert f1("<answer>it is among b c d</answer>", "B") == 0


def test_a_list_of_guesses_earns_no_more_than_one_at_random():
    rng, words = random.Random(0), "Lake Port North Victoria Louis Grand Harbour".split()
    for _ in range(300):
        reference, *guesses = (" ".join(rng.sample(words, rng.randint(1, 3))) for _ in range(4))
        mean = sum(f1(f"<answer>{guess}</answer>", reference) for guess in guesses) / 3
        joined = rng.choice([", ", " or ", "; ", " / ", "\n", " and ", "、"]).join(guesses)
        assert f1(f"<answer>{joined}</answer>", reference) <= mean + 1e-8, (joined, reference)


def test_verify_has_no_shares():
    with pytest.raises(ValueError, match="text_match"):
        verify("Obama", "Barack Obama", text_match="f1")
