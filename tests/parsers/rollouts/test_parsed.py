"""A rollout that is sent on as JSON."""

import pickle

from fairturn.parsers import read_rollout
from fairturn.parsers.rollouts.parsed import as_completion


def test_a_pickled_rollout_is_written_like_its_original():
    rollout = read_rollout("2 + 2?", "It is 4.", reference=4)
    assert as_completion(pickle.loads(pickle.dumps(rollout))) == as_completion(rollout)
