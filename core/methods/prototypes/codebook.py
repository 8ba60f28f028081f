"""Each cell's nearest prototype, at the speed of float32 and with the answers of float64.

The nearest prototype m has the highest response x·m − |m|²/2, so one matrix product ranks them
all. Rounding can only swap two responses that lie within a known bound of each other, and the
few cells where that happens are worked out again in float64.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base.blas import matmul
from ...targets.answers import winner
from ..base import in_chunks
from ..predictor import above_ones, chunk_for

_BLOCK_ROWS = 48  # of responses at a time, so that they are still in cache when they are compared


class Match(NamedTuple):
    squared: np.ndarray  # (cells): the squared distance to the nearest prototype
    excess: np.ndarray  # (owners, cells): how much greater each owner's squared distance is


class _Block(NamedTuple):
    """Owners with equally many prototypes, which one product and one maximum can serve."""

    owners: slice
    depth: int
    matrix: np.ndarray  # (depth × owners, features + 1)


class Codebook:
    """Prototypes (prototypes, features), each with an owner: a class, a cluster or just itself.

    The squared distance is Σ relevance × difference². Features are band-major, as in predictors.
    """

    def __init__(
        self,
        prototypes: np.ndarray,
        relevances: np.ndarray | None = None,
        owners: np.ndarray | None = None,
        owner_count: int = 0,
    ) -> None:
        self._owners = np.arange(len(prototypes)) if owners is None else owners.astype(np.intp)
        self._count = owner_count or len(prototypes)
        self._columns = np.ascontiguousarray(prototypes.T, np.float32)
        width = prototypes.shape[1]
        self._relevances = (np.ones(width) if relevances is None else relevances).astype(np.float32)
        weighted = prototypes.astype(np.float64) * self._relevances
        norms = np.einsum("ij,ij->i", weighted, prototypes)
        self._matrix = np.column_stack([weighted, -norms / 2])
        # The relative error of a sum of width + 1 rounded products, and a little to spare.
        self._rounding = (width + 5) * float(np.finfo(np.float32).eps) / 2
        # Longer than `chunk_for` gives: with a call for each owner, threads would otherwise spend
        # more on handing over the GIL than the cache saves.
        rows = self._count + _BLOCK_ROWS + 3 * width
        self.chunk = int(np.clip(2_000_000 // rows // 64 * 64, 256, 28_736))

    def winners(self, features: np.ndarray) -> np.ndarray:
        """Return each cell's owner. Of owners at the same distance, the first wins."""
        responses = self._responses(features)
        winners, doubtful = self._lead(responses, responses.max(axis=0), self._norms(features))
        if len(doubtful):
            winners[doubtful] = winner(self._exact_responses(features[:, doubtful]))
        return winners

    def match(self, features: np.ndarray) -> Match:
        responses, norms = self._responses(features), self._norms(features)
        best = responses.max(axis=0)
        _, doubtful = self._lead(responses, best, norms)
        excess = np.subtract(best, responses, out=responses)
        if len(doubtful):
            exact = self._exact_responses(features[:, doubtful])
            excess[:, doubtful] = exact.max(axis=0) - exact
        excess *= 2
        return Match(np.maximum(norms - 2 * best, 0), excess)

    def nearest(self, features: np.ndarray) -> np.ndarray:
        """Return `winners`, safe to index with: a cell of NaN values gets the last owner."""
        winners = in_chunks(self.winners, features, self.chunk)
        return np.minimum(winners, self._count - 1).astype(int)

    def winner_nodes(self, features: np.ndarray) -> np.ndarray:
        """Return the winning prototype's code, from 1, and its distance: (2, cells)."""
        winners = self.nearest(features)
        distances = np.sqrt(self._norms(features - self._columns.take(winners, axis=1)))
        return np.array([winners + 1, distances], np.float32)

    def _norms(self, features: np.ndarray) -> np.ndarray:
        return self._relevances @ np.square(features)

    def _responses(self, features: np.ndarray) -> np.ndarray:
        """Return the response of each owner's nearest prototype, (owners, cells)."""
        extended, cells = above_ones(features), features.shape[1]
        responses = np.empty((self._count, cells), np.float32)
        responses[self._absent] = -np.inf
        work = np.empty((_BLOCK_ROWS, cells), np.float32)
        previous = None
        for owners, depth, matrix in self._blocks:
            target = responses[owners]
            if depth == 1 and owners != previous:
                matmul(matrix, extended, out=target)
            else:
                product = matmul(matrix, extended, out=work[: len(matrix)])
                layers = product.reshape(depth, len(target), cells)
                if owners == previous:
                    np.maximum(target, layers.max(axis=0), out=target)
                else:
                    layers.max(axis=0, out=target)
            previous = owners
        return responses

    def _lead(
        self, responses: np.ndarray, best: np.ndarray, norms: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the leading owners, and the cells where rounding could have changed the lead."""
        # The terms of a response at a distance d add up to at most 2.5 |x|² + 2 d² in size, and a
        # rival lies at much the winner's distance, where d² = |x|² − 2 × best.
        safe = best * (1 + 8 * self._rounding)
        safe -= norms * (9 * self._rounding)
        close = (responses >= safe).view(np.uint8)
        doubtful = np.flatnonzero(close.sum(axis=0, dtype=self._ranks.dtype) > 1)
        return self._count - (close * self._ranks).max(axis=0), doubtful

    def _exact_responses(self, features: np.ndarray) -> np.ndarray:
        return in_chunks(self._in_float64, features, chunk_for(2 * len(self._matrix)))

    def _in_float64(self, features: np.ndarray) -> np.ndarray:
        matrix = self._matrix[self._order]
        product = matrix[:, :-1] @ features.astype(np.float64) + matrix[:, -1:]
        responses = np.full((self._count, features.shape[1]), -np.inf)
        present = self._sizes > 0
        responses[present] = np.maximum.reduceat(product, self._starts[present], axis=0)
        return responses

    @cached_property
    def _blocks(self) -> list[_Block]:
        matrix = self._matrix[self._order].astype(np.float32)
        sizes, blocks, first = self._sizes.tolist(), [], 0
        while first < self._count:
            size, stop = sizes[first], first + 1
            # Single prototypes are written straight to the result, so any number fits a block.
            room = self._count if size == 1 else _BLOCK_ROWS // max(size, 1)
            while stop < self._count and sizes[stop] == size and stop - first < room:
                stop += 1
            for layer in range(0, size, _BLOCK_ROWS):
                layers = np.arange(layer, min(layer + _BLOCK_ROWS, size))
                rows = (layers[:, None] + self._starts[first:stop]).ravel()
                blocks.append(_Block(slice(first, stop), len(layers), matrix[rows]))
            first = stop
        return blocks

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self._owners, kind="stable")

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self._owners, minlength=self._count)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self._sizes) - self._sizes

    @cached_property
    def _absent(self) -> np.ndarray:
        return np.flatnonzero(self._sizes == 0)

    @cached_property
    def _ranks(self) -> np.ndarray:
        return np.arange(self._count, 0, -1, dtype=np.min_scalar_type(self._count))[:, None]
