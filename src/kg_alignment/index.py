"""The graph as workers see it: arrays mapped from disk, so that all of them share one copy."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kg_alignment import hashing
from kg_alignment.rules import Rules

LABEL, ALIAS_NAME, DEMONYM = range(3)
_CACHED = 1 << 16


class Meaning(NamedTuple):
    entity: int
    type: str
    origin: int  # LABEL, ALIAS_NAME or DEMONYM
    fame: int  # how many statements point to the entity


class Facts(NamedTuple):
    entities: dict[int, list[str]]  # the paths that lead to each
    literals: list[tuple[str, int]]  # a path and its value
    paths: frozenset[str]
    literal_kinds: frozenset[str]


class Index:
    def __init__(self, folder: Path, rules: Rules) -> None:
        self.rules = rules
        self._arrays = {p.stem: np.asarray(np.load(p, mmap_mode="r")) for p in folder.glob("*.npy")}
        self.meanings = lru_cache(_CACHED)(self._meanings)
        self.neighbours = lru_cache(_CACHED)(self._neighbours)
        self.facts = lru_cache(_CACHED)(self._facts)

    def __len__(self) -> int:
        return len(self._arrays["fame"])

    def type(self, entity: int) -> str:
        return self.rules.types[int(self._arrays["type_number"][entity])]

    def gender(self, entity: int) -> int:
        """1 for male, 2 for female, else 0."""
        return int(self._arrays["gender"][entity])

    def fame(self, entity: int) -> int:
        return int(self._arrays["fame"][entity])

    def has_page(self, entity: int) -> bool:
        return bool(self._arrays["has_page"][entity])

    def pages(self, titles: Sequence[str]) -> list[int | None]:
        """The entity that each Wikipedia page is about."""
        entities = self._arrays["title_entities"]
        rows = self._rows("title_hashes", hashing.name_hashes(titles)[0])
        return [None if row < 0 else int(entities[row]) for row in rows.tolist()]

    def names(self, names: Sequence[str]) -> list[int]:
        """For `meanings`: each name's number, or -1."""
        return list(self._rows("name_hashes", hashing.name_hashes(names)[0]).tolist())

    def find_names(self, text: str) -> np.ndarray:
        """Rows of start, end and name number: the longest name at each word that begins one."""
        words, begins_name = hashing.words(text), self._arrays["begins_name"]
        count, mask = len(words.starts), np.uint64(len(begins_name) - 1)
        names, lasts = np.full(count, -1), np.zeros(count, np.int64)
        firsts, hashes = np.arange(count), np.zeros(count, np.uint64)
        following = np.pad(words.hashes, (0, hashing.MOST_WORDS))
        for length in range(hashing.MOST_WORDS):
            hashes = hashing.extend(hashes, following[firsts + length])
            alive = begins_name[hashes & mask] & (firsts + length < count)
            firsts, hashes = firsts[alive], hashes[alive]
            rows = self._rows("name_hashes", hashes)
            found = firsts[rows >= 0]
            names[found], lasts[found] = rows[rows >= 0], found + length
        found = np.flatnonzero(names >= 0)
        # Drop a name that lies inside an earlier one.
        found = found[np.diff(np.maximum.accumulate(lasts[found]), prepend=-1) > 0]
        return np.column_stack([words.starts[found], words.ends[lasts[found]], names[found]])

    def _rows(self, table: str, hashes: np.ndarray) -> np.ndarray:
        known = self._arrays[table]
        if not len(known):
            return np.full(len(hashes), -1)
        rows = np.searchsorted(known, hashes)
        return np.where(known.take(rows, mode="clip") == hashes, rows, -1)

    def _meanings(self, name: int) -> tuple[Meaning, ...]:
        """What a name may stand for, from the best known down."""
        arrays, demonym_type = self._arrays, self.rules.type_of_kind.get("demonym")
        rows = slice(name, name + int(arrays["name_counts"][name]))
        found: dict[int, Meaning] = {}
        for entity, origin in zip(
            arrays["name_entities"][rows].tolist(),
            arrays["name_origins"][rows].tolist(),
            strict=True,
        ):
            own_type = demonym_type if origin == DEMONYM else self.type(entity)
            if own_type and (entity not in found or origin == DEMONYM):
                found[entity] = Meaning(entity, own_type, origin, self.fame(entity))
        return tuple(found.values())

    def _neighbours(self, entity: int) -> frozenset[int]:
        """The entities that this one's statements and paths point to."""
        start, stop = self._arrays["neighbour_bounds"][entity : entity + 2]
        return frozenset(self._arrays["neighbours"][start:stop].tolist())

    def related(self, one: int, other: int) -> bool:
        return other in self.neighbours(one) or one in self.neighbours(other)

    def _facts(self, entity: int) -> Facts:
        rows = slice(*self._arrays["fact_bounds"][entity : entity + 2])
        numbers, targets = self._arrays["fact_paths"][rows], self._arrays["fact_targets"][rows]
        entities: dict[int, list[str]] = {}
        literals, paths = [], set()
        for number, target in zip(numbers.tolist(), targets.tolist(), strict=True):
            path = self.rules.paths[max(number, ~number)]
            paths.add(path)
            if number < 0:
                literals.append((path, target))
            else:
                entities.setdefault(target, []).append(path)
        kinds = frozenset(str(self.rules.literal_kinds[path]) for path, _ in literals)
        return Facts(entities, literals, frozenset(paths), kinds)
