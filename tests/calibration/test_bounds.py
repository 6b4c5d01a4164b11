"""The bounds, over many draws from simulated pools of questions whose true error is known."""

import json

import numpy as np
import pytest
from scipy.special import expit, ndtr
from scipy.stats import binom

from fairturn.calibration import calibrate
from fairturn.calibration.calibrated import Calibrated
from fairturn.calibration.curves import Curve
from fairturn.calibration.fitting.betting import is_shown
from fairturn.calibration.fitting.curves import fit_curve
from fairturn.calibration.fitting.fit import bounded
from fairturn.calibration.fitting.thresholds import Bounds, NotShownError
from fairturn.calibration.fitting.transfer import tilted, transfer
from fairturn.judge import Score, load
from fairturn.parsers import read_rollout

POOL, ROWS = 4000, 5
SHAPE = (POOL, ROWS)


def usual(random):
    """Like a trained model on short answers: 94% right, and a question's errors go together."""
    z = np.where(random.random(SHAPE) < 0.76, 4.2, -2.8) + random.normal(0, 2, SHAPE)
    luck = ndtr((random.normal(size=(POOL, 1)) + random.normal(size=SHAPE)) / np.sqrt(2))
    return expit(z), luck < expit(z), np.ones(SHAPE, bool)


def together(random):
    scores, good, present = usual(random)
    return scores[:, [0] * ROWS], good[:, [0] * ROWS], present


def unequal(random):
    """Most questions have one row. The large ones hold the errors, whatever their scores."""
    scores, good, present = together(random)
    is_large = random.random(POOL) < 0.2
    present[~is_large, 1:] = False
    return scores, np.where(is_large[:, None], good, scores > 0.5), present


def just_over(random):
    """At each score, 5.25% of the questions are wholly wrong. So no threshold meets 5%."""
    scores = np.tile(np.repeat(np.linspace(0.02, 0.98, 10), POOL // 10)[:, None], ROWS)
    is_wrong = (np.arange(POOL) % (POOL // 10) < 21)[:, None]
    return scores, (scores > 0.5) != is_wrong, np.ones(SHAPE, bool)


def surest_are_wrong(random):
    scores, good, present = usual(random)
    return scores, good & ~((scores > 0.998) & (random.random((POOL, 1)) < 0.08)), present


def compressed(random):
    scores, good, present = usual(random)
    return 0.6 + 0.1 * scores**3, good, present


def draws(world, bounds, count, questions=300):
    """The true coverage, error and false credit of what is fitted on each draw."""
    random = np.random.default_rng(0)
    scores, good, present = world(random)
    scores = scores.round(3)
    levels, level = np.unique(scores[present], return_inverse=True)
    for _ in range(count):
        picked = random.integers(POOL, size=questions)
        rows = present[picked]
        sample = scores[picked][rows], good[picked][rows].astype(float)
        try:
            curve, (low, high) = bounded(
                fit_curve("platt", *sample), *sample, np.nonzero(rows)[0], bounds, "platt"
            )
        except NotShownError:
            yield 0, 0, 0
            continue
        probability = np.array([curve(score) for score in levels.tolist()])[level]
        credited, truth = probability >= high, good[present]
        decided = credited | (probability <= low)
        yield decided.mean(), (credited != truth)[decided].mean(), credited[~truth].mean()


@pytest.mark.parametrize(
    ("world", "error", "false_credit", "least_decided"),
    [
        (usual, 0.05, None, 0.9),
        (together, 0.05, None, 0.6),
        (unequal, 0.03, None, 0.2),
        (just_over, 0.05, None, 0),
        (surest_are_wrong, 0.05, None, 0.5),
        (compressed, 0.05, None, 0.85),
        (together, None, 0.1, 0.8),
        (usual, 0.05, 0.08, 0.7),
    ],
)
def test_the_bounds_hold_at_their_confidence(world, error, false_credit, least_decided):
    # At a low confidence, a few draws are enough to see a method that fails too often.
    count, bounds = 50, Bounds(error, false_credit, 0.7)
    decided, errors, credits = np.array(list(draws(world, bounds, count))).T
    broken = (errors > (error or 1)) | (credits > (false_credit or 1))
    assert broken.mean() <= 1 - bounds.confidence
    assert decided.mean() >= least_decided


def test_most_of_the_allowed_error_is_used():
    decided, errors, _ = np.array(list(draws(usual, Bounds(0.05, None, 0.95), 30, 480))).T
    assert decided.mean() > 0.9 and np.quantile(decided, 0.1) > 0.86
    assert 0.033 < errors.mean() < 0.05


@pytest.mark.parametrize("wrong", [0.01, 0.05, 0.3])
@pytest.mark.parametrize("guess", [0, 3])
def test_a_mean_of_0_passes_the_bet_nearly_as_often_as_allowed_and_no_more(wrong, guess):
    trials, random = 4000, np.random.default_rng(0)
    excesses = np.where(random.random((400, trials)) < wrong, 1, -wrong / (1 - wrong))
    passed = is_shown(excesses, np.full(trials, guess * wrong), 0.1).sum()
    assert 0.05 * trials < passed <= binom.ppf(0.999, trials, 0.1)


def verdicts(curve, thresholds, scores):
    low, high = thresholds
    judge = Calibrated(judge="answer", curve=curve, low=low, high=high, probabilities=False)
    stored = load(json.loads(judge.model_dump_json(exclude_defaults=True)))
    return [stored.adjusted(Score(value=score)).value for score in scores]


def test_the_stored_curve_decides_the_scores_that_were_tested():
    random, moved = np.random.default_rng(0), 0

    def any_curve():
        if random.random() < 0.5:
            return Curve(method="platt", slope=random.uniform(0, 2), intercept=random.normal())
        steps = np.sort(random.random(4)).repeat(2).tolist()
        points = zip(np.sort(random.random(8)).tolist(), steps, strict=True)
        return Curve(method="isotonic", points=list(points))

    for _ in range(150):
        tested, better = tilted(any_curve()), any_curve()
        high = float(random.choice([0.5, random.uniform(0.5, 1)], p=[0.2, 0.8]))
        curve, thresholds = transfer(tested, (1 - high, high), better, [])
        scores = [0.0, 1.0, *random.random(40).tolist(), *(x for x, _ in better.points)]
        assert verdicts(curve, thresholds, scores) == verdicts(tested, (1 - high, high), scores)
        moved += curve is not tested
    assert moved > 120


@pytest.mark.parametrize("method", [None, "platt", "isotonic"])
@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ({0: 0.75, 1: 0.995}, [None, 1]),
        ({0: 0.005, 1: 0.7}, [0, None]),
        ({0: 0.97, 1: 0.999}, [1, 1]),
        ({0.6: 0.005, 0.7: 0.5, 0.8: 0.995}, [0, None, 1]),
    ],
)
def test_a_judge_with_few_scores_is_trusted_where_it_is_right(chances, expected, method, tmp_path):
    random = np.random.default_rng(0)
    said = random.choice(list(chances), 900).tolist()
    rows = [
        {"prompt": f"q{i}", "completion": str(x), "label": bool(random.random() < chances[x])}
        for i, x in enumerate(said)
    ]
    (gold := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = calibrate(gold, lambda r: float(r.final_text), max_error=0.06, method=method)
    found = result.judge.run([read_rollout("q", str(x)) for x in chances])
    assert [score.value for score in found] == expected


def test_turn_labels_take_a_bound_too(tmp_path):
    random, rows = np.random.default_rng(0), []
    for i in range(400):
        said = expit(random.normal(0, 4, 3))
        turns = [{"role": "assistant", "content": f"{x:.6f}"} for x in said]
        go_on = {"role": "user", "content": "Go on."}
        completion = [turns[0], go_on, turns[1], go_on, turns[2]]
        labels = (random.random(3) < said).tolist()
        rows.append({"prompt": f"q{i}", "completion": completion, "turn_labels": labels})
    (gold := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def by_turn(rollout):
        return Score(value=1, turns=[Score(value=float(turn.text)) for turn in rollout.turns])

    result = calibrate(gold, {"type": "function", "call": by_turn, "turns": True}, max_error=0.08)
    fitted = result.as_json()["test"]["fitted"]
    assert result.judge.target == "turns"
    assert fitted["error"]["low"] < 0.08 and 0.6 < fitted["decided"]["value"] < 1
