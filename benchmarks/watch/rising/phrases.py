"""Which texts hold which runs of tokens. Phrases are hashed, so that NumPy can count them."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

SPACE, LETTER, SINGLE = range(3)
# Thai and Lao, Tibetan and Myanmar, Khmer, kana and Han: each character is a token.
_UNSPACED = ((0x0E00, 0x109F), (0x1780, 0x17FF), (0x2E80, 0x9FFF), (0xF900, 0xFAFF),
             (0xFF66, 0xFF9F))  # fmt: skip
_CHUNK = 500_000
_TOKENS_PER_PASS = 500_000
_TEXT_BITS = np.uint64(20)
_TEXT_MASK = np.uint64((1 << 20) - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True)
class Phrase:
    length: int  # In tokens.
    hash: int


@dataclass(frozen=True)
class Block:
    """Pairs of a phrase's hash and a text that holds it, sorted and without repeats."""

    length: int
    hashes: np.ndarray
    texts: np.ndarray


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self._chunks: list[tuple[int, np.ndarray, np.ndarray]] = []
        first = size = 0
        for last, text in enumerate(texts, 1):
            size += len(text) + 1
            if size >= _CHUNK or last == len(texts):
                tokens, starts, _ = _tokenize("\n".join(texts[first:last]))
                ends = np.cumsum([len(each) + 1 for each in texts[first:last]])
                counts = np.diff(np.searchsorted(starts, ends), prepend=0)
                self._chunks.append((first, tokens, counts))
                first, size = last, 0
        self.lengths = np.concatenate([counts for _, _, counts in self._chunks])

    def blocks(self, longest: int) -> Iterator[Block]:
        """Every phrase of up to `longest` tokens, a share at a time to bound memory."""
        passes = 1 << int(self.lengths.sum() // _TOKENS_PER_PASS).bit_length()
        for length in range(1, longest + 1):
            for share in range(passes):
                keys = np.concatenate(
                    [_keys(*chunk, length, share, passes) for chunk in self._chunks]
                )
                keys.sort()
                yield Block(length, keys >> _TEXT_BITS, (keys & _TEXT_MASK).astype(np.int32))

    def spans(self, phrase: Phrase, text: int) -> list[tuple[int, int]]:
        """Where the phrase stands in a text, in characters."""
        tokens, starts, ends = _tokenize(self.texts[text])
        at = np.arange(len(tokens) - phrase.length + 1)
        at = at[_hashes(tokens, at, phrase.length) == phrase.hash]
        return list(zip(starts[at].tolist(), ends[at + phrase.length - 1].tolist(), strict=True))


def kind(character: str) -> int:
    return int(_kinds()[min(ord(character), 0xFFFF)])


def firsts(*columns: np.ndarray) -> np.ndarray:
    """Where each run of equal rows starts."""
    new = np.zeros(len(columns[0]), bool)
    new[:1] = True
    for column in columns:
        new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(new)


@cache
def _kinds() -> np.ndarray:
    kinds = np.full(0x10000, SINGLE, np.uint8)
    for code in range(0x10000):
        if chr(code).isspace():
            kinds[code] = SPACE
        elif unicodedata.category(chr(code))[0] in "LMN" or chr(code) == "_":
            kinds[code] = LETTER
    for low, high in _UNSPACED:
        kinds[low : high + 1][kinds[low : high + 1] == LETTER] = SINGLE
    return kinds


def _tokenize(text: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hash, start and end of each word, mark and character of an unspaced script."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = _kinds()[np.minimum(codes, 0xFFFF)]
    apart = (kinds[1:] != LETTER) | (kinds[:-1] != LETTER)
    starts = np.flatnonzero(apart & (kinds[1:] != SPACE))
    ends = np.flatnonzero(apart & (kinds[:-1] != SPACE))
    sizes = ends - starts
    offsets = np.cumsum(sizes) - sizes
    places = np.arange(sizes.sum()) - np.repeat(offsets, sizes)
    letters = codes[kinds != SPACE] + (places.astype(np.uint64) << np.uint64(21))
    return np.add.reduceat(_mix(_mix(letters)), offsets).astype(np.uint32), starts, ends


def _mix(values: np.ndarray) -> np.ndarray:
    values = values * _ODD
    return values ^ (values >> np.uint64(29))


def _hashes(tokens: np.ndarray, at: np.ndarray, length: int) -> np.ndarray:
    hashes = np.zeros(len(at), np.uint64)
    for offset in range(length):
        hashes = _mix(hashes + tokens[at + offset])
    return hashes >> _TEXT_BITS


def _keys(
    first: int, tokens: np.ndarray, counts: np.ndarray, length: int, share: int, passes: int
) -> np.ndarray:
    at = np.flatnonzero(tokens & np.uint32(passes - 1) == share)
    ends = np.cumsum(counts)
    texts = np.repeat(np.arange(len(counts)), np.diff(np.searchsorted(at, ends), prepend=0))
    inside = at + length <= ends[texts]
    keys = _hashes(tokens, at[inside], length) << _TEXT_BITS
    keys |= (texts[inside] + first).astype(np.uint64)
    keys.sort()
    return keys[firsts(keys)]
