"""What a policy might splice into a rollout: families' markers, broken JSON, odd characters."""

from fairturn.parsers.rollouts.families.family import Regex
from fairturn.parsers.rollouts.families.table import FAMILIES, SEARCH_TAGS, THINK_TAGS, TOOL_TAGS


def _spellings(family):
    pairs = (*family.thinking, *family.calls, *family.results, *family.message_results)
    found = [*family.headers, *family.ends, *family.breaks, *family.ignored, *family.signs]
    found += [spelling for pair in pairs for spelling in pair[:2]]
    literal = (s for s in found if s and not isinstance(s, Regex))
    return [s.replace("{name}", "search").replace("{any}", "0") for s in literal]


_ROWS = [*FAMILIES.values(), *SEARCH_TAGS.values(), THINK_TAGS, TOOL_TAGS]
FAMILY_NAMES = list(FAMILIES)
MARKERS = sorted({spelling for family in _ROWS for spelling in _spellings(family)})
MARKERS += [
    *["<answer>", "</answer>", "<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
    *["<|channel|>commentary<|message|>", " to=functions.search<|channel|>commentary<|message|>"],
    *["<|start|>functions.search to=assistant<|channel|>commentary<|message|>", "analysisA"],
    *["assistantfinal", "assistantcommentary to=functions.search json", "assistant to=self"],
    *["functions.search to=assistantcommentary", "thought\n", "call:search{", "response:search{"],
    *["search<|content_invoke_tool_json|>", "<|START_RESPONSE|>", "<｜tool▁calls▁begin｜>"],
    *["\nuser\n", "\ntool\n", "\nassistant\n", "ipython\n\n", "## Return of functions.search:0\n"],
    *["<function=search>", "</function>", "<parameter=query>", "</parameter>", "<arg_key>"],
    *["</arg_key>", "<arg_value>", "</arg_value>", '<|"|>', "[search(query=", "search(", ")]"],
    *["\nThought: ", "\nAction: Search[", "\nObservation: ", "\nAction: Finish[", "\\boxed{"],
]
BROKEN = [
    *['{"name": "search", "arguments": {"query": "x"}}', '{"name": "search", "parameters": '],
    *['{"name": ["search"], "arguments": 1}', '{"query": "x"}', '{"query": -1e400}', "NaN"],
    *['{"query": "\\ud83d"}', "[" * 200, '{"a":' * 100, "9" * 5000, '"', "'", '"""', "\\", '": "'],
    *["{", "}", "[", "]", "(", ")", ",", ":", "=", "`", "```", "```json\n", "\n```\n", "null"],
]
ODD = [*"\0\x1b\r\n\t \ud800\udfff\u2028\u202e\u200b\ufeff\uffa0\u2800\u0301\U0010ffffİ²٣", "\r\n"]
