"""Is a split real? Test it on rows that did not choose it. docs/algorithms.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.assessing.stability import counterpart, split_column_at
from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run, run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.uncertainty import Z_95, Sample, critical_t, p_of_t, wilson_interval
from gainly.core.i18n.messages import Message
from gainly.core.learners.hand_pruning import removable_splits
from gainly.core.learners.subtrees import protected_nodes
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import for_refitting
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import changed
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress, silently

SIGNIFICANT = 0.05  # A split holds only with a p-value below this.
# The change that holds rows out, so that splits can be tested.
HOLDING_OUT: Changes = {("evaluate", "method"): "holdout", ("evaluate", "share"): 0.3}
_FEWEST_UNITS = 5  # A test needs this many independent rows or groups in each of two branches.
_LEAST_FREEDOM = 10  # A test gets at least these degrees of freedom, if it has the units for them.
_MOST_BRANCHES_SHOWN = 6


class BranchRate(NamedTuple):
    """The outcome of the test rows in one branch of a split."""

    label: Message
    rows: int
    value: float  # the rate of the split's `label`, or the mean
    low: float  # `low` and `high` are the ends of its 95% interval.
    high: float


class SplitTest(NamedTuple):
    """What the test rows say of one split. `p` and `holds` are None if it could not be tested."""

    p: float | None = None
    holds: bool | None = None
    label: int | None = None  # the class whose rates `branches` give
    branches: tuple[BranchRate, ...] = ()
    n_unlisted: int = 0  # branches that rows reached, beyond those in `branches`
    needs_holdout: bool = False  # The tree that stood in for this one does not make the split.


class SplitTests(NamedTuple):
    """The tests of all the splits of a tree."""

    by_node: dict[int, SplitTest]
    source: Message | None  # which rows tested them
    is_by_proxy: bool = False  # They were tested as a tree on fewer rows makes them.


def _branch_rate(test: Scored, inside: Ints, values: Floats, label: Message, is_share: bool) -> BranchRate:
    """Give the mean of `values` with its 95% interval. They belong to the test rows at `inside`."""
    sample = test.sample[inside]
    mean = float(np.average(values, weights=sample.weights))
    if is_share:
        low, high = map(float, wilson_interval(mean, sample.effective_rows(values)))
    else:
        error, freedom = sample.standard_error(values - mean)
        margin = float(critical_t(Z_95, freedom)) * error
        low = mean - margin
        high = mean + margin
    return BranchRate(label, len(inside), mean, low, high)


def _test_covariance(sample: Sample, forecasts: Floats, outcomes: Floats) -> tuple[float, float]:
    """Give the covariance of the rows' forecasts and outcomes, and its p-value by a t-test.

    Both have a column for each class, or one column for a number.
    """
    forecasts = forecasts - np.average(forecasts, axis=0, weights=sample.weights)
    outcomes = outcomes - np.average(outcomes, axis=0, weights=sample.weights)
    products = (forecasts * outcomes).sum(axis=1)
    covariance = float(np.average(products, weights=sample.weights))
    # The error is that under no difference, which keeps small samples from seeming surer than they are.
    error, freedom = sample.standard_error(products)
    if not 0 < error < math.inf:
        return covariance, 1.0
    least_freedom = min(sample.n_units - 1, _LEAST_FREEDOM)
    return covariance, p_of_t(covariance / error, max(freedom, least_freedom))


def _test_split(model: FittedModel, test: Scored, node: int, inside: Ints, branches: Ints) -> SplitTest:
    """Test whether the rows' outcomes differ between a split's branches as they did in training.

    `inside` gives the positions of the test rows that passed the node, and `branches` the branch that each
    took.
    """
    statistics = model.unweighted_statistics[list(model.tree.children(node))]
    reached = np.unique(branches)
    sizes = sorted((test.sample[inside[branches == branch]].n_units for branch in reached), reverse=True)
    if len(sizes) < 2 or sizes[1] < _FEWEST_UNITS:
        return SplitTest()
    sample = test.sample[inside]
    label = None
    if isinstance(test, Predictions):
        expected = statistics / np.maximum(statistics.sum(axis=1, keepdims=True), 1e-12)
        outcomes = np.equal.outer(test.actual[inside], np.arange(len(model.classes))).astype(np.float64)
        label = model.positive
        if label is None:  # Show the class whose share differs most between the branches.
            label = int(np.ptp(expected[reached], axis=0).argmax())
    else:
        expected = statistics[:, 1:2]  # each branch's mean, as a matrix of one column
        outcomes = test.actual[inside, None]
    covariance, p = _test_covariance(sample, expected[branches], outcomes)
    holds = bool(covariance > 0 and p < SIGNIFICANT)
    split = model.split(node)
    is_share = label is not None
    values = outcomes[:, 0 if label is None else label]
    rates = []
    for branch in reached.tolist()[:_MOST_BRANCHES_SHOWN]:
        in_branch = branches == branch
        condition = split.condition(branch).label()
        rates.append(_branch_rate(test, inside[in_branch], values[in_branch], condition, is_share))
    n_unlisted = max(len(sizes) - _MOST_BRANCHES_SHOWN, 0)
    return SplitTest(p, holds, label, tuple(rates), n_unlisted)


def _test_every_split(model: FittedModel, test: Scored) -> dict[int, SplitTest]:
    """Test each split on the test rows that reach it. A shared-out row counts where most of it goes."""
    tree = model.tree
    by_node = {}
    rows_at = {0: np.arange(len(test.rows))}
    ends = test.ends_in(model).copy()
    depth = np.zeros(len(tree), np.int64)
    for level, nodes in enumerate(tree.internal_nodes_by_level, 1):
        depth[tree.children_of(nodes)] = level
    for node in np.flatnonzero(tree.branches).tolist():
        rows = rows_at.pop(node)
        rows = rows[ends[rows] != node]
        # Climb from where each row ended up to the child of this node that it went through.
        child_of_row = ends[rows]
        while True:
            is_deeper = depth[child_of_row] > depth[node] + 1
            if not is_deeper.any():
                break
            child_of_row = np.where(is_deeper, tree.parent[child_of_row], child_of_row)
        for child in tree.children(node):
            if tree.branches[child]:
                rows_at[child] = rows[child_of_row == child]
        by_node[node] = _test_split(model, test, node, rows, child_of_row - tree.first_child[node])
    return by_node


def one_split_tested(model: FittedModel, test: Scored, node: int) -> SplitTest:
    """Test one split on test rows that form a single fold.

    It gives what `split_tests` would, without the work for all the other splits.
    """
    tree = model.tree
    ends = test.ends_in(model)
    branch = np.full(len(tree), -1)  # for each node, the split's branch that leads to it, or -1
    branch[tree.children(node)] = range(tree.branches[node])
    for nodes in tree.internal_nodes_by_level:
        below = tree.children_of(nodes)
        branch[below] = np.maximum(branch[below], branch[tree.parent[below]])
    inside = np.flatnonzero(branch[ends] >= 0)
    return _test_split(model, test, node, inside, branch[ends[inside]])


def split_tests(result: Run, cache: StageCache = NO_CACHE, progress: Progress = silently) -> SplitTests:
    """Test every split of a run's tree on rows that did not choose it.

    Under cross-validation, or without test rows, the tree has learned every row. A proxy tree is then grown
    with some rows held out, and a split is tested where the proxy asks about the same column.
    """
    if result.is_test_hidden:  # A proxy would be tested on some of the hidden rows.
        raise GainlyError(TEST_IS_HIDDEN)
    model = result.model
    test = result.test
    if test and len(test.folds) == 1:
        return SplitTests(_test_every_split(model, test), test.source)
    splits = np.flatnonzero(model.tree.branches).tolist()
    holding_out = changed(for_refitting(result.recipe), HOLDING_OUT)
    try:
        proxy = run(replace(result.setup, recipe=holding_out, test=None), cache, progress)
    except GainlyError:  # There are too few rows to hold any out.
        return SplitTests(dict.fromkeys(splits, SplitTest()), None)
    proxy_tests = _test_every_split(proxy.model, proxy.test) if proxy.test else {}
    by_node = {}
    for node in splits:
        proxy_node = counterpart(model, node, proxy.model)
        if proxy_node is None or split_column_at(proxy.model, proxy_node) != split_column_at(model, node):
            by_node[node] = SplitTest(needs_holdout=True)
            continue
        outcome = proxy_tests.get(proxy_node, SplitTest())
        if outcome.label is not None:  # Each tree numbers its classes in its own way.
            class_name = proxy.model.classes[outcome.label]
            outcome = outcome._replace(label=model.target.position_of(class_name))
        by_node[node] = outcome
    return SplitTests(by_node, proxy.test.source if proxy.test else None, is_by_proxy=True)


def prunable_splits(result: Run, tests: SplitTests) -> list[int]:
    """List the highest splits that fail their test, have none below them that holds, and can be removed.

    A test of a proxy tree's split is no reason to prune this tree, so tests by proxy give an empty list.
    """
    if tests.is_by_proxy:
        return []
    tree = result.model.tree
    stays = protected_nodes(tree)
    for node, test in tests.by_node.items():
        if test.holds:
            stays[tree.lineage(node)] = True
    failing: list[int] = []
    for node, test in tests.by_node.items():
        if test.holds is False and not stays[node] and set(failing).isdisjoint(tree.lineage(node)):
            failing.append(node)
    # `removable_splits` goes by the nodes' numbers in the tree that still has its pruned nodes.
    in_pruned_tree = np.flatnonzero(result.fit.pruned_tree.live)
    allowed = set(removable_splits(result.fit, in_pruned_tree[failing].tolist()))
    return [node for node in failing if in_pruned_tree[node] in allowed]


def splits_under(tree: Tree, nodes: Sequence[int]) -> list[int]:
    """These splits, and all the splits below them."""
    return np.flatnonzero(tree.subtrees(nodes) & (tree.branches > 0)).tolist()


def pruning_at(model: FittedModel, nodes: Sequence[int]) -> Changes:
    """The change that makes leaves of these splits, and leaves the rest of the tree as it is."""
    added = [
        Forced(path=model.path_to(node), column=model.split(node).feature.name, pruned=True) for node in nodes
    ]

    def is_still_needed(choice: Forced) -> bool:
        """An earlier pruning goes if it no longer applies, or if a new one lies above it."""
        if not choice.pruned:
            return True
        node = model.node_at(choice.path)
        if node is None or model.tree.stop[node] != StopReason.DID_NOT_HOLD:
            return False
        return set(nodes).isdisjoint(model.tree.lineage(node))

    kept = filter(is_still_needed, model.recipe.tree.forced)
    return {("tree", "forced"): [choice.as_dict() for choice in (*kept, *added)]}
