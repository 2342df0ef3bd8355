"""What a compact tree would be with another column at one of its splits."""

from collections.abc import Iterator, Sequence

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, COLUMN_HELD, FREE, HELD
from gainly.core.learners.compact.assembly import assembled
from gainly.core.learners.compact.fitting import SearchedTree, most_depth
from gainly.core.learners.compact.moves import Mover, depths, leaf, n_leaves, subtree_ends
from gainly.core.learners.compact.overall import without_thin_splits
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support.arrays import Ints
from gainly.core.support.tolerances import TIE


def _with_column(mover: Mover, subtree: Ints, rows: Ints, column: int, depth: int) -> Ints:
    """Put a test of `column` on top of a subtree. Adjust its lower splits or regrow them, whichever wins."""
    top = mover.best_test_on(rows, column)[None]
    leaves = n_leaves(subtree)
    top[0, HELD] = COLUMN_HELD
    growth = mover.plain_growth()
    regrown = [mover.overgrown(part, growth, leaves - 1, depth + 1) for part in mover.divide(top[0], rows)]
    options = [
        np.concatenate([top, subtree[1:]]),
        mover.pruned(np.concatenate([top, *regrown]), rows, leaves),
    ]
    refined = [mover.refined(option, rows, passes=2) for option in options]
    return min(refined, key=lambda option: option.score).nodes


def _subtree_as_pruned(searched: SearchedTree, node: int) -> Ints:
    """Copy the search's lines of a node's subtree, with a leaf wherever `searched.tree` has been pruned."""
    tree = searched.tree
    after = subtree_ends(searched.nodes)
    lines = searched.nodes.copy()
    is_kept = np.zeros(len(lines), bool)
    top = searched.line_of[node]
    is_kept[top : after[top]] = True
    for line in searched.line_of[(tree.stop != 0) & (tree.branches > 0)].tolist():
        lines[line] = leaf()
        is_kept[line + 1 : after[line]] = False
    return np.asarray(lines[is_kept])


def rival_subtrees(
    searched: SearchedTree,
    dataset: Dataset,
    params: TreeParams,
    node: int,
    rows: Ints,
    columns: Sequence[int],
) -> Iterator[Tree]:
    """For each column, find a subtree that starts with it and has no more leaves than the node's own.

    `rows` are the node's, and each of the columns must tell them apart.
    """
    mover = Mover(searched.binned, searched.objective, most_depth(params))
    line = searched.line_of[node]
    subtree = _subtree_as_pruned(searched, node)
    depth = depths(searched.nodes)[line]
    subtree[:, HELD] = FREE
    merged_rows = mover.rows_of_nodes(searched.nodes)[line]
    for column in columns:
        cells = searched.binned.problem.by_column[column, merged_rows]
        if cells.min() < cells.max():
            nodes = _with_column(mover, subtree, merged_rows, column, int(depth))
            nodes[0, HELD] = FREE
            nodes = without_thin_splits(nodes, searched.binned, dataset, rows, TIE)
            if nodes[0, COLUMN] == column:
                round_thresholds = params.objective == "overall"
                tree, _ = assembled(
                    dataset, rows, searched.binned, nodes, [], params, searched.tree.target, round_thresholds
                )
                yield tree
