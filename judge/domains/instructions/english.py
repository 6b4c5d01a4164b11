"""Lists of English words, kept here so that nothing is downloaded."""

from ..filler import STOP_WORDS

PRONOUNS = frozenset(
    """he her hers herself him himself his i it its itself me mine my myself our ours ourselves she
    their theirs them themselves they us we you your yours yourself yourselves""".split()
)

_VERBS = frozenset(
    """accept achieve act adapt add adjust adopt agree aim allow am analyse analyze answer apply are
    argue arrange ask assess assume avoid bake be become begin behold believe blend boil break
    breathe bring build buy calculate call carry catch celebrate change check choose clarify
    close collect combine come compare compute connect consider consult continue convert cook
    create cut dance decide define delve describe determine develop did discover discuss dive
    divide do draw dream drink drive eat embark embrace enable encourage engage enjoy ensure enter
    envision establish evaluate examine expect explain explore feel fill find finish fix fly focus
    follow forget gather generate get give go grab grow had has have hear help hold identify ignore
    imagine implement improve include install introduce investigate invest is join jump keep know
    learn leave let listen live look maintain make meet mix move multiply note notice observe obtain
    open organize pay pick picture play pour prepare prioritize protect prove provide pull push put
    reach read realize recall recognize reduce reflect relax rely remember remove replace run save
    say see seek select send set share show simplify sing sit solve speak spend stand start stay
    stir stop suppose take talk teach tell think travel treat try turn understand unleash unlock use
    utilize verify visit visualize wait wake walk was watch were write""".split()
)
_NOT_VERBS = STOP_WORDS | frozenset(
    """across along although among amid around behind beneath beside beyond could despite hello hey
    hi however inside like may maybe might must near often outside perhaps shall since sometimes
    though throughout today tomorrow toward towards unless unlike upon whether within without would
    yes yesterday yet""".split()
)
_OBJECTS = frozenset("a an the your yourself my our their them me us these those".split())


def starts_with_verb(words: list[str]) -> bool:
    """A form of a common verb, or an unknown word that an object follows."""
    if not words:
        return False
    first = words[0].removesuffix("'s").removesuffix("’s").removesuffix("n't")
    stems = {first.removesuffix(ending) for ending in ("s", "es", "d", "ed", "ing")}
    if first.endswith("ing"):
        stems |= {first[:-3] + "e", first[:-4]}
    if first in _VERBS or (first not in _NOT_VERBS and stems & _VERBS):
        return True
    may_be_one = first.isalpha() and first not in _NOT_VERBS and not first.endswith("ly")
    return may_be_one and len(words) > 1 and words[1] in _OBJECTS
