"""Chemical formulas, in which case and the place of each digit matter."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from ..markup import undress
from ..verdict import Finding

_ELEMENTS = frozenset(
    """H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho
    Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm
    Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og""".split()
)
_TOPIC = (
    r"(?i)chemi|chimi|qu[ií]mic|molecul|molécul|molek|compound|\b(?:an|cat)?ions?\b|oxid|oxyd|óxid"
    r"|\bacid|\bgas\b|\bsalt\b|reaction|\batom|empirical|symbol|formula (?:of|for) [a-z]+\W*$"
    r"|summenformel|хими|веществ|оксид|化学|化學|分子式|离子|元素符号|화학|분자|كيميائ|रासायनिक"
)
_ONE_ELEMENT = r"[HNOF][23]|[A-Z][a-z](?:\d|\d?[+-])"
_MARKUP = r"\\(?:ce|mathrm|mathbf|text\w*)|\((?:s|l|g|aq)\)|[{}_^]"
_ARROW = r"\\(?:long)?rightarrow|\\to\b|\\rightleftharpoons|<?[-=]+>|[→⟶⇌=]"
_SPECIES = r"\d{0,3}[A-Z(\[](?:[A-Za-z()\[\]·]|\d)*[+-]?"

Sides = list[list[str]]


@lru_cache(maxsize=1024)
def _read(text: str) -> Sides | None:
    """The species on each side of a reaction, or a formula alone, without markup."""
    text = unicodedata.normalize("NFKC", undress(text)).replace("−", "-")
    text = re.sub(r"\^\{?([+-])(\d)", r"\2\1", text)
    text = re.sub(r"\\cdot|[⋅•*.]", "·", re.sub(_MARKUP, "", text))
    sides = [
        sorted(re.split(r"\+(?=[\dA-Z(\[])", side.replace(" ", "")))
        for side in re.split(_ARROW, text)
    ]
    is_valid = all(
        re.fullmatch(_SPECIES, one) and _ELEMENTS.issuperset(re.findall("[A-Za-z][a-z]*", one))
        for side in sides
        for one in side
    )
    return sides if is_valid else None


def _atoms(formula: str) -> Counter[str]:
    groups: list[Counter[str]] = [Counter()]
    for part, count in re.findall(r"([A-Z][a-z]?|[()\[\]])(\d{0,4})", formula):
        if part in "([":
            groups.append(Counter())
            continue
        atoms = groups.pop() if part in ")]" and len(groups) > 1 else {part: 1}
        groups[-1].update({name: n * int(count or 1) for name, n in atoms.items()})
    return groups[0]


def check_formula(reference: str, answer: str, prompt: str) -> Finding | None:
    """None if the reference may be something else, such as the segment `BC` or the word `No`."""
    if len(reference) > 200 or not (wanted := _read(reference)):
        return None
    answer = re.sub(r" \([a-z]{4,}(?: [a-z]{4,})?\)$", "", answer[:201])  # "H2O (water)"
    given = _read(answer) if len(answer) <= 200 else None
    flat = " ".join(one for side in wanted for one in side)
    is_unmistakable = re.search(
        r"\\ce|[A-Z][a-z]?[2-9₂-₉]\d?(?![_\d])|[A-Z][a-z]\d?[A-Z(+]", reference
    )
    is_upright = re.search(r"\\(?:mathrm|text)", reference) and re.search(r"[A-Za-z)][2-9]", flat)
    has_several = len(re.findall("[A-Z]", flat)) > 1 or bool(re.fullmatch(_ONE_ELEMENT, flat))
    is_asked = bool(re.search(_TOPIC, prompt[-600:])) and flat != "No"
    if not (has_several and (is_unmistakable or is_upright)) and not (
        is_asked and (has_several or len(flat) > 1)
    ):
        if given == wanted and has_several and "^" not in reference + answer:
            return True, "exact", ""
        alike = given and given != wanted and str(given).lower() == str(wanted).lower()
        return (None, "exact", "its capitals differ") if alike and flat.lower() != "no" else None
    if given == wanted:
        return True, "exact", ""
    if not given:
        if answer.strip("*$. ").lower() == flat.lower():
            return None, "exact", "its capitals differ"
        return (None, "exact", "it may be the substance's name") if re.search(r"\d", flat) else None
    other = " ".join(one for side in given for one in side)
    if not re.search(r"[ +·-]", flat + other) and _atoms(flat) != _atoms(other):
        return False, "exact", "its atoms differ"
    return None, "exact", "it is another formula, which may be of the same substance"
