"""Hashes of the sentences and triples that a model was trained on."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np

from corpora.normalise import fingerprint, name_key
from corpora.records import Instance


def _hash(*parts: str) -> int:
    return int.from_bytes(
        blake2b("\t".join(map(fingerprint, parts)).encode(), digest_size=8).digest()
    )


def _sentence(row: Instance) -> int:
    return _hash(row.text)


def _triple(row: Instance) -> int:
    return _hash(name_key(row, row.subj), str(row.relation), name_key(row, row.obj))


def with_rows(seen: np.ndarray, rows: Iterable[Instance]) -> np.ndarray:
    hashes = (hashed(row) for row in rows for hashed in (_sentence, _triple))
    return np.union1d(seen, np.fromiter(hashes, np.uint64))


def sentences_in(seen: np.ndarray, rows: Sequence[Instance]) -> np.ndarray:
    return np.isin(np.fromiter(map(_sentence, rows), np.uint64), seen)


def triples_in(seen: np.ndarray, rows: Sequence[Instance]) -> np.ndarray:
    return np.isin(np.fromiter(map(_triple, rows), np.uint64), seen)
