"""From the training rows to a compact tree: bin, measure the noise, search, and sharpen the thresholds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.compact.layout import (
    COLUMN,
    COLUMN_HELD,
    ENTROPY,
    HELD,
    MOST_BINS,
    SQUARES,
    TEST_HELD,
    Objective,
)
from gainly.core.learners.compact.assembly import assembled
from gainly.core.learners.compact.forced_top import HeldNode, held_codes, held_nodes
from gainly.core.learners.compact.moves import Growth, Mover, leaf, n_leaves
from gainly.core.learners.compact.objective import guarded_objective, subset_factor
from gainly.core.learners.compact.problem import SPARE_CUTS, BinnedRows, binned_rows
from gainly.core.learners.compact.search import Search
from gainly.core.learners.grow import GrownTree
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support import limits
from gainly.core.support.arrays import Ints
from gainly.core.support.progress import Progress

# In steps of about 3 nanoseconds. Small and very large tables get their work by the cell.
_LEAST_WORK = 3e7
_USUAL_WORK = 2e8
_MOST_PER_CELL = 2_000
_LEAST_PER_CELL = 30
_SHARPENINGS = 2


@dataclass(frozen=True, eq=False)
class SearchedTree(GrownTree):
    """A grown tree together with the search's representation of it, which the working needs."""

    binned: BinnedRows
    objective: Objective
    nodes: Ints
    line_of: Ints  # for each node of the tree, its line among `nodes`

    @property
    def nbytes(self) -> int:
        return self.tree.nbytes + self.binned.nbytes + self.nodes.nbytes


def most_depth(params: TreeParams) -> int:
    return limits.DEPTH.most if params.max_depth is None else params.max_depth


def _work_for(binned: BinnedRows) -> float:
    cells = binned.problem.by_row.size
    return max(_LEAST_WORK, min(_MOST_PER_CELL * cells, _USUAL_WORK), _LEAST_PER_CELL * cells)


def _noise(mover: Mover, most_leaves: int) -> float:
    """The share of the root's loss that is left by a greedy tree under the full guard."""
    rows = mover.all_rows()
    grown = mover.overgrown(rows, Growth(ENTROPY, 0.0, mover.columns, mover.columns), most_leaves, 0)
    left_out = mover.problem.weights.sum() * (mover.objective.measure == SQUARES)  # See `leaf_score`.
    left, root = (
        mover.refined(nodes, rows, 0).score + left_out
        for nodes in (mover.pruned(grown, rows, most_leaves), leaf())
    )
    return float(left / root) if root > mover.objective.tie else 0.0


def skeleton_of(held: Sequence[HeldNode], binned: BinnedRows, mover: Mover) -> Ints:
    nodes = np.concatenate([leaf() for _ in held])
    for line, node in zip(nodes, held, strict=True):
        if node.sides is not None:
            line[:] = binned.line_for(node.column, node.sides)
        line[COLUMN] = node.column
        line[HELD] = TEST_HELD if node.sides is not None else COLUMN_HELD * node.is_forced
    parts = mover.rows_of_nodes(nodes)
    for position in np.flatnonzero((nodes[:, HELD] == COLUMN_HELD) & (nodes[:, COLUMN] >= 0)).tolist():
        nodes[position, :COLUMN] = mover.test_on(parts[position], int(nodes[position, COLUMN]))[:COLUMN]
    return nodes


def _finer_cuts(binned: BinnedRows, nodes: Ints) -> dict[int, list[int]]:
    """For each column whose bins are coarse around a threshold: its thresholds, and more cuts close by."""
    cuts = defaultdict[int, list[int]](list)
    coarse = set[int]()
    for line in nodes[nodes[:, COLUMN] >= 0]:
        if binned.problem.is_ordered[line[COLUMN]] and len(binned.bin_of[line[COLUMN]]) > MOST_BINS:
            cuts[int(line[COLUMN])] += np.flatnonzero(np.diff(binned.sides_of(line)[:-1])).tolist()
    for column, used in cuts.items():
        bins = binned.bin_of[column][:-1].astype(np.int64)
        each = SPARE_CUTS // max(len(used), 1) - 1
        for cut in list(used) if each > 0 else ():
            low, high = np.searchsorted(bins, [bins[cut] - 1, bins[cut] + 3])
            coarse |= {column} if high - low > 4 else set()
            used += np.linspace(low, high - 1, each).round().astype(int).tolist()
    return {column: cuts[column] for column in coarse}


def _sharpened(
    dataset: Dataset,
    rows: Ints,
    binned: BinnedRows,
    nodes: Ints,
    mover: Mover,
    held: Mapping[int, Sequence[int]],
) -> tuple[BinnedRows, Ints]:
    """Bin the rows again, more finely around the thresholds, and let those move."""
    for _ in range(_SHARPENINGS):
        if not (cuts := _finer_cuts(binned, nodes)):
            break
        held = {**held, **cuts}
        finer = binned_rows(dataset, rows, held, binned.subset_factor)
        nodes = nodes.copy()
        for line in nodes:
            if line[COLUMN] >= 0:
                line[:COLUMN] = finer.line_for(int(line[COLUMN]), binned.sides_of(line))[:COLUMN]
        binned = finer
        mover = Mover(finer, mover.objective, mover.most_depth)
        nodes = mover.refined(nodes, mover.all_rows(), 1).nodes
    return binned, nodes


def search_tree(
    dataset: Dataset,
    rows: Ints,
    params: TreeParams,
    target: Target,
    is_round: bool = False,
    *,
    progress: Progress,
) -> SearchedTree:
    params = in_force(params)
    factors = dataset.outcomes.factors
    limits.SEARCHED_LEAVES.check(most_leaves := params.max_leaves or 1)
    held, lost = held_nodes(dataset, rows, params.forced, target)
    codes = held_codes(held, dataset)
    binned = binned_rows(dataset, rows, codes, subset_factor(params, target))
    depth = most_depth(params)
    cautious = Mover(
        binned, guarded_objective(binned, params, target, factors, 1.0)._replace(optimism=0.0), depth
    )
    objective = guarded_objective(binned, params, target, factors, _noise(cautious, most_leaves))
    mover = Mover(binned, objective, depth)
    skeleton = skeleton_of(held, binned, mover)
    most_leaves = max(most_leaves, n_leaves(skeleton))
    work = _work_for(binned)
    nodes = Search(mover, most_leaves, work, progress).run(skeleton)
    binned, nodes = _sharpened(dataset, rows, binned, nodes, mover, codes)
    nodes = Search(Mover(binned, objective, depth), most_leaves, work).simplified(nodes)
    tree, line_of = assembled(dataset, rows, binned, nodes, held, params, target, is_round)
    return SearchedTree(tree, lost, binned, objective, nodes, line_of)
