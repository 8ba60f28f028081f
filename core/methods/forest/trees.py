"""Decision trees as plain arrays: made from scikit-learn's, checked, stored and walked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

import numpy as np

from ...base.errors import require
from ...base.libraries import SCIKIT_LEARN
from ..snapshot import Snapshot

_LEAF = -1  # scikit-learn's mark


class Tree(NamedTuple):
    """One decision tree.

    A cell goes to a split's first child if its feature is at most the threshold.

    A child is a later split, or, if negative, the row ~child of `leaves`. Leaves that vote alike
    share a row, so a fully grown tree has hardly more rows than there are classes.
    """

    features: np.ndarray  # (splits,)
    thresholds: np.ndarray  # (splits,) float32
    children: np.ndarray  # (splits, 2)
    leaves: np.ndarray  # (rows, classes): each class's share of the tree's vote, or one value

    @classmethod
    def of(cls, grown: Any, has_votes: bool) -> Tree:
        """Return the tree that a scikit-learn estimator holds as its `tree_`."""
        is_split = grown.children_left != _LEAF
        values = grown.value[~is_split, 0]
        leaves, rows = _distinct_shares(values) if has_votes else (values, np.arange(len(values)))
        if not is_split.any():
            return cls(np.zeros(1, np.int16), np.zeros(1, np.float32), np.full((1, 2), ~0), leaves)
        numbers = np.cumsum(is_split, dtype=np.int32) - 1
        numbers[~is_split] = ~rows
        children = numbers[np.column_stack([grown.children_left, grown.children_right])[is_split]]
        exact = grown.threshold[is_split]
        # Rounded down, a threshold divides float32 values exactly as it did before.
        near = exact.astype(np.float32)
        thresholds = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
        return cls(grown.feature[is_split].astype(np.int16), thresholds, children, leaves)

    def walker(self) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from float32 cells (cells, features) to 1 + their rows of `leaves`."""
        try:
            apply = self._compiled().apply
            apply(np.zeros((1, int(self.features.max()) + 1), dtype=np.float32))
        # scikit-learn may be missing, and its private API may change in any way.
        except Exception:
            return self.walk
        return apply

    def walk(self, cells: np.ndarray) -> np.ndarray:
        """Do as `walker` does, several times more slowly, but without scikit-learn."""
        reached = np.empty(len(cells), dtype=np.intp)
        active = np.arange(len(cells))
        nodes = np.zeros(len(cells), dtype=np.intp)
        while len(active):
            values = cells.take(active * cells.shape[1] + self.features[nodes])
            nodes = self.children.take(2 * nodes + (values > self.thresholds[nodes]))
            reached[active] = -nodes
            going = np.flatnonzero(nodes >= 0)
            active, nodes = active[going], nodes[going]
        return reached

    def _compiled(self) -> Any:
        """Return scikit-learn's tree, with the root, then the leaves, then the other splits."""
        native = SCIKIT_LEARN.load("sklearn.tree._tree", "Walking trees quickly")
        rows = len(self.leaves)
        nodes = np.zeros(len(self.features) + rows, dtype=native.NODE_DTYPE)
        nodes["left_child"] = nodes["right_child"] = _LEAF
        splits = np.append(0, np.arange(1 + rows, len(nodes)))
        children = np.where(self.children < 0, -self.children, self.children + rows)
        nodes["left_child"][splits], nodes["right_child"][splits] = children.T
        nodes["feature"][splits], nodes["threshold"][splits] = self.features, self.thresholds
        width = int(self.features.max()) + 1
        shape = width, np.ones(1, dtype=np.intp), 1
        try:
            tree = native.Tree(*shape)
        except TypeError:  # from 1.10 on, it takes each feature's number of categories
            tree = native.Tree(*shape, np.full(width, -1, dtype=np.intp))
        values = np.zeros((len(nodes), 1, 1))
        tree.__setstate__(
            {"max_depth": len(splits), "node_count": len(nodes), "nodes": nodes, "values": values}
        )
        return tree


def stored(trees: Sequence[Tree]) -> dict[str, np.ndarray]:
    """Return the trees as a snapshot's arrays."""
    arrays = {name: np.concatenate(parts) for name, parts in zip(Tree._fields, zip(*trees))}
    return {**arrays, "sizes": np.array([(len(t.features), len(t.leaves)) for t in trees])}


def checked_trees(snapshot: Snapshot, feature_count: int, class_count: int) -> list[Tree]:
    """Return the stored trees. Native code walks them unchecked, so nothing is taken on trust."""
    sizes = snapshot.indices("sizes", None, 2, least=1, below=2**30).astype(np.int64)
    require(len(sizes), "the forest has no trees")
    splits, rows = sizes.sum(axis=0).tolist()
    features = snapshot.indices("features", splits, below=feature_count).astype(np.int16)
    thresholds = snapshot.array("thresholds", splits)
    children = snapshot.indices("children", splits, 2, least=-rows, below=splits).astype(np.int32)
    leaves = snapshot.array("leaves", rows, class_count)

    split_ends, row_ends = np.cumsum(sizes, axis=0)[:-1].T
    parts = [np.split(array, split_ends) for array in (features, thresholds, children)]
    trees = [Tree(*fields) for fields in zip(*parts, np.split(leaves, row_ends))]
    for tree in trees:
        count = len(tree.children)
        inside = (tree.children >= -len(tree.leaves)) & (tree.children < count)
        require(inside.all(), "a tree points outside itself")
        # Every step leads to a later split or to a leaf, so every walk ends.
        onward = (tree.children < 0) | (tree.children > np.arange(count)[:, None])
        require(onward.all(), "a tree has a cycle")
    return trees


def _distinct_shares(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of votes as shares, and which of them each row is."""
    shares = votes / votes.sum(axis=1, keepdims=True)
    # Sorting whole rows is slow, and most leaves are pure.
    mixed = shares.max(axis=1) < 1
    pure, pure_rows = np.unique(shares.argmax(axis=1)[~mixed], return_inverse=True)
    blends, blend_rows = np.unique(shares[mixed], axis=0, return_inverse=True)
    rows = np.empty(len(shares), dtype=np.int32)
    rows[~mixed], rows[mixed] = pure_rows, len(pure) + blend_rows.ravel()
    return np.vstack([np.eye(shares.shape[1])[pure], blends]), rows
