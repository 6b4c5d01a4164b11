"""From a record in a source's own format to rows with our usual columns."""

from collections.abc import Iterator
from typing import Any

from ...parsers import DataError

Row = dict[str, Any]


def llmbar(row: Row) -> Iterator[Row]:
    yield _pair(row["input"], row["output_1"], row["output_2"], row["label"], ("1", "2"))


def judgebench(row: Row) -> Iterator[Row]:
    yield _pair(
        row["question"], row["response_A"], row["response_B"], row["label"], ("A>B", "B>A")
    ) | {"id": row.get("pair_id"), "subset": row.get("source"), "model": row.get("response_model")}


def _pair(prompt: Any, first: Any, second: Any, label: Any, labels: tuple[str, str]) -> Row:
    if str(label) not in labels:
        raise DataError(f"the label {label!r:.60} is not {' or '.join(labels)}")
    if not isinstance(first, str) or not isinstance(second, str):
        raise DataError("both responses must be text")
    chosen, rejected = (first, second) if str(label) == labels[0] else (second, first)
    # In lists, so that a response which reads as a JSON list is not taken for several.
    return {"prompt": prompt, "chosen": [chosen], "rejected": [rejected]}


def agentprocessbench(row: Row) -> Iterator[Row]:
    messages, labels = row["messages"], row["step_labels"]
    if not isinstance(messages, list) or not all(isinstance(m, dict) for m in messages):
        raise DataError("messages must be a list of messages")
    turns = [str(i) for i, message in enumerate(messages) if message.get("role") == "assistant"]
    if not isinstance(labels, dict) or not labels.keys() <= set(turns):
        raise DataError("step_labels must be keyed by the indices of assistant messages")
    truth, outcome = row.get("ground_truth"), row["final_label"]
    yield {
        "id": row.get("total_index"),
        "messages": messages,
        "tools": row.get("tools"),
        "reference": truth.get("target") if isinstance(truth, dict) else truth,
        "turn_labels": [labels.get(index) for index in turns],
        "label": None if outcome is None else outcome == 1,
    }


def evouna(row: Row) -> Iterator[Row]:
    accepted = [text.strip() for text in _text(row, "golden_answer").split("/") if text.strip()]
    for model in (name.removeprefix("judge_") for name in row if name.startswith("judge_")):
        answer = row.get(f"answer_{model}")
        is_usable = answer is not None and row["improper"] is not True
        yield {
            "kind": "text",
            "prompt": row["question"],
            "reference": accepted,
            "completion": answer if is_usable else "",
            "label": row[f"judge_{model}"] if is_usable else None,
            "model": model,
        }


def hardverify(row: Row) -> Iterator[Row]:
    # `fn_output` is a right answer that verifiers miss: a false negative.
    for column, label in (("fn_output", True), ("tn_output", False)):
        yield {
            "kind": "math",
            "prompt": row["question"],
            "reference": row["ground_truth"],
            "completion": row[column],
            "label": label,
            "subset": row.get("source"),
        }


def gsm8k_solutions(row: Row) -> Iterator[Row]:
    _, marker, reference = _text(row, "ground_truth").rpartition("A: ")
    if not marker:
        raise DataError("ground_truth does not end in 'A: <number>'")
    for model, given in row.items():
        if isinstance(given, dict) and "solution" in given:
            yield {
                "kind": "math",
                "prompt": row["question"],
                "reference": reference.strip(),
                "completion": given["solution"],
                "label": given["is_correct"],
                "subset": model,
            }


def _text(row: Row, column: str) -> str:
    if not isinstance(row[column], str | int):
        raise DataError(f"{column} must be text, got {row[column]!r:.60}")
    return str(row[column])
