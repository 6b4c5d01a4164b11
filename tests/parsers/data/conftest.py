import pytest

from fairturn.parsers import read_rollouts


@pytest.fixture
def save(tmp_path):
    def write(content, name="rows.jsonl"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Each row of a file as (question, final text, reference). A bad row raises."""

    def rows(content, name="rows.jsonl", **options):
        rollouts = read_rollouts(save(content, name), **options)
        return [(r.question, r.final_text, r.reference) for r in rollouts]

    return rows


@pytest.fixture
def salvage(save):
    """The final texts of a file's good rows, and the messages about its bad ones."""

    def rows(content, name="rows.jsonl"):
        errors = []
        rollouts = read_rollouts(save(content, name), on_bad_row=errors.append)
        return [rollout.final_text for rollout in rollouts], [str(error) for error in errors]

    return rows
