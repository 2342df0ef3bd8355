"""From the training rows to a compact tree: bin, measure the noise, search, and sharpen the thresholds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gainly.core.kernels.compact.layout import (
    COLUMN,
    COLUMN_HELD,
    HELD,
    MOST_BINS,
    PART_HELD,
    SQUARES,
    TEST_HELD,
    Objective,
)
from gainly.core.learners.compact.assembly import assembled
from gainly.core.learners.compact.forced_top import HeldNode, held_codes, held_nodes
from gainly.core.learners.compact.moves import Mover, leaf, n_leaves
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

# A search's work, in kernel steps of about 3 nanoseconds. Small and very large tables get it by the cell.
_LEAST_WORK = 3e7
_USUAL_WORK = 2e8
_MOST_PER_CELL = 2_000
_LEAST_PER_CELL = 30
_SHARPENINGS = 2  # how often the bins are made finer around the thresholds, at most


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
    """Measure a table's noise: the share of the root's loss that a pruned greedy tree leaves.

    The mover's objective should have the guard against overfitting at full strength.
    """
    rows = mover.all_rows()
    grown = mover.overgrown(rows, mover.plain_growth(), most_leaves, depth=0)
    pruned = mover.pruned(grown, rows, most_leaves)
    # Under SQUARES, `leaf_score` leaves out this term, which is the same for every tree.
    constant = mover.problem.weights.sum() if mover.objective.measure == SQUARES else 0.0
    tree_loss = mover.scored(pruned, rows).score + constant
    root_loss = mover.scored(leaf(), rows).score + constant
    return float(tree_loss / root_loss) if root_loss > mover.objective.tie else 0.0


def skeleton_of(held: Sequence[HeldNode], binned: BinnedRows, mover: Mover) -> Ints:
    """Write the held nodes as a tree in the search's form, whose free leaves the search will fill."""
    nodes = np.concatenate([leaf() for _ in held])
    for line, node in zip(nodes, held, strict=True):
        if node.sides is not None:
            line[:] = binned.line_for(node.column, node.sides)
        line[COLUMN] = node.column
        if node.sides is not None:
            line[HELD] = PART_HELD if node.is_part else TEST_HELD
        elif node.is_forced:
            line[HELD] = COLUMN_HELD
    # Where only the column is held, start from its best test.
    rows_at = mover.rows_of_nodes(nodes)
    for position in np.flatnonzero((nodes[:, HELD] == COLUMN_HELD) & (nodes[:, COLUMN] >= 0)).tolist():
        test = mover.best_test_on(rows_at[position], int(nodes[position, COLUMN]))
        nodes[position, :MOST_BINS] = test[:MOST_BINS]
    return nodes


def _finer_cuts(binned: BinnedRows, nodes: Ints) -> dict[int, list[int]]:
    """Propose cuts for each column whose bins are coarse around one of the tree's thresholds.

    They are the thresholds themselves and more cuts close by, each given as the code below it.
    """
    cuts = defaultdict[int, list[int]](list)
    for line in nodes[nodes[:, COLUMN] >= 0]:
        column = int(line[COLUMN])
        if binned.problem.is_ordered[column] and len(binned.bin_of[column]) > MOST_BINS:
            known_sides = binned.sides_of(line)[:-1]
            cuts[column] += np.flatnonzero(np.diff(known_sides)).tolist()
    coarse_columns = set[int]()
    for column, column_cuts in cuts.items():
        bins = binned.bin_of[column][:-1].astype(np.int64)
        n_added_per_cut = SPARE_CUTS // max(len(column_cuts), 1) - 1
        if n_added_per_cut <= 0:
            continue
        for cut in column_cuts.copy():
            # These codes span four bins, two on each side of the cut.
            low, high = np.searchsorted(bins, [bins[cut] - 1, bins[cut] + 3])
            if high - low > 4:
                coarse_columns.add(column)
            column_cuts.extend(np.linspace(low, high - 1, n_added_per_cut).round().astype(int).tolist())
    return {column: cuts[column] for column in coarse_columns}


def _sharpened(
    dataset: Dataset,
    rows: Ints,
    binned: BinnedRows,
    nodes: Ints,
    mover: Mover,
    kept_cuts: Mapping[int, Sequence[int]],
) -> tuple[BinnedRows, Ints]:
    """Bin the rows again, more finely around the thresholds, and let those move. Return the bins and tree."""
    for _ in range(_SHARPENINGS):
        cuts = _finer_cuts(binned, nodes)
        if not cuts:
            break
        kept_cuts = {**kept_cuts, **cuts}
        finer = binned_rows(dataset, rows, kept_cuts, binned.subset_factor)
        nodes = nodes.copy()
        for line in nodes:
            if line[COLUMN] >= 0:
                line[:MOST_BINS] = finer.line_for(int(line[COLUMN]), binned.sides_of(line))[:MOST_BINS]
        binned = finer
        mover = Mover(finer, mover.objective, mover.most_depth)
        nodes = mover.refined(nodes, mover.all_rows(), passes=1).nodes
    return binned, nodes


def search_tree(
    dataset: Dataset,
    rows: Ints,
    params: TreeParams,
    target: Target,
    round_thresholds: bool = False,
    *,
    progress: Progress,
) -> SearchedTree:
    """Search for the compact tree with the least guarded loss on some of a dataset's rows.

    With `round_thresholds`, a threshold is the roundest number between two values, and not their midpoint.
    """
    params = in_force(params)
    factors = dataset.outcomes.factors
    most_leaves = params.max_leaves or 1
    limits.SEARCHED_LEAVES.check(most_leaves)
    held, lost = held_nodes(dataset, rows, params.forced, target)
    codes = held_codes(held, dataset)
    binned = binned_rows(dataset, rows, codes, subset_factor(params, target))
    depth = most_depth(params)
    cautious = guarded_objective(binned, params, target, factors, noise=1.0)._replace(optimism=0.0)
    noise = _noise(Mover(binned, cautious, depth), most_leaves)
    objective = guarded_objective(binned, params, target, factors, noise)
    mover = Mover(binned, objective, depth)
    skeleton = skeleton_of(held, binned, mover)
    most_leaves = max(most_leaves, n_leaves(skeleton))
    work = _work_for(binned)
    nodes = Search(mover, most_leaves, work, progress).run(skeleton)
    binned, nodes = _sharpened(dataset, rows, binned, nodes, mover, codes)
    nodes = Search(Mover(binned, objective, depth), most_leaves, work).simplified(nodes)
    tree, line_of = assembled(dataset, rows, binned, nodes, held, params, target, round_thresholds)
    return SearchedTree(tree, lost, binned, objective, nodes, line_of)
