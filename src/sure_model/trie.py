"""The tries of a whole batch, built with array operations and laid out for one decoder pass."""

from typing import NamedTuple

import numpy as np

from sure_model.encoding import PAD


class Forest(NamedTuple):
    """One trie for each row, pruned to the nodes that lead to a fork or lie on a gold path."""

    tokens: np.ndarray  # [node]; each row's nodes stand together
    depths: np.ndarray  # [node]
    filled: np.ndarray  # [row, slot]: the slots that hold a node
    visible: np.ndarray  # [row, slot, slot]: a node sees itself and its ancestors
    forks: np.ndarray  # [fork]: its node
    children: np.ndarray  # [fork, child]: its token, or PAD
    choices: np.ndarray  # [path, depth]: the child taken, as 1 + its flat index; 0 if no fork
    copies: np.ndarray  # [path]: how many of the row's paths have just these tokens
    gold_nodes: np.ndarray  # [step]: a node on a gold path
    gold_next: np.ndarray  # [step]: the token that follows it
    gold_rows: np.ndarray  # [step]


def grow(paths: np.ndarray, path_rows: np.ndarray, is_gold: np.ndarray) -> Forest:
    """`paths` is [path, depth] with PAD after the end token. `path_rows` must ascend from 0."""
    # In sorted order, a path shares with earlier paths just what it shares with the last one.
    order = np.lexsort((*paths.T[::-1], path_rows))
    paths, is_gold = paths[order], is_gold[order]
    real = paths != PAD
    shared = np.zeros_like(real)
    shared[1:] = (paths[1:] == paths[:-1]) & (path_rows[1:] == path_rows[:-1])[:, None]
    opens = real & ~np.logical_and.accumulate(shared, axis=1)
    numbers = np.where(opens, opens.cumsum().reshape(paths.shape) - 1, 0)
    node_at = np.maximum.accumulate(numbers, axis=0)
    opener, depths = np.nonzero(opens)
    tokens = paths[opener, depths]
    parents = node_at[opener, depths - 1]

    child_counts = np.bincount(parents[depths > 0], minlength=len(tokens))
    is_fork = child_counts > 1
    branches = np.flatnonzero(is_fork[parents] & (depths > 0))
    branches = branches[np.argsort(parents[branches], kind="stable")]
    has_child = np.arange(child_counts.max()) < child_counts[is_fork][:, None]
    children = np.full(has_child.shape, PAD)
    children[has_child] = tokens[branches]
    choice = np.zeros_like(tokens)
    choice[branches] = np.flatnonzero(has_child) + 1
    leaves = node_at[np.arange(len(paths)), real.sum(axis=1) - 1]

    before_fork = np.logical_or.accumulate((is_fork[node_at] & real)[:, ::-1], axis=1)[:, ::-1]
    gold_paths, gold_depths = np.nonzero(real[:, 1:] & is_gold[:, None])
    gold_nodes = node_at[gold_paths, gold_depths]
    kept = depths == 0
    kept[node_at[before_fork]] = kept[gold_nodes] = True
    position = kept.cumsum() - 1

    node_rows = path_rows[opener[kept]]
    sizes = np.bincount(node_rows)
    first = (sizes.cumsum() - sizes)[node_rows]
    node, depth = np.nonzero(np.arange(paths.shape[1]) <= depths[kept][:, None])
    ancestor = position[node_at[opener[kept][node], depth]]
    visible = np.zeros((len(sizes), sizes.max(), sizes.max()), bool)
    visible[node_rows[node], node - first[node], ancestor - first[node]] = True

    unsort = np.argsort(order)
    return Forest(
        tokens=tokens[kept],
        depths=depths[kept],
        filled=np.arange(sizes.max()) < sizes[:, None],
        visible=visible,
        forks=position[is_fork],
        children=children,
        choices=(choice[node_at] * real)[unsort],
        copies=np.bincount(leaves)[leaves][unsort],
        gold_nodes=position[gold_nodes],
        gold_next=paths[gold_paths, gold_depths + 1],
        gold_rows=path_rows[gold_paths],
    )
