"""From rows to token ids."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from corpora.errors import DsreError
from corpora.normalise import normalise
from corpora.records import Instance
from corpora.schema import Schema
from sure_model.options import Style
from sure_model.verbalize import around_entities, as_format, source_text

PAD = -1
_MOST_CHARACTERS_A_TOKEN = 16


class Source(NamedTuple):
    row: Instance  # normalised, and cut if it was too long
    tokens: list[int]
    was_cut: bool


class RowEncoder:
    """Tokenizes inputs and filled templates. Users' text never yields a control token."""

    def __init__(
        self,
        tokenizer: Any,
        config: Any,
        schema: Schema,
        style: Style,
        templates: str | None,
        max_length: int,
    ) -> None:
        self._schema, self._style = schema, style
        self._formats = [as_format(template) for template in schema.templates(templates)]
        self._positions = getattr(config, "max_position_embeddings", 1024)
        self._max_length = min(max_length, self._positions)
        framed = tokenizer("a")["input_ids"]
        bare = tokenizer("a", add_special_tokens=False)["input_ids"]
        self._before = framed[: framed.index(bare[0])]
        self._after = framed[len(self._before) + len(bare) :]
        self._decoder_start = config.decoder_start_token_id
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        # A unigram vocabulary holds `</s>` as an ordinary piece, so it can still come out.
        self._control, self._unknown = frozenset(tokenizer.all_special_ids), tokenizer.unk_token_id

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        framed = []
        for encoding in self._backend.encode_batch_fast(texts, add_special_tokens=False):
            ids = encoding.ids
            if not self._control.isdisjoint(ids):
                ids = [self._unknown if token in self._control else token for token in ids]
            framed.append(self._before + ids + self._after)
        return framed

    def _inputs(self, rows: list[Instance]) -> list[list[int]]:
        return self._tokenize([source_text(row, self._style, self._schema) for row in rows])

    def sources(self, rows: Sequence[Instance]) -> list[Source]:
        reach = self._max_length * _MOST_CHARACTERS_A_TOKEN
        near = [normalise(around_entities(r, reach) if len(r.text) > reach else r) for r in rows]
        return [
            Source(row, tokens, False) if len(tokens) <= self._max_length else self._cut(row, reach)
            for row, tokens in zip(near, self._inputs(near), strict=True)
        ]

    def _cut(self, row: Instance, reach: int) -> Source:
        """Keep as much context as fits. Long names stay whole, even past the usual length."""

        def length(radius: int) -> int:
            return len(self._inputs([around_entities(row, radius)])[0])

        radius = bisect_right(range(1, min(reach, len(row.text))), self._max_length, key=length)
        row = around_entities(row, radius)
        tokens = self._inputs([row])[0]
        self._check_length(len(tokens), row)
        return Source(row, tokens, True)

    def _check_length(self, length: int, row: Instance) -> None:
        if length > self._positions:
            raise DsreError(
                row.place or f"row {row.id}",
                f"the two names alone need {length} tokens, and the model takes {self._positions}.",
                "Check the spans: each should hold one name.",
            )

    def summaries(self, rows: Sequence[Instance], candidates: np.ndarray) -> list[str]:
        """The filled template of each true cell of `candidates` (rows by labels), row by row."""
        names = [(row.subject, row.object) for row in rows]
        cells = np.argwhere(candidates).tolist()
        return [self._formats[label].format(*names[row]) for row, label in cells]

    def paths(self, rows: Sequence[Instance], candidates: np.ndarray) -> np.ndarray:
        """The summaries as decoder tokens, from the start token to the end token, then PAD."""
        # Whole summaries are tokenized, since a name can merge with the text beside it.
        tokens, filled = padded(self._tokenize(self.summaries(rows, candidates)))
        longest = np.nonzero(candidates)[0][filled[:, -1].argmax()]
        self._check_length(tokens.shape[1], rows[longest])
        return np.pad(tokens, ((0, 0), (1, 0)), constant_values=self._decoder_start)


def padded(sequences: Sequence[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The sequences as one matrix, and which of its cells are not PAD."""
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    filled = np.arange(lengths.max()) < lengths[:, None]
    matrix = np.full(filled.shape, PAD)
    matrix[filled] = np.fromiter(chain.from_iterable(sequences), np.int64, lengths.sum())
    return matrix, filled
