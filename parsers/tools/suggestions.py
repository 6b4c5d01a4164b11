"""A search result without what the engine says of the query, such as "Did you mean ...?"."""

import re
from collections.abc import Mapping
from typing import Any

_ASKING = (
    r"(?:did|do) you (?:\w+ )?mean\b|(?:were|are) you looking for\b|meinten sie|meintest du"
    r"|vouliez-vous dire|quisiste decir|voc[eê] quis dizer|forse cercavi|bedoelde je"
    r"|вы имели в виду|もしかして|[你您]是不是要找"
)
_ANYWHERE = (
    r"(?:perhaps|maybe|assuming) you meant?|you (?:may|might) (?:mean|have meant)"
    r"|(?:showing|displaying|including|returning|see|search|no|0)(?: \w+){0,2} results for"
    r"|results instead for|(?:search(?:ed|ing)?|showing) instead for|you searched(?: for)?"
    r"|these are results for|corrected your \w+ to|auto-?corrected to"
    r"|(?:query|spelling|search) (?:was )?(?:corrected|changed|rewritten) to"
    r"|try searching(?: for)?|people also (?:search(?:ed)? for|ask)"
)
_AT_A_START = (
    r"(?:results|searching|searched|no (?:match|hit|document|page|record|entr|article)\w*"
    r"|(?:no \w+|nothing)(?: was| were)? found) (?:for|matching)|corrected to|try(?= [\"'])"
    r"|no (?:result|document)s (?:about|on)|your (?:search|query)(?= [-\"'])"
)
_LABELS = (
    r"(?:(?:search|spelling|query)[ _])?(?:suggest(?:ions?|ed)?|corrections?)|query|try"
    r"|(?:suggested|corrected|related|similar|alternative)[ _](?:quer|search|spelling|term)\w*"
    r"|did_?you_?mean|spell_?check|see also"
)
_CUE = re.compile(
    rf"(?<!\w)(?=[\w<])(?:(?P<asks>{_ASKING})|(?:{_ANYWHERE})\b"
    rf"""|(?<!\w )(?:(?:{_AT_A_START})\b|(?:{_LABELS})(?=["']? ?[:=]))"""
    r"|<(?:suggestion|spelling|correction|did_?you_?mean|query)>)",
    re.IGNORECASE,
)
_FULL_STOP = r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b\d)\.(?=\s|$)"
_END_OF_QUESTION = re.compile(rf"[?？\n]|{_FULL_STOP}")
_END = re.compile(rf"[?？。\n]|{_FULL_STOP}|:\s|\s[-–—|]\s|</(?![bi]>|em>|strong>)")
_BEFORE_THE_TEXT = re.compile(r"""["']?[ ]?[-:=：]?[ \t\r]*""")
_WHICH = re.compile(r"(?:one|any) of (?:these|the following)[?:] *")
_ENCLOSED = re.compile(r"""\[[^\[\]]*+\]|(?:(?:"[^"\n]*+"|'[^'\n]*+'(?!\w))(?:,? or |, ?)?+)++""")
_NEXT_LINES = re.compile(
    r"\s*+[^\n]{0,80}+(?:\n|$)(?:[ \t]*+(?:[-*•]|\d+[.)]) [^\n]{0,60}+(?<!\.)(?:\n|$))*+"
)
_SENTENCE = re.compile(r"\S+(?: \S+){4,}\.\s*$")

_KEY = re.compile(
    r"suggest|did_?you_?mean|spell|correct(?:ed|ion)|auto_?co|typeahead|related_?(?:search|quer)"
    r"|(?:showing|results)_?for|(?:altered|rewritten|alternat\w+|similar)_?(?:quer|term|search)"
    r"|search_?(?:param|information|metadata)|query_?context|^alternatives$"
)
_QUERY_KEY = re.compile(r"q|(?:\w+_)?quer(?:y|ies)(?:_\w+)?")


def without_suggestions(text: str) -> str:
    """
    >>> without_suggestions("Did you mean Lima? It lies on the Rímac.").strip()
    '? It lies on the Rímac.'
    """
    cues = list(_CUE.finditer(text))
    kept, at = [], 0
    for cue, limit in zip(cues, [*(one.start() for one in cues[1:]), len(text)], strict=False):
        kept.append(text[at : cue.start()])
        at = max(at, _end_of(cue, limit))
    return "\n".join([*kept, text[at:]])


def is_suggestion(key: Any, value: Any) -> bool:
    """Whether a field of a JSON result is about the query."""
    name = re.sub("[- ]", "_", key[:100].lower()) if isinstance(key, str) else ""
    if _KEY.search(name):
        return True
    # MediaWiki puts its hits under `query`.
    items = value if isinstance(value, list) else [value]
    return bool(_QUERY_KEY.fullmatch(name)) and all(isinstance(item, str) for item in items)


def is_of_suggestions(record: Mapping[Any, Any]) -> bool:
    kind = record.get("type") or record.get("kind")
    return isinstance(kind, str) and bool(_KEY.search(kind[:100].lower()))


def _end_of(cue: re.Match[str], limit: int) -> int:
    """Where the suggestion after a cue ends. The next cue starts at `limit`."""
    text = cue.string
    start = found.end() if (found := _BEFORE_THE_TEXT.match(text, cue.end())) else cue.end()
    if choice := _WHICH.match(text, start):
        start = choice.end()
    if listed := _ENCLOSED.match(text, start, limit):
        return listed.end()
    if text.startswith("\n", start):  # The suggestions follow, one to a line.
        listed = _NEXT_LINES.match(text, start)
        return listed.end() if listed and not _SENTENCE.search(listed[0][:90]) else start
    end = (_END_OF_QUESTION if cue["asks"] else _END).search(text, start, limit)
    return end.start() if end else limit
