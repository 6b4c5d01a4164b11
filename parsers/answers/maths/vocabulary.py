"""The names that mathematics is written with."""


def _table(entries: str) -> dict[str, str]:
    """Each entry is a meaning, then its spellings."""
    return {
        name: meaning for meaning, *names in map(str.split, entries.split(";")) for name in names
    }


SIGNS = _table(
    r"""* cdot times ast cdotp; / div; ± pm; ∓ mp; ≤ le leq leqslant leqq; ≥ ge geq geqslant geqq;
    < lt; > gt; ≠ ne neq; ≈ approx simeq doteq fallingdotseq; = equiv equal;
    + plus; - minus; pmod pmod; ∈ in; ∉ notin; ∪ cup bigcup; ∩ cap bigcap;
    ∖ setminus backslash smallsetminus; ∅ emptyset varnothing; | vert lvert rvert mid;
    ⟨ langle; ⟩ rangle; ⌊ lfloor llcorner; ⌋ rfloor lrcorner;
    ⌈ lceil ulcorner; ⌉ rceil urcorner; [ lbrack; ] rbrack;
    ( lgroup lparen; ) rgroup rparen;
    \{ { lbrace; \} } rbrace; % %; $ $ dollar; € euro; £ pounds; : colon; → to rightarrow;
    ' prime; ° circ; \\ \ cr; choose choose; over over; ∠ angle measuredangle; _ _; & &"""
)
"""LaTeX commands, by the one character that stands for each."""

PLAIN_SIGNS = {"**": "^", "<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "->": "→", "\n": ";"}

FUNCTIONS = _table(
    """sin sin; cos cos; tan tan tg; cot cot ctg; sec sec; csc csc cosec; asin arcsin asin;
    acos arccos acos; atan arctan atan arctg; acot arccot; asec arcsec; acsc arccsc; sinh sinh;
    cosh cosh; tanh tanh; coth coth; asinh arcsinh asinh arsinh; acosh arccosh acosh arcosh;
    atanh arctanh atanh artanh; exp exp; ln ln; log log; lg lg; sqrt sqrt; cbrt cbrt; abs abs Abs;
    floor floor; ceil ceil ceiling; max max Max; min min Min; gcd gcd; lcm lcm; factorial factorial;
    binom binomial comb; re Re; im Im; erf erf; div Rational Fraction; pow pow"""
)

GREEK = _table(
    """alpha alpha α; beta beta β; gamma gamma γ; delta delta δ; epsilon epsilon varepsilon ε;
    zeta zeta ζ; eta eta η; theta theta vartheta θ; kappa kappa κ; lambda lambda λ; mu mu μ;
    nu nu ν; xi xi ξ; pi pi Pi π; rho rho ρ; sigma sigma σ; tau tau τ; phi phi varphi φ; chi chi χ;
    psi psi ψ; omega omega ω; Gamma Gamma Γ; Delta Delta Δ; Theta Theta Θ; Lambda Lambda Λ;
    Sigma Sigma Σ; Phi Phi Φ; Psi Psi Ψ; Omega Omega Ω; l ell;
    iota iota ι; upsilon upsilon υ; Xi Xi Ξ;
    hbar hbar;
    ∞ infty infinity Infinity inf oo ∞"""
)

JOINERS = frozenset({"or", "and"})
SHORT_WORDS = frozenset(
    "or to is no of in if on by it at as we so No We It So If As In By He".split()
)

CHANGES_VALUE = frozenset(
    """not no more less fewer least most than over under above below times squared cubed factorial
    root power twice double half mod modulo if unless maybe perhaps possibly is are was wrong
    incorrect except hundreds thousands millions billions tenths hundredths thousandths pi
    excluding guess bn can cannot be would could might should will seems has does""".split()
)
"""Words after a number that are no mere label for it."""
