"""A trained model's figures in words, for the terminal and the card."""

from typing import Any

from ...benchmarks.scoring.table import as_text


def against_baseline(test: dict[str, Any] | None) -> dict[str, Any] | None:
    """The model's lead over the best of `bench`'s baselines, such as the majority."""
    if not test or not test["differences"]:
        return None
    [found] = test["differences"]
    lead = found["accuracy"]
    return {"name": found["second"], "lead": lead, "beaten": found["clear"] and lead["value"] > 0}


def weakness(metrics: dict[str, Any]) -> str | None:
    """Why the model should not be a reward, if its test shows no more than a plain rule can do."""
    if not (baseline := metrics["baseline"]) or baseline["beaten"]:
        return None
    value, low, high = (100 * baseline["lead"][key] for key in ("value", "low", "high"))
    verdict = "NO BETTER" if value <= 0 else "NOT CLEARLY BETTER"
    return (
        f"THE MODEL IS {verdict} THAN A PLAIN RULE: {value:+.1f} points [{low:+.1f}, {high:+.1f}] "
        f'against "{baseline["name"]}" on {metrics["test"]["gold"]["questions"]:,} test questions. '
        "Do not use it as a reward yet. Give it more labels, more epochs or another --base."
    )


def disagreement(test: dict[str, Any] | None) -> dict[str, float] | None:
    if not test or not (same := test["judges"][0]["accuracy"]):
        return None
    return {"value": 1 - same["value"], "low": 1 - same["high"], "high": 1 - same["low"]}


def figures_text(metrics: dict[str, Any]) -> str:
    blocks = [as_text(metrics["test"])] if metrics["test"] else []
    if differs := metrics.get("disagreement"):
        blocks[0] = blocks[0].replace(" Accuracy", "Agreement")
        text = "Disagreement with the teacher: {value:.1%} [{low:.1%}, {high:.1%}]."
        blocks.append(text.format_map(differs))
    if metrics["test"] and not metrics.get("random_sample", True):
        blocks.append("These rows are no random sample, so the figures do not hold for the run.")
    if bound := metrics.get("bound"):
        blocks.append(_bound_text(bound, "disagreement" if metrics["by_teacher"] else "error"))
    if found := metrics.get("savings"):
        from ..logs.savings import savings_text

        blocks.append(savings_text(found))
    return "\n\n".join(blocks)


def _bound_text(bound: dict[str, Any], word: str) -> str:
    if not bound["shown"]:
        return "The bound was not shown, so the model does not abstain."
    text = "The model abstains where it must to keep its bound. Any figures above are without that."
    if bound.get(word):
        decided, wrong = bound["decided"]["value"], bound[word]["value"]
        text += f" With it, it decides {decided:.1%} of the test rows, with {wrong:.1%} {word}."
    return text
