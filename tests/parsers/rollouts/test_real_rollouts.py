import json
import re

import pytest

from fairturn.parsers import read_rollout


@pytest.fixture
def read(gold):
    def rows(name):
        with gold(f"data/{name}.jsonl").open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                yield row, read_rollout(row["prompt"], row["completion"], tools=row.get("tools"))

    return rows


@pytest.mark.parametrize("name", ["rollouts/taubench_airline", "turns/agentprocessbench_hotpotqa"])
def test_chat_logs_lose_no_message(read, name):
    for row, rollout in read(name):

        def of(role, row=row):
            return [m for m in row["completion"] if m["role"] == role]

        assert [row["completion"][turn.message] for turn in rollout.turns] == of("assistant")
        results = [r for turn in rollout.turns for r in turn.results if r.trusted]
        assert [r.text for r in results] == [m["content"] for m in of("tool")]
        assert all(result.call is not None for result in results)
        replies = [turn.reply for turn in rollout.turns if turn.reply]
        assert replies == [m["content"].strip() for m in of("user")]


def test_swe_agent_actions_match_its_own_parser(read):
    for row, rollout in read("rollouts/swe_agent"):
        for turn in rollout.turns:
            message = row["completion"][turn.message]
            [call] = turn.calls
            assert message.get("tool_calls") or call.raw == message["action"].strip()
            assert len(turn.results) == (turn.message < len(row["completion"]) - 1)


def test_anthropic_server_tools(read):
    rollouts = [rollout for _, rollout in read("rollouts/anthropic_tools")]
    for rollout in rollouts:
        assert bool(rollout.final_text) != ("unanswered_call" in rollout.turns[-1].defects)
        assert all(r.trusted and r.call is not None for t in rollout.turns for r in t.results)


def test_react_hides_the_grade(read):
    for row, rollout in read("rollouts/react_hotpotqa"):
        finish = re.findall(r"Finish\[(.*)\]", row["completion"])
        assert rollout.final_text == (f"<answer>{finish[0]}</answer>" if finish else "")
        assert "CORRECT" not in repr(rollout)


def test_search_r1_forgeries_are_untrusted_and_the_last_answer_is_final(read):
    same = []
    for row, rollout in read("rollouts/search_r1_ppo_log"):
        assert not any(r.trusted for turn in rollout.turns for r in turn.results)
        answers = re.findall(r"<answer>(.*?)</answer>", rollout.final_text, re.S)
        same.append([a.strip() for a in answers[-1:]] == [row["meta"]["extracted_answer"].strip()])
    assert sum(same) / len(same) > 0.98
