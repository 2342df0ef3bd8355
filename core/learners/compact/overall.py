"""The compact tree that does best on unseen rows. docs/algorithms.md gives the method."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache as once

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, COLUMN_HELD, ENTROPY, HELD, SQUARES, Objective
from gainly.core.kernels.route import Tally
from gainly.core.learners.compact.assembly import assembled
from gainly.core.learners.compact.fitting import SearchedTree, most_depth, search_tree, skeleton_of
from gainly.core.learners.compact.forced_top import held_codes, held_nodes
from gainly.core.learners.compact.moves import Growth, Mover, leaf, n_leaves, subtree_ends
from gainly.core.learners.compact.objective import regrets
from gainly.core.learners.compact.problem import BinnedRows, binned_rows
from gainly.core.learners.compact.search import Search
from gainly.core.learners.ensembles.teacher import Teaching, teach
from gainly.core.models.routes import route
from gainly.core.models.targets import RARE_SHARE, Target
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.recipe.parameters import TreeParams, in_force
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE

# With more rows, more classes or more cells, the real rows show a small tree all that it can learn.
_MOST_ROWS = 8_000
_MOST_CLASSES = 12
_MOST_CELLS = 1_000_000
_FEWEST_ROWS = 50
# The first search gets its work by the made-up cells that differ, and on a larger table by the real ones.
_LEAST_WORK = 4e6
_USUAL_WORK = 2.5e7
_MOST_WORK = 1.5e8
_WORK_PER_CELL = 1_500
_SHARE_FOR_ADAPTING, _SHARE_FOR_A_PLAIN_ROOT = 0.15, 0.3  # of that work, on top of it
# These were chosen by cross-validation on the tables of benchmarks/tuning-tables.csv.
_PRICES = {ENTROPY: 0.3, SQUARES: 0.8}  # See `Objective.price`.
_LEAST_ROWS = 7.0
_ERROR_WEIGHTS = 1.0, 4.0  # of `Objective`. A tree is sought under the first, and adapted to the second.
_LEAST_GAIN = 0.1  # of the impurity of one row. Chance alone gains about ten times as much.
_LEAST_NOISE = {False: 0.12, True: 0.05}  # for classes and numbers. Opinions would blur a cleaner table.
_NOISE_PER_ROW = 5e-5  # The more rows there are, the more noise they overcome by themselves.
_LEAST_SHARE = 0.01  # A smaller share of a class in a made-up row is left out.
_WORTH_OF_A_PLAIN_ROOT = 0.004  # of the merit


def _taught_rows(dataset: Dataset, rows: Ints, teaching: Teaching) -> tuple[Dataset, Floats | None]:
    """The made-up rows as a dataset that weighs as much as the real one, and the amounts of their classes.

    A row has a line for each class but class 0, whose share is added to the weight of the row's first line.
    """
    codes = dataset.data.codes
    opinions = teaching.opinions
    amounts = None
    weights = dataset.outcomes.row_weights[teaching.bases]
    weights = weights * dataset.outcomes.row_weights[rows].sum() / weights.sum()
    if dataset.outcomes.is_regression:
        lines = np.arange(len(weights))
        outcomes = Outcomes(np.zeros(len(lines), np.int32), weights, opinions[:, 0])
    else:
        has_line = opinions > _LEAST_SHARE
        shares = opinions * has_line * weights[:, None]
        has_line[:, 0] = ~has_line[:, 1:].any(axis=1)
        lines, classes = np.nonzero(has_line)
        amounts = shares[lines, classes] * (classes > 0)
        outcomes = Outcomes(classes, amounts + shares[lines, 0] * (np.diff(lines, prepend=-1) > 0))
    narrow, wide = (np.empty((len(block), len(lines)), block.dtype) for block in (codes.narrow, codes.wide))
    for column, slot in enumerate(codes.slot.tolist()):
        (narrow if slot >= 0 else wide)[max(slot, ~slot)] = codes.of(column)[teaching.sources[column]][lines]
    data = dataset.data._replace(codes=codes._replace(narrow=narrow, wide=wide))
    return replace(dataset, data=data, outcomes=outcomes), amounts


def _noise(dataset: Dataset, rows: Ints, teaching: Teaching) -> float:
    """The share of the outcomes' variance that the opinions leave."""
    outcomes = dataset.outcomes[rows]
    actual = (
        outcomes.values[:, None]
        if outcomes.is_regression
        else np.eye(dataset.data.n_classes)[outcomes.classes]
    )
    made_up = teaching.opinions[len(rows) :]
    return float(np.clip(1 - made_up.var(axis=0).sum() / (actual.var(axis=0).sum() or 1), 0.02, 1))


def supported(nodes: Ints, binned: BinnedRows, dataset: Dataset, rows: Ints, min_leaf: float) -> Ints:
    """Drop each split that leaves one side too few real rows, and keep its other side."""
    after = subtree_ends(nodes)
    kept = []
    pending = [(0, rows)]
    while pending:
        line, here = pending.pop()
        if (column := int(nodes[line, COLUMN])) < 0:
            kept.append(line)
            continue
        sides = binned.sides_of(nodes[line])[dataset.data.codes.of(column)[here]]
        weights = np.bincount(sides, dataset.outcomes.row_weights[here], 2)
        children = (line + 1, int(after[line + 1]))
        if weights.min() < (TIE if nodes[line, HELD] else min_leaf):
            pending.append((children[int(weights.argmax())], here))
        else:
            kept.append(line)
            pending += [(children[side], here[sides == side]) for side in (1, 0)]
    return np.asarray(nodes[kept])


def _without_idle_splits(
    nodes: Ints, binned: BinnedRows, dataset: Dataset, rows: Ints, target: Target
) -> Ints:
    """Cut off each subtree that tells the real rows apart hardly at all."""
    after = subtree_ends(nodes)
    groups = np.zeros(len(rows), np.int64)

    def impurity(here: Ints) -> float:
        statistics = target.tally(dataset.outcomes[here], groups[: len(here)], 1, dataset.data.n_classes)
        return float(target.weighted_impurity(statistics)[0])

    least = _LEAST_GAIN * impurity(rows) / len(rows)
    kept: dict[int, tuple[Ints, float]] = {}
    parts = {0: rows}
    for line in np.flatnonzero(nodes[:, COLUMN] >= 0).tolist():
        sides = binned.sides_of(nodes[line])[dataset.data.codes.of(int(nodes[line, COLUMN]))[parts[line]]]
        parts |= {line + 1: parts[line][sides == 0], int(after[line + 1]): parts[line][sides == 1]}
    for line in reversed(range(len(nodes))):
        kept[line] = nodes[line : line + 1], impurity(parts[line])
        if nodes[line, COLUMN] >= 0:
            first, one = kept[line + 1]
            second, other = kept[int(after[line + 1])]
            is_idle = kept[line][1] - one - other <= least and not nodes[line, HELD]
            kept[line] = (
                (leaf(), kept[line][1]) if is_idle else (np.vstack([nodes[line], first, second]), one + other)
            )
    return kept[0][0]


def _work_for(made_up: BinnedRows, real_cells: int) -> float:
    usual = min(_WORK_PER_CELL * made_up.problem.by_row.size, _USUAL_WORK)
    return max(_LEAST_WORK, usual, min(_WORK_PER_CELL * real_cells, _MOST_WORK))


def _taught_tree(
    dataset: Dataset,
    rows: Ints,
    params: TreeParams,
    target: Target,
    teaching: Teaching,
    *,
    progress: Progress,
) -> SearchedTree | None:
    """None if the made-up rows would undo a forced split, which only real rows can keep."""
    held, lost = held_nodes(dataset, rows, params.forced, target)
    made_up, amounts = _taught_rows(dataset, rows, teaching)
    classes = made_up.outcomes.classes
    weights = made_up.outcomes.row_weights
    lines = np.arange(len(classes))
    binned = binned_rows(made_up, lines, held_codes(held, dataset), 1.0, amounts)
    total = weights.sum()
    noise = _noise(dataset, rows, teaching)
    by_class = np.bincount(classes, amounts, binned.n_classes)
    by_class[0] = total - by_class[1:].sum()
    measure = SQUARES if target.is_regression else ENTROPY
    unit = total / len(rows)
    min_leaf = max(params.min_leaf or 0.0, min(_LEAST_ROWS * noise * unit, total / 40), TIE)
    prior = np.maximum(by_class / total, TIE)
    usual = Objective(
        measure,
        regrets(target.costs, prior),
        prior,
        min_leaf,
        _PRICES[measure] * noise * unit,
        0.0,
        TIE * total,
    )

    work = _work_for(binned, len(rows) * len(dataset.features))
    skeleton = skeleton_of(held, binned, Mover(binned, usual, most_depth(params)))
    most_leaves = max(params.max_leaves or 1, n_leaves(skeleton))

    def search(objective: Objective, share_of_the_work: float = 1.0) -> Search:
        return Search(
            Mover(binned, objective, most_depth(params)), most_leaves, share_of_the_work * work, progress
        )

    def finished(nodes: Ints, objective: Objective) -> SearchedTree | None:
        nodes = nodes.copy()
        nodes[0, HELD] = skeleton[0, HELD]
        nodes = supported(nodes, binned, dataset, rows, max(params.min_leaf or 0.0, min_leaf / 2))
        if np.count_nonzero(nodes[:, HELD]) != np.count_nonzero(skeleton[:, HELD]):
            return None
        nodes = _without_idle_splits(nodes, binned, dataset, rows, target)
        tree, line_of = assembled(dataset, rows, binned, nodes, held, params, target, is_round=True)
        return SearchedTree(tree, lost, binned, objective, nodes, line_of)

    @once
    def merit(option: SearchedTree) -> float:
        assert amounts is not None
        tallies = Tally(classes, amounts), Tally(0 * classes, weights - amounts)
        own, rest = (route(option.tree, made_up.data.codes, lines, tally).arrivals for tally in tallies)
        return _merit(option.tree, own + rest)

    if target.is_regression:
        return finished(search(usual).run(skeleton), usual)
    mild, strict = (usual._replace(error_weight=weight) for weight in _ERROR_WEIGHTS)
    nodes = search(mild).run(skeleton)
    options = finished(nodes, mild), finished(search(strict, _SHARE_FOR_ADAPTING).improved(nodes), strict)
    best = max(filter(None, options), key=merit, default=None)
    if best is None or best.nodes[0, HELD] or best.tree.n_leaves < 3:
        return best
    if (strongest := _strongest_column(mover := Mover(binned, usual, 1))) in (-1, best.nodes[0, COLUMN]):
        return best
    nodes = search(best.objective, _SHARE_FOR_A_PLAIN_ROOT).run(_starting_with(strongest, mover))
    plainer = finished(nodes, best.objective)
    return plainer if plainer and merit(plainer) > merit(best) - _WORTH_OF_A_PLAIN_ROOT else best


def _strongest_column(mover: Mover) -> int:
    """The column that gains most by itself, which a reader expects at the root; -1 if none gains."""
    return int(
        mover.grown(mover.all_rows(), Growth(ENTROPY, 0.0, mover.columns, mover.columns), 2, 0)[0, COLUMN]
    )


def _starting_with(column: int, mover: Mover) -> Ints:
    nodes = np.vstack([mover.test_on(mover.all_rows(), column), leaf(), leaf()])
    nodes[0, HELD] = COLUMN_HELD
    return nodes


def _merit(tree: Tree, arrivals: Floats) -> float:
    """The tree's accuracy plus its mean AUC, on rows that bring these class weights to its nodes."""
    is_leaf = tree.branches == 0
    areas = []
    rates = tree.statistics[is_leaf] / tree.weight[is_leaf, None]
    met = arrivals[is_leaf]
    for label in np.flatnonzero(met.any(axis=0)):
        ranks = np.unique(rates[:, label], return_inverse=True)[1]
        inside, outside = (
            np.bincount(ranks, part) for part in (met[:, label], met.sum(axis=1) - met[:, label])
        )
        areas.append(inside @ (np.cumsum(outside) - outside / 2) / (inside.sum() * outside.sum() or 1))
    loss = tree.target.loss(met, tree.prediction[is_leaf]).sum() / met.sum()
    return float(np.mean(areas) - loss)


def overall_tree(
    dataset: Dataset,
    rows: Ints,
    params: TreeParams,
    target: Target,
    unbinned: Callable[[], Dataset],
    cache: StageCache,
    progress: Progress,
) -> SearchedTree:
    params = in_force(params)
    limits.SEARCHED_LEAVES.check(params.max_leaves or 1)
    n_classes = dataset.data.n_classes
    n_cells = len(rows) * len(dataset.features)
    options: list[SearchedTree] = []
    if _FEWEST_ROWS <= len(rows) <= _MOST_ROWS and n_classes <= _MOST_CLASSES and n_cells <= _MOST_CELLS:
        teaching = cache.run(teach, unbinned(), rows, progress=progress)
        more = 0.0 if target.is_regression else _NOISE_PER_ROW * len(rows)
        is_noisy = _noise(dataset, rows, teaching) > _LEAST_NOISE[target.is_regression] + more
        if is_noisy and (
            taught := cache.run(_taught_tree, dataset, rows, params, target, teaching, progress=progress)
        ):
            return taught
    shares = np.bincount(dataset.outcomes.classes[rows], dataset.outcomes.row_weights[rows], n_classes)
    objectives = ["errors" if target.is_regression or len(rows) < _FEWEST_ROWS else "overall"]
    if objectives == ["overall"] and shares.max() >= (1 - RARE_SHARE) * shares.sum():
        # The prediction hardly ever changes, so counting errors finds few splits.
        objectives.append("log_loss")
    for objective in objectives:
        plain = params.model_copy(update={"objective": objective})
        options.append(cache.run(search_tree, dataset, rows, plain, target, True, progress=progress))
    return (
        max(options, key=lambda found: _merit(found.tree, found.tree.statistics))
        if options[1:]
        else options[0]
    )
