"""Hashes of runs of words, computed for a whole text at once.

Spaces and full stops are ignored, so that "J.R.R. Tolkien" and "J . R . R . Tolkien" are one name.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

MOST_WORDS = 12
_PLANE = 0x10000
_SKIPPED, _LETTER, _MARK = range(3)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_BASE = 0x100000001B3


class Words(NamedTuple):
    """Runs of letters and digits, and single marks. A line end is a mark that no name holds."""

    starts: np.ndarray
    ends: np.ndarray
    hashes: np.ndarray


@cache
def _character_tables() -> tuple[np.ndarray, np.ndarray]:
    characters = [chr(code) for code in range(_PLANE)]
    is_letter = [unicodedata.category(c)[0] in "LNM" for c in characters]
    kinds = np.where(is_letter, _LETTER, _MARK).astype(np.uint8)
    kinds[[ord(c) for c in characters if c == "." or (c.isspace() and c != "\n")]] = _SKIPPED
    folded = np.arange(_PLANE, dtype=np.uint64)
    folded[[ord(c) for c in "’‘–‐‑"]] = [ord(c) for c in "''---"]
    folded[kinds == _SKIPPED] = 0
    return kinds, folded


def words(text: str) -> Words:
    kind_of, folded = _character_tables()
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = np.pad(kind_of.take(codes, mode="clip"), 1)
    letter, mark = kinds == _LETTER, kinds[1:-1] == _MARK
    starts = np.flatnonzero(mark | (letter[1:-1] & ~letter[:-2]))
    ends = np.flatnonzero(mark | (letter[1:-1] & ~letter[2:])) + 1
    # Each character is multiplied by a power for its place in the text. A word's sum is then
    # divided by the power at its start, so that it is the same wherever the word stands.
    powers = np.cumprod(np.broadcast_to(np.uint64(_BASE), len(codes)))
    terms = folded.take(codes, mode="clip")
    beyond = np.flatnonzero(codes >= _PLANE)
    terms[beyond] = codes[beyond]
    terms *= powers
    inverse = np.uint64(pow(_BASE, -len(codes), 2**64))
    return Words(starts, ends, np.add.reduceat(terms, starts) * powers[~starts] * inverse)


def extend(hashes: np.ndarray, next_words: np.ndarray) -> np.ndarray:
    """The hashes of runs that are one word longer. The empty run's hash is 0."""
    mixed = (hashes * _ODD + next_words) * _ODD
    return np.asarray(mixed ^ (mixed >> np.uint64(29)))


def name_hashes(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's hash, and the hashes of all runs of words that begin a name."""
    found = words("\n".join(names))
    lengths = np.fromiter(map(len, names), np.int64, len(names))
    ends = (lengths + 1).cumsum() - 1
    first, stop = np.searchsorted(found.starts, [ends - lengths, ends])
    hashes, beginnings = np.zeros(len(names), np.uint64), [np.empty(0, np.uint64)]
    growing, depth = np.flatnonzero(first < stop), 0
    while len(growing):
        hashes[growing] = extend(hashes[growing], found.hashes[first[growing] + depth])
        beginnings.append(hashes[growing])
        depth += 1
        growing = growing[first[growing] + depth < stop[growing]]
    return hashes, np.concatenate(beginnings[: MOST_WORDS + 1])
