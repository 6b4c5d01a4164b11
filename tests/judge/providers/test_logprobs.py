"""Label probabilities, from the tokens of a reply."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairturn.judge.providers.http.logprobs import label_probabilities


def token(text, chance=1.0, rivals=None):
    top = [{"token": t, "logprob": math.log(p)} for t, p in (rivals or {text: chance}).items()]
    return {"token": text, "logprob": math.log(chance), "top_logprobs": top}


def shares(labels, *tokens):
    tokens = [token(t) if isinstance(t, str) else t for t in tokens]
    return label_probabilities(tokens, {"properties": {"v": {"enum": labels}}}).get("v")


def test_variants_are_summed_and_other_tokens_ignored():
    written = token("yes", 0.1, {" Yes": 0.2, "No": 0.1, "maybe": 0.6})
    assert shares(["yes", "no"], '```json\n{"v": "', written) == pytest.approx(
        {"yes": 0.75, "no": 0.25}
    )


def test_a_quote_may_share_the_labels_token():
    written = token(' "A', 0.6, {' "B': 0.2, ' "': 0.1, "B": 0.1})
    assert shares(["A", "B"], '{"v":', written, '"}') == pytest.approx({"A": 0.75, "B": 0.25})


def test_labels_that_start_alike():
    steps = token("1", 0.8, {"2": 0.2}), token('"}', 0.75, {"0": 0.25})
    assert shares(["1", "2", "10"], '{"v":"', *steps) == pytest.approx(
        {"1": 0.6, "2": 0.2, "10": 0.2}
    )


def test_thinking_and_quotations_are_passed_over():
    tokens = '<think>"v": "no"</think>{"v": "', token("yes", 0.9, {"no": 0.1})
    quotation = r'", "reason": "it says \"v\": \"no\""}'
    assert shares(["yes", "no"], *tokens, quotation)["yes"] == pytest.approx(0.9)
    assert shares(["yes", "no"], '{"v": "', "perhaps", '"}') is None


@given(st.data(), st.lists(st.text("abAB1", min_size=1, max_size=4), min_size=1, unique=True))
def test_any_tokenisation_gives_a_distribution(data, labels):
    label = data.draw(st.sampled_from(labels))
    text, tokens, chance = f'{{"v": "{label}"}}', [], st.floats(1e-9, 1)
    while text:
        size = data.draw(st.integers(1, 4))
        rivals = data.draw(st.dictionaries(st.text('abAB1" ', max_size=3), chance, max_size=4))
        tokens.append(token(text[:size], data.draw(chance), rivals))
        text = text[size:]
    found = shares(labels, *tokens)
    assert sum(found.values()) == pytest.approx(1)
    assert found[label] > 0
