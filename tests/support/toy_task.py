"""A task that a tiny model learns in seconds: is the last word "good"?"""

import json
import random
from pathlib import Path

WORDS = "good bad filler thing one two three reference all some no words match response".split()
QUICK = {"epochs": 3, "learning_rate": 0.01, "batch_size": 16}


def text(good, draw=random):
    return " ".join([*draw.choices(WORDS[2:7], k=draw.randint(0, 5)), "good" if good else "bad"])


def save(path, row_of):
    draw = random.Random(0)
    rows = ({"prompt": f"thing {n}"} | row_of(draw.random() < 0.5, draw) for n in range(400))
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def labelled(good, draw):
    return {"completion": text(good, draw), "label": good}
