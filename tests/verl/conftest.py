"""verl has an environment of its own: `make test-verl` runs these tests there."""

import os
from importlib.util import find_spec

collect_ignore_glob = [] if find_spec("verl") else ["test_*.py"]

os.environ["VERL_USE_EXTERNAL_MODULES"] = "fairturn.training.verl_turns"
