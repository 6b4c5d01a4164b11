"""Tells a sign-off from words that may offer another answer, or doubt the one given.

Any word can be a candidate, so no list of warning signs would be safe. A sign-off is therefore
made of known words alone: those below, the names of the tools, and the answer as it was written.
"""

import re

_WORDS = frozenset(
    """
    an the this that these those it its me my we us our you your they them their there here
    is are was were be been being am has have had do does did will would can should
    and as at by for from in into of on to with about above per via up out so also just now
    already all any anything everything else more further additional other then very much really too
    if when whenever once accordingly successfully successful success properly officially fully
    ok okay alright great good nice wonderful lovely pleasant perfect excellent fine well sure
    thank thanks welcome please pleasure glad happy hope enjoy cheers regards best luck care take
    smoothly bye goodbye farewell day time today rest soon see later future
    let know feel free ask need want like help helpful assist assistance reach contact touch
    question questions query anytime get got give given gave provide go went through make made
    task job work ticket case request session conversation chat issue item entry form record
    answer result response reply solution submission report note summary details step steps action
    status system tool call problem matter thing things end part final finally
    done complete completion finish close submit send sent save store log file mark resolve solve
    deliver return post enter register update accept receive confirm confirmation verify check
    search look find found wrap sign hand handle process conclude finalize finalise archive write
    written wrote set ready over stand stands remain hold expected requested shown stated earlier
    previously correct correctly right sorted taken add added share notify
    """.split()
)
_HARMLESS_PHRASES = re.compile(
    r"\b(?:no|without(?: any)?) (?:problems?|worries|errors?|issues?|(?:further|more|other) \w+)"
    r"|\bnothing (?:else|more|further|left)|\b(?:do not|don['’]t) hesitate|\bgood ?night\b"
    r"|\b(?:thanks|thank you|you) again|\bsigning off|\bfollow-up"
    # Elsewhere a single letter may name an option.
    r"|(?<=\w)['’](?:s|ve|ll|m|d|re)\b|\bI(?=['’]| [a-z])|\ba(?= (?!(?:as|is|was|and)\b)[a-z])",
    re.I,
)
_ANSWER = "\0"  # Stands where the answer was repeated.
# These need no unknown word: a question back, a wish to look again, a new answer.
_DOUBTS = re.compile(
    r"\b(?:is|was) (?:that|it|this|my \w+) [^.?!]{0,40}\?|\bif (?:that|it|this|my \w+) (?:is|was)"
    r"|\b(?:other|another) (?:answer|result)"
    r"|(?:\bI|\blet me|\bto|\bwill|['’]ll|\bshould) "
    r"(?:correct|check|verify|update|search|find|look)\b"
    r"|\b(?:answer|result|solution)[*_]{0,2}(?: is| was|['’]s| ?[:=])[\s*_$\"'“]{0,8}+"
    r"(?!\0|(?:(?:now|already|successfully) )?(?:\w+ed|sent|done|in|above|final|complete|ready)\b)"
    r"|\0[^\0\n.]{0,200}\0",
    re.I,
)
_WORD = re.compile(r"[^\W_]+|[-−](?=\0)|[∞∅√+^<>=%/\\|]")
_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_ENDINGS = ("", "s", "d", "ed", "ing", "ly", "ted", "ged", "ped")
_MAY_TURN = frozenset("not no never or nor but maybe perhaps t than".split())
_BOX = re.compile(r"\\(?:boxed|text)\b|\\[()\[\]]|</?answer>")


def is_sign_off(text: str, answer: str, question: str, tools: str) -> bool:
    """A sentence that repeats the `answer` may also use the words of the `question`."""
    text, answer = _BOX.sub(" ", text.replace(_ANSWER, "?")), _bare(answer)
    asked = {word for word in _words(question) - _MAY_TURN if word.isalpha()}
    if answer:
        repeated = re.compile(rf"\{{?(?<![\w.]){re.escape(answer)}(?!\w|[.,]\d)\}}?", re.I)
        text = repeated.sub(_ANSWER, text)
        if repeated.search(question):  # It lists the options, so its words are candidates.
            asked = set()
    if _DOUBTS.search(text):
        return False
    named = _words(tools)
    for sentence in _SENTENCE.split(_HARMLESS_PHRASES.sub(" ", text)):
        words = _words(sentence) - (asked if _ANSWER in sentence else set())
        if not all(_is_known(word, named) for word in words):
            return False
    return True


def _bare(answer: str) -> str:
    answer = _BOX.sub("", answer[:400]).strip(" \n$*.")
    while answer.startswith("{") and answer.endswith("}"):
        answer = answer[1:-1].strip()
    return answer


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _is_known(word: str, named: set[str]) -> bool:
    stems = {word.removesuffix(ending) for ending in _ENDINGS}
    stems |= {f"{word[:-3]}e"} if word.endswith("ing") else set()
    stems |= {f"{word[:-3]}y"} if word.endswith("ied") else set()
    return any(stem in _WORDS or stem in named for stem in stems if stem == word or len(stem) > 2)
