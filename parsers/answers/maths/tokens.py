"""LaTeX, Unicode or plain text to one flat list of tokens. pylatexenc reads the LaTeX."""

import re
from functools import cache
from typing import Any, Literal, NamedTuple

from .. import limits
from ..limits import TooLargeError, UnreadableError
from ..patterns import lazy
from .tree import BINDERS
from .units import is_unit_word, read_unit
from .vocabulary import FUNCTIONS, GREEK, JOINERS, PLAIN_SIGNS, SHORT_WORDS, SIGNS


class Token(NamedTuple):
    kind: Literal["number", "name", "word", "function", "command", "sign", "end"]
    text: str
    spaced: bool = False
    """Whether a space comes before it."""


OPEN, CLOSE, END = Token("sign", "{"), Token("sign", "}"), Token("end", "")
_COMMON = {
    spaced: {digit: Token("number", digit, spaced) for digit in "0123456789"}
    | {sign: Token("sign", PLAIN_SIGNS.get(sign) or sign, spaced) for sign in "{}()[]+-*/^_=,&"}
    for spaced in (False, True)
}
"""Most tokens are one of these, and finding one is quicker than making it."""

_PIECE = lazy(
    r"( *)(?:((?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|([a-zA-Z]+)|\\([a-zA-Z]+|.)"
    r"|(\*\*|[<>=]=|(?<![\w)}])!=|!=(?= ?\d)(?<=[a-z]!=)|->"
    r"|[Å\u0400-\u04ff\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]+|[^ ]))"
)
_TEXT = frozenset("text textbf textit textrm textnormal mbox mathrm operatorname".split())
_STYLE = frozenset(
    "mathbf mathit mathsf mathcal mathscr boldsymbol bm boxed underline vec overrightarrow".split()
)
_ACCENTS = frozenset(["hat", "bar", "overline", "tilde", "dot", "ddot"])
_ARGUMENTS = dict.fromkeys(_TEXT | _STYLE | _ACCENTS | {"mathbb"}, "{")
_ARGUMENTS |= {"frac": "{{", "binom": "{{", "dbinom": "{{", "tbinom": "{{", "sqrt": "[{"}
_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_NEEDS_WALKER = lazy(
    rf"\\(?:frac(?!{_BRACED}\{{)|sqrt(?!\{{)|begin|"
    rf"{'|'.join(_ARGUMENTS.keys() - {'frac', 'sqrt'})})"
)
_PART = lazy(
    rf"([^\\{{}}]+)|([{{}}])|\\(?:{'|'.join(sorted(_TEXT))})\{{([^\\{{}}]*)\}}"
    r"|\\begin\{([pbB]?matrix|cases|aligned)\}(.*?)\\end\{\4\}"
    rf"|\\(frac(?={_BRACED}\{{)|sqrt(?=\{{))|\\([^\W\d_]+)\s*|\\(.?)",
    re.S,
)
_UNBRACED_DIGITS = lazy(r"\\(?<!\\\\)(?:(frac)([0-9])([0-9])|(sqrt)([0-9]))")
_FOR_WALKER = frozenset({*_ARGUMENTS, "begin", "end", "(", ")", "[", "]", ""})
_VOWEL = lazy("[aeiou]")


def tokenise(text: str) -> list[Token]:
    tokens: list[Token] = []
    # The walker takes most of a check's time, and has nothing to do if every argument is braced.
    if "\\" not in text or not _NEEDS_WALKER.search(text):
        _add_characters(text, tokens, prose=False)
        return [*tokens, END]
    _check_depth(text)
    escaped = re.sub(r"(?<!\\)%", r"\\%", text) if "%" in text else text
    escaped = escaped.replace("\\$", "\\dollar ").replace("$", "")
    has_paragraph_or_comment = "\n\n" in text or "\\\\%" in escaped
    if not has_paragraph_or_comment and _add_simple(_UNBRACED_DIGITS.sub(_braced, escaped), tokens):
        return [*tokens, END]
    return _walked(escaped)


def _braced(found: re.Match[str]) -> str:
    name, *digits = filter(None, found.groups())
    return f"\\{name}{{{'}{'.join(digits)}}}"


def _add_simple(text: str, tokens: list[Token]) -> bool:
    """What the walker would give for plain words and matrices. False if there is more to it."""
    depth = 0
    for characters, brace, words, environment, body, braced, name, sign in _PART.findall(text):
        if characters or words:
            _add_characters(characters or words, tokens, prose=bool(words))
        elif brace:
            tokens.append(OPEN if brace == "{" else CLOSE)
            if (depth := depth + (1 if brace == "{" else -1)) < 0:
                return False
        elif environment:
            inner: list[Token] = []
            if not _add_simple(body, inner):
                return False
            _add_environment(environment, inner, tokens)
        elif braced:
            tokens.append(Token("command", braced))
        elif (name or sign) in _FOR_WALKER:
            return False
        else:
            _add_command(name or sign, [], tokens)
    return not depth


def _walked(escaped: str) -> list[Token]:
    from pylatexenc.latexwalker import LatexWalker, LatexWalkerError

    tokens: list[Token] = []
    try:
        walker = LatexWalker(escaped, latex_context=_context(), tolerant_parsing=False)
        _add_nodes(walker.get_latex_nodes()[0], tokens, prose=False)
    except RecursionError:
        raise TooLargeError(f"it is nested more than {limits.DEPTH} deep") from None
    except (LatexWalkerError, IndexError, TypeError, ValueError, AttributeError):
        # Besides its own errors, the walker trips over a command that ends the text.
        raise UnreadableError("its LaTeX is malformed") from None
    return [*tokens, END]


def _check_depth(text: str) -> None:
    depth = 0
    for brace in re.findall(r"[{}]", text) if text.count("{") > limits.DEPTH else ():
        depth += 1 if brace == "{" else -1
        if depth > limits.DEPTH:
            raise TooLargeError(f"it is nested more than {limits.DEPTH} deep")


@cache
def _context() -> Any:
    """Only the commands that we read, which is several times as quick as the default."""
    from pylatexenc import macrospec

    context = macrospec.LatexContextDb()
    context.add_context_category(
        "answers",
        macros=[macrospec.std_macro(name, arguments) for name, arguments in _ARGUMENTS.items()],
        environments=[macrospec.std_environment("array", "{")],
    )
    context.set_unknown_macro_spec(macrospec.MacroSpec(""))
    context.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
    return context


def _add_nodes(nodes: list[Any], tokens: list[Token], prose: bool) -> None:
    for node in nodes:
        kind = type(node).__name__
        if kind == "LatexCharsNode":
            _add_characters(node.chars, tokens, prose)
        elif kind == "LatexMacroNode":
            _add_command(node.macroname, node.nodeargd.argnlist if node.nodeargd else [], tokens)
        elif kind == "LatexGroupNode":
            _add_group(node, tokens, prose)
        elif kind == "LatexEnvironmentNode":
            inner: list[Token] = []
            _add_nodes(node.nodelist, inner, prose)
            _add_environment(node.environmentname.rstrip("*"), inner, tokens)
        else:
            raise UnreadableError("its LaTeX is malformed")


def _add_environment(name: str, inner: list[Token], tokens: list[Token]) -> None:
    tokens.append(Token("command", "begin " + name))
    tokens += [token for token in inner if token.text != ";"] + [Token("sign", "end")]


def _contents(node: Any) -> list[Any]:
    return node.nodelist if type(node).__name__ == "LatexGroupNode" else [node]


def _add_group(node: Any, tokens: list[Token], prose: bool = False) -> None:
    tokens.append(OPEN)
    _add_nodes(_contents(node), tokens, prose)
    tokens.append(CLOSE)


def _add_command(name: str, arguments: list[Any], tokens: list[Token]) -> None:
    if name in _ARGUMENTS and not (arguments and arguments[-1]):
        raise UnreadableError(f"\\{name} lacks its argument")
    if name in _TEXT or name in _STYLE:
        _add_nodes(_contents(arguments[0]), tokens, prose=name in _TEXT)
    elif name in _ACCENTS or name == "mathbb":
        inner: list[Token] = []
        _add_nodes(_contents(arguments[0]), inner, prose=False)
        letters = "".join(token.text for token in inner)
        sets = {"R": "ℝ", "Z": "ℤ", "N": "ℕ"} if name == "mathbb" else {}
        tokens.append(Token("name", sets.get(letters, f"{name} {letters}")))
    elif name in _ARGUMENTS:
        given = [argument for argument in arguments if argument is not None]
        root = "root" if len(given) == 2 else "sqrt"
        tokens.append(Token("command", root if name == "sqrt" else name[-5:]))
        for argument in given:
            _add_group(argument, tokens)
    elif name in SIGNS:
        tokens.append(Token("sign", SIGNS[name], spaced=True))
    elif name in GREEK:
        tokens.append(Token("name", GREEK[name]))
    elif name in FUNCTIONS:
        tokens.append(Token("function", FUNCTIONS[name]))
    elif name in BINDERS:
        tokens.append(Token("command", name))
    elif name in ("lor", "vee", "land", "wedge"):
        tokens.append(Token("word", "or" if name in ("lor", "vee") else "and"))
    elif name.strip():
        raise UnreadableError(f"the command \\{name[:30]} is not known")


def _add_characters(text: str, tokens: list[Token], prose: bool) -> None:
    for space, number, letters, command, sign in _PIECE.findall(text):
        spaced = bool(space)
        if known := _COMMON[spaced].get(sign or number):
            tokens.append(known)
        elif len(letters) == 1:
            tokens.append(Token("word" if prose else "name", letters, spaced))
        elif number:
            tokens.append(Token("number", number, spaced))
        elif command in ("frac", "sqrt"):
            tokens.append(Token("command", command))
        elif command:
            _add_command(command, [], tokens)
        elif sign in GREEK:
            tokens.append(Token("name", GREEK[sign], spaced))
        elif sign > "z" and sign.isalpha() and read_unit(sign):
            tokens.append(Token("word", sign, spaced))
        elif sign:
            tokens.append(Token("sign", PLAIN_SIGNS.get(sign) or sign, spaced))
        elif letters in FUNCTIONS and not (
            letters in ("min", "max", "sec") and _ends_unit(text, tokens)
        ):
            tokens.append(Token("function", FUNCTIONS[letters], spaced))
        elif letters in GREEK:
            tokens.append(Token("name", GREEK[letters], spaced))
        elif prose or _is_word(letters, spaced or not tokens):
            word = letters.lower() if letters.lower() in JOINERS else letters
            tokens.append(Token("word", word, spaced))
        else:
            tokens += [Token("name", c, spaced and not at) for at, c in enumerate(letters)]


def _ends_unit(text: str, tokens: list[Token]) -> bool:
    """ "5 min" is a time, but "2 sec x" is not."""
    return not re.search(r"(?:min|max|sec) ?[(^a-z]", text) or bool(
        tokens and tokens[-1].text == "/"
    )


def _is_word(letters: str, spaced: bool) -> bool:
    """`apples` is a word, but `xy`, `abc` and `nRT` are products."""
    if len(letters) < 3:
        return len(letters) == 2 and (
            letters in ("cm", "km") or (spaced and letters in SHORT_WORDS)
        )
    if is_unit_word(letters) or letters.lower() in ("and", "any", "all", "for", "not", "dne"):
        return True
    lower = letters[0].lower() + letters[1:]
    in_order = list(lower) == sorted(set(lower) & set("abcdkmnpqrstxyz"))
    short_product = len(lower) == 3 and not spaced
    return lower.islower() and bool(_VOWEL.search(lower)) and not in_order and not short_product
