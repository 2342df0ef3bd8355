"""The compact tree that does best on unseen rows. docs/algorithms.md gives the method.

On a small, noisy table the tree is "taught": it is searched on made-up rows, whose outcomes are the opinions
of a forest and boosting (`ensembles/teacher.py`).
"""

from collections.abc import Callable
from functools import cache as memoised

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, COLUMN_HELD, ENTROPY, HELD, SQUARES, Objective
from gainly.core.kernels.route import Tally
from gainly.core.learners.compact.assembly import assembled
from gainly.core.learners.compact.fitting import SearchedTree, most_depth, search_tree, skeleton_of
from gainly.core.learners.compact.forced_top import held_codes, held_nodes
from gainly.core.learners.compact.moves import Mover, leaf, n_leaves, subtree_ends
from gainly.core.learners.compact.objective import relative_costs
from gainly.core.learners.compact.problem import BinnedRows, binned_rows
from gainly.core.learners.compact.search import Search
from gainly.core.learners.compact.taught_rows import (
    FEWEST_TAUGHT_ROWS,
    is_noisy,
    noise_of,
    taught_rows,
    teaching_for,
)
from gainly.core.learners.ensembles.teacher import Teaching
from gainly.core.learners.grow import node_statistics
from gainly.core.models.routes import route
from gainly.core.models.targets import RARE_SHARE, Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE

# The first search gets its work by the made-up cells that differ, and on a larger table by the real ones.
_LEAST_WORK = 4e6
_USUAL_WORK = 2.5e7
_MOST_WORK = 1.5e8
_WORK_PER_CELL = 1_500
# The two later searches get these shares of that work, on top of it.
_SHARE_FOR_ADAPTING = 0.15
_SHARE_FOR_A_PLAIN_ROOT = 0.3
# These were chosen by cross-validation on the tables of benchmarks/tuning-tables.csv.
_PRICES = {ENTROPY: 0.3, SQUARES: 0.8}  # See `Objective.price`.
_LEAST_ROWS = 7.0  # that a leaf needs at a noise of 1
_ERROR_WEIGHTS = 1.0, 4.0  # of `Objective`. A tree is sought under the first, and adapted to the second.
_LEAST_GAIN = 0.1  # of the impurity of one row. Chance alone gains about ten times as much.
_WORTH_OF_A_PLAIN_ROOT = 0.004  # the `_merit` that a tree may lose by starting with the strongest column


def without_thin_splits(
    nodes: Ints, binned: BinnedRows, dataset: Dataset, rows: Ints, min_leaf: float
) -> Ints:
    """Drop each split that leaves one side too few real rows, and keep its other side."""
    after = subtree_ends(nodes)
    kept = []
    pending = [(0, rows)]
    while pending:
        line, node_rows = pending.pop()
        column = int(nodes[line, COLUMN])
        if column < 0:
            kept.append(line)
            continue
        sides = binned.sides_of(nodes[line])[dataset.data.codes.of(column)[node_rows]]
        weights = np.bincount(sides, dataset.outcomes.row_weights[node_rows], 2)
        children = (line + 1, int(after[line + 1]))
        least_weight = TIE if nodes[line, HELD] else min_leaf
        if weights.min() < least_weight:
            pending.append((children[int(weights.argmax())], node_rows))
        else:
            kept.append(line)
            pending += [(children[side], node_rows[sides == side]) for side in (1, 0)]
    return np.asarray(nodes[kept])


def _without_idle_splits(
    nodes: Ints, binned: BinnedRows, dataset: Dataset, rows: Ints, target: Target
) -> Ints:
    """Cut off each subtree that tells the real rows apart hardly at all."""
    after = subtree_ends(nodes)

    def impurity(node_rows: Ints) -> float:
        return float(target.weighted_impurity(node_statistics(dataset, node_rows, target))[0])

    rows_at = {0: rows}
    for line in np.flatnonzero(nodes[:, COLUMN] >= 0).tolist():
        codes = dataset.data.codes.of(int(nodes[line, COLUMN]))[rows_at[line]]
        sides = binned.sides_of(nodes[line])[codes]
        rows_at[line + 1] = rows_at[line][sides == 0]
        rows_at[int(after[line + 1])] = rows_at[line][sides == 1]

    least_gain = _LEAST_GAIN * impurity(rows) / len(rows)
    kept: dict[int, tuple[Ints, float]] = {}  # by line, what is left of its subtree, and that one's impurity
    for line in reversed(range(len(nodes))):
        as_leaf = impurity(rows_at[line])
        if nodes[line, COLUMN] < 0:
            kept[line] = nodes[line : line + 1], as_leaf
            continue
        first, first_impurity = kept[line + 1]
        second, second_impurity = kept[int(after[line + 1])]
        gain = as_leaf - first_impurity - second_impurity
        if gain <= least_gain and not nodes[line, HELD]:
            kept[line] = leaf(), as_leaf
        else:
            kept[line] = np.vstack([nodes[line], first, second]), first_impurity + second_impurity
    whole_tree, _ = kept[0]
    return whole_tree


def _work_for(made_up: BinnedRows, real_cells: int) -> float:
    usual = min(_WORK_PER_CELL * made_up.problem.by_row.size, _USUAL_WORK)
    return max(_LEAST_WORK, usual, min(_WORK_PER_CELL * real_cells, _MOST_WORK))


def _taught_objective(
    made_up: Dataset, amounts: Floats | None, n_real: int, noise: float, params: TreeParams, target: Target
) -> Objective:
    """Build the objective for a search on the made-up rows that stand for `n_real` real ones."""
    total = made_up.outcomes.row_weights.sum()
    by_class = np.bincount(made_up.outcomes.classes, amounts, made_up.data.n_classes)
    by_class[0] = total - by_class[1:].sum()
    prior = np.maximum(by_class / total, TIE)
    measure = SQUARES if target.is_regression else ENTROPY
    real_row_weight = total / n_real
    guarded_min_leaf = min(_LEAST_ROWS * noise * real_row_weight, total / 40)
    min_leaf = max(params.min_leaf or 0.0, guarded_min_leaf, TIE)
    price = _PRICES[measure] * noise * real_row_weight
    optimism = 0.0
    tie = TIE * total
    return Objective(measure, relative_costs(target.costs, prior), prior, min_leaf, price, optimism, tie)


def _taught_tree(
    dataset: Dataset,
    rows: Ints,
    params: TreeParams,
    target: Target,
    teaching: Teaching,
    *,
    progress: Progress,
) -> SearchedTree | None:
    """Search the made-up rows for the tree that best follows the opinions, and count it on the real `rows`.

    Give None if the result would undo a forced split, which only a search on real rows can keep.
    """
    held, lost = held_nodes(dataset, rows, params.forced, target)
    made_up, amounts = taught_rows(dataset, rows, teaching)
    classes = made_up.outcomes.classes
    weights = made_up.outcomes.row_weights
    lines = np.arange(len(classes))
    binned = binned_rows(made_up, lines, held_codes(held, dataset), 1.0, amounts)
    noise = noise_of(dataset, rows, teaching)
    usual = _taught_objective(made_up, amounts, len(rows), noise, params, target)
    work = _work_for(binned, len(rows) * len(dataset.features))
    skeleton = skeleton_of(held, binned, Mover(binned, usual, most_depth(params)))
    most_leaves = max(params.max_leaves or 1, n_leaves(skeleton))

    def search(objective: Objective, share_of_the_work: float = 1.0) -> Search:
        mover = Mover(binned, objective, most_depth(params))
        return Search(mover, most_leaves, share_of_the_work * work, progress)

    def finished(nodes: Ints, objective: Objective) -> SearchedTree | None:
        """Drop the splits that the real rows do not support, and assemble. If a held one goes, give None."""
        nodes = nodes.copy()
        nodes[0, HELD] = skeleton[0, HELD]  # This releases a root that only `_starting_with` held.
        nodes = without_thin_splits(
            nodes, binned, dataset, rows, max(params.min_leaf or 0.0, usual.min_leaf / 2)
        )
        if np.count_nonzero(nodes[:, HELD]) != np.count_nonzero(skeleton[:, HELD]):
            return None
        nodes = _without_idle_splits(nodes, binned, dataset, rows, target)
        tree, line_of = assembled(dataset, rows, binned, nodes, held, params, target, round_thresholds=True)
        return SearchedTree(tree, lost, binned, objective, nodes, line_of)

    @memoised
    def merit(option: SearchedTree) -> float:
        assert amounts is not None
        tallies = Tally(classes, amounts), Tally(np.zeros_like(classes), weights - amounts)
        in_own_class, in_class_0 = (
            route(option.tree, made_up.data.codes, lines, tally).arrivals for tally in tallies
        )
        return _merit(option.tree, in_own_class + in_class_0)

    if target.is_regression:
        return finished(search(usual).run(skeleton), usual)
    mild, strict = (usual._replace(error_weight=weight) for weight in _ERROR_WEIGHTS)
    nodes = search(mild).run(skeleton)
    mild_tree = finished(nodes, mild)
    strict_tree = finished(search(strict, _SHARE_FOR_ADAPTING).improved(nodes), strict)
    options = [option for option in (mild_tree, strict_tree) if option is not None]
    best = max(options, key=merit, default=None)
    if best is None or best.nodes[0, HELD] or best.tree.n_leaves < 3:
        return best

    # A tree that starts with the strongest column is easier to read, so it wins unless it is clearly worse.
    root_mover = Mover(binned, usual, most_depth=1)
    strongest = _strongest_column(root_mover)
    if strongest in (-1, best.nodes[0, COLUMN]):
        return best
    nodes = search(best.objective, _SHARE_FOR_A_PLAIN_ROOT).run(_starting_with(strongest, root_mover))
    plainer = finished(nodes, best.objective)
    if plainer and merit(plainer) > merit(best) - _WORTH_OF_A_PLAIN_ROOT:
        return plainer
    return best


def _strongest_column(mover: Mover) -> int:
    """Find the column that gains most by itself, which a reader expects at the root; -1 if none gains."""
    stump = mover.grown(mover.all_rows(), mover.plain_growth(), leaves=2, depth=0)
    return int(stump[0, COLUMN])


def _starting_with(column: int, mover: Mover) -> Ints:
    """Make a skeleton that only holds the root to testing `column`."""
    nodes = np.vstack([mover.best_test_on(mover.all_rows(), column), leaf(), leaf()])
    nodes[0, HELD] = COLUMN_HELD
    return nodes


def _merit(tree: Tree, arrivals: Floats) -> float:
    """Score a tree by its mean AUC over the classes, minus its loss per row. More is better.

    Without costs, that ranks trees as accuracy plus AUC does. `arrivals` has, for each node, the class
    weights of the rows to score on.
    """
    is_leaf = tree.branches == 0
    aucs = []
    predicts_as = tree.predicts_as[is_leaf]
    rates = tree.statistics[predicts_as] / tree.weight[predicts_as, None]
    at_leaves = arrivals[is_leaf]
    for label in np.flatnonzero(at_leaves.any(axis=0)):
        ranks = np.unique(rates[:, label], return_inverse=True)[1]
        positives = np.bincount(ranks, at_leaves[:, label])
        negatives = np.bincount(ranks, at_leaves.sum(axis=1) - at_leaves[:, label])
        negatives_below = np.cumsum(negatives) - negatives / 2  # A tie counts half.
        aucs.append(positives @ negatives_below / (positives.sum() * negatives.sum() or 1))
    loss = tree.target.loss(at_leaves, tree.prediction[is_leaf]).sum() / at_leaves.sum()
    return float(np.mean(aucs) - loss)


def _objectives_for_real_rows(dataset: Dataset, rows: Ints, target: Target) -> list[str]:
    """List the values of `objective` under which to search the real rows, when the tree is not taught."""
    if target.is_regression or len(rows) < FEWEST_TAUGHT_ROWS:
        return ["errors"]
    outcomes = dataset.outcomes
    by_class = np.bincount(outcomes.classes[rows], outcomes.row_weights[rows], dataset.data.n_classes)
    if by_class.max() >= (1 - RARE_SHARE) * by_class.sum():
        # The prediction hardly ever changes, so counting errors finds few splits.
        return ["overall", "log_loss"]
    return ["overall"]


def overall_tree(
    dataset: Dataset,
    rows: Ints,
    params: TreeParams,
    target: Target,
    unbinned: Callable[[], Dataset],
    cache: StageCache,
    progress: Progress,
) -> SearchedTree:
    """Find the compact tree for the objective "overall".

    A small, noisy table is taught by the ensembles. Any other is searched on its real rows.
    """
    params = in_force(params)
    limits.SEARCHED_LEAVES.check(params.max_leaves or 1)
    teaching = teaching_for(dataset, rows, unbinned, cache, progress)
    if teaching and is_noisy(dataset, rows, teaching):
        taught = cache.run(_taught_tree, dataset, rows, params, target, teaching, progress=progress)
        if taught is not None:
            return taught
    options = []
    round_thresholds = True  # A stage takes its inputs by position.
    for objective in _objectives_for_real_rows(dataset, rows, target):
        settings = params.model_copy(update={"objective": objective})
        options.append(
            cache.run(search_tree, dataset, rows, settings, target, round_thresholds, progress=progress)
        )
    if len(options) == 1:
        return options[0]
    return max(options, key=lambda option: _merit(option.tree, option.tree.statistics))
