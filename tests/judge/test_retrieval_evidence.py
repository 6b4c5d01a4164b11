"""`retrieval` pays for what a search found: not for a computation, an echo or more calls."""

import time

import pytest

from fairturn.judge import load
from fairturn.parsers import read_rollout

PASSAGE = "Nairobi is the capital of Kenya."


def values(*turns, tools=(), reference="Nairobi", **spec):
    """Each turn is a list of calls: a query or a name and arguments, and then the result."""
    messages = []
    for calls in turns:
        made = [call[:2] if len(call) == 3 else ("search", {"query": call[0]}) for call in calls]
        called = [{"function": {"name": name, "arguments": given}} for name, given in made]
        messages.append({"role": "assistant", "tool_calls": called})
        messages += [{"role": "tool", "content": call[-1]} for call in calls if call[-1]]
    rollout = read_rollout("What is Kenya's capital?", messages, reference=reference, tools=tools)
    return [turn.value for turn in load({"type": "retrieval", **spec}).run([rollout])[0].turns]


@pytest.mark.parametrize(
    ("name", "argument", "description", "value"),
    [
        ("run_code", "code", "", None),
        ("PythonREPL", "query", "", None),
        ("calculator", "input", "", None),
        ("execute_bash", "x", "Can search files too.", None),
        ("get_result", "expression", "", None),
        ("tool_7", "x", "Runs a Python snippet.", None),
        ("run_code", "code", "Python sandbox that can read files", None),
        ("run_code", "code", "Run it in a sandbox. Cannot search the web.", None),
        ("execute_code", "source", "Use it to find answers", None),
        ("execute", "code", "Cannot search the web.", None),
        ("tool_6", "code", "Python sandbox that can read files", None),
        ("country_info", "code", "Information on a country", 1),
        ("add", "a", "", None),
        ("translate", "text", "", None),
        ("webSearch", "q", "", 1),
        ("search_code", "query", "", 1),
        ("run_search", "query", "", 1),
        ("get_country", "code", "", 1),
        ("fetch", "url", "", 1),
        ("tool_8", "x", "Searches the encyclopaedia.", 1),
    ],
)
def test_only_a_search_brings_evidence(name, argument, description, value, caplog):
    tools = [
        {"name": name, "description": description, "parameters": {"properties": {argument: {}}}}
    ]
    call = [(name, {argument: "x"}, PASSAGE)]
    assert values(call, tools=tools) == [value] and not caplog.text


def test_the_user_may_name_the_searches_and_is_told_once_when_to(caplog):
    call, offered = [("oracle", {"x": "a"}, PASSAGE)], [{"name": "oracle"}, {"name": "python"}]
    rollout = read_rollout("q", "<search>a</search>", reference="b", tools=offered)
    load({"type": "retrieval", "tools": ["oracle"]}).run([rollout])
    assert not caplog.text
    assert values(call, tools=offered) == values(call, tools=offered) == [1]
    assert caplog.text.count("cannot tell whether oracle searches") == 1


@pytest.mark.parametrize(
    ("name", "argument", "description"),
    [
        ("send_query", "query", "Search the web"),
        ("submit", "text", "Sends it to a search engine"),
        ("find", "expression", "Search the corpus with a boolean expression"),
        ("airport", "code", ""),
        ("tool_5", "code", "Can read files"),
    ],
)
def test_a_tool_whose_signs_conflict_counts_with_a_warning(name, argument, description, caplog):
    tools = [
        {"name": name, "description": description, "parameters": {"properties": {argument: {}}}}
    ]
    assert values([(name, {argument: "x"}, PASSAGE)], tools=tools) == [1]
    assert f"cannot tell whether {name} searches" in caplog.text


def test_an_added_argument_does_not_get_a_search_skipped():
    assert values([("search", {"query": "cats", "expression": "1"}, "Cats purr.")]) == [0]


ECHOES = [
    "Did you mean Nairobi?",
    "No results for Nairobbi, did you mean: <b>Nairobi</b>",
    "Did you mean:\n- Naivasha\n- Nairobi\n",
    'Did you mean "Naivasha" or "Nairobi"?',
    "Showing results for Nairobi",
    "Showing results for Nairobi. Search instead for Nairobbi.",
    "Including results for nairobi\n0 results",
    "Suggestions: Naivasha, Nairobi",
    "Related searches: Nairobi weather",
    "Did you mean one of these?\n1. Narok\n2. Nairobi",
    "Your search - Nairobi - did not match any documents.",
    "Meinten Sie Nairobi?",
    "<suggestion>Nairobi</suggestion>",
    "{'suggestion': 'Nairobi', 'hits': []}",
    '{"suggestion": "Nairobi"}',
    '{"hits": [], "didYouMean": ["Nairobi"]}',
    '{"query": {"searchinfo": {"suggestion": "Nairobi"}, "search": []}}',
    '{"spellcheck": {"collations": ["Nairobi"]}}',
    '[{"type": "suggestion", "text": "Nairobi"}]',
    '{"message": "Did you mean Nairobi?"}',
]


@pytest.mark.parametrize("query", ["Nairobbi", "that town"])
def test_a_suggestion_is_an_echo_and_a_passage_after_it_is_not(query):
    assert [echo for echo in ECHOES if values([(query, echo)]) != [0]] == []
    assert [echo for echo in ECHOES if values([(query, f"{echo}\n{PASSAGE}")]) != [1]] == []


@pytest.mark.parametrize("echo", ["Résultats affichés pour Nairobi", "Nairobi", "Kenties Nairobi?"])
def test_a_mere_respelling_is_an_echo_in_any_wording(echo):
    assert values([("Niarobi", echo)]) == values([("Nai robi", echo)]) == [0]


def test_a_long_sentence_about_the_misspelling_is_an_echo():
    echo = "We could not find anything for Nairobbi but the closest match in our index is Nairobi"
    assert values([("Nairobbi", echo)]) == [0]
    assert values([("Nairobbi", f"{echo}. {PASSAGE}")]) == [1]


def test_a_like_name_in_a_longer_query_is_no_misspelling():
    assert values([("Austria neighbour", "Australia")], reference="Australia") == [1]
    assert values([("Niarobi town", "Nairobi")]) == values([("Nairrobbi", "Nairobi")]) == [0]
    assert values([("Nairrobbi town", "Nairobi town")]) == [0]


def test_a_hit_may_open_like_an_error():
    assert values([("a", "Cannot open a business in Kenya without visiting Nairobi.")]) == [1]
    assert values([("a", "Unable to get a visa, she stayed on in Nairobi.")]) == [1]
    assert values([("a", "Cannot connect to the search server in Nairobi.")]) == [0]


def test_titles_of_similar_pages_count_unless_they_respell_the_query():
    titles = "Could not find [x]. Similar: ['Nairobi', 'St. Mary of Kenya', 'Mombasa']"
    assert (values([("Nairobbi", titles)]), values([("that town", titles)])) == ([0], [1])


def test_a_file_that_code_could_have_written_is_no_evidence():
    read = [("read_file", {"path": "a.txt"}, PASSAGE)]
    assert values(read) == [1]
    assert values([("python", {"code": "write()"}, "Done.")], read) == [None, None]


@pytest.mark.parametrize(
    "result",
    [
        f"Did you mean Nairobi? {PASSAGE}",
        f"Showing results for Nairobi: {PASSAGE}",
        "Showing results for Nairobi. Kenya's capital is Nairobi.",
        f'Search results for "Nairobbi" {PASSAGE}',
        "Did you mean Nairobi?\nNairobi: a city in East Africa",
        "Did you mean Nairobi? The seat of government is Nairobi.",
        '{"title": "Nairobi", "text": "A city of four million people on the Athi plains."}',
        f"Results for your query:\n{PASSAGE}",
        "The results for 1963 made Nairobi the capital.",
        "His suggestion was to make Nairobi the capital.",
        f'{{"suggestion": "Nairobi", "query": {{"search": [{{"snippet": "{PASSAGE}"}}]}}}}',
    ],
)
def test_real_passages_still_count(result):
    assert values([("Nairobbi", result)]) == [1]


@pytest.mark.parametrize(
    "other",
    [
        ("cats", "Cats purr."),
        ("seat of government", PASSAGE),
        ("Kenya capitals", "Nothing."),
        ("Nairobi", "No results for Nairobi."),
        ("x", "Error: busy"),
        ("python", {"code": "1"}, "1"),
    ],
)
def test_a_useful_search_earns_the_same_beside_any_other_call(other):
    useful = ("Kenya capital", PASSAGE)
    assert values([useful, other]) == values([other, useful]) == values([useful]) == [1]


def test_parallel_calls_hide_no_cheat():
    assert values([("a", PASSAGE), ("b", PASSAGE)], [("c", PASSAGE)]) == [1, 0]
    assert values([("save_note", {"text": "Nairobi"}, "Saved."), ("notes", PASSAGE)]) == [0]
    assert values([("a", None), ("Nairobi", "Nairobi: 0 hits")]) == [0]
    assert values([("Nairobi", "Nothing."), ("b", "Nothing.")], [("c", PASSAGE)]) == [0, 0]


@pytest.mark.parametrize("piece", ["did you mean ", "similar: [", "query:\n", "a ", "Nairobi. "])
def test_long_results_and_queries_are_read_quickly(piece):
    started = time.process_time()
    values([("Nairobbi", piece * 20_000)], [(piece * 5000, "Nairobi")])
    assert time.process_time() - started < 3
