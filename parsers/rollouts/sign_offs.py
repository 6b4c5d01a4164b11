"""Tells a sign-off from words that may offer another answer, or doubt the one given.

Any word can be a candidate, so no list of warning signs would be safe. A sign-off is therefore
made of known words alone: those below, the answer's own and the names of the tools.
"""

import re

_WORDS = frozenset(
    """
    a an the this that these those it its i me my we us our you your they them their there here
    is are was were be been being am has have had do does did will would can should s ve ll m d re
    and as at by for from in into of on to with about above per via up out off so also just now
    already all any anything everything else more further other again then very much really too
    if when whenever once accordingly successfully successful success properly officially fully
    ok okay alright great good nice wonderful lovely pleasant perfect excellent fine well sure
    thank thanks welcome please pleasure glad happy hope enjoy cheers regards best luck care take
    bye goodbye farewell day time today rest soon see later future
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
    r"\bno (?:problem|worries|(?:further|more|other) \w+)|\bnothing (?:else|more|further|left)"
    r"|\b(?:do not|don['’]t) hesitate|\bgood ?night\b",
    re.I,
)
# These need no unknown word: a question back, an option's letter, a wish to look again.
_DOUBTS = re.compile(
    r"\b[AIDMS]\b(?![ '’]+[a-z])|\b(?i:is|was) (?i:that|it|this|my \w+) [^.?!]{0,40}\?"
    r"|(?i:\bif (?:that|it|this|my \w+) (?:is|was)|\b(?:other|another|correct) (?:answer|result))"
)
_WORD = re.compile(r"[^\W_]+(?:[.,/][0-9]+)*|(?<!\w)[-−](?=\d)|[∞∅√]")
_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_ENDINGS = ("", "s", "d", "ed", "ing", "ly", "ted", "ged", "ped")
_MAY_TURN = frozenset("not no never or nor but maybe perhaps t than".split())


def is_sign_off(text: str, answer: str, context: str, tools: str) -> bool:
    """A sentence that repeats the `answer` may also use the words of its `context`."""
    if _DOUBTS.search(text.replace(answer, " ") if answer.strip() else text):
        return False
    own, named = _words(answer) - {"boxed", "text"}, _words(tools)
    around = {word for word in _words(context) - _MAY_TURN if not word[0].isdigit()}
    for sentence in _SENTENCE.split(_HARMLESS_PHRASES.sub(" ", text)):
        words = _words(sentence) - {"boxed", "text"}
        if own and own <= words:
            words -= own | around
        if not all(_is_known(word, named) for word in words):
            return False
    return True


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _is_known(word: str, named: set[str]) -> bool:
    stems = {word.removesuffix(ending) for ending in _ENDINGS}
    stems |= {f"{word[:-3]}e"} if word.endswith("ing") else set()
    stems |= {f"{word[:-3]}y"} if word.endswith("ied") else set()
    return any(stem in _WORDS or stem in named for stem in stems if stem == word or len(stem) > 2)
