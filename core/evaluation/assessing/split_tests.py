"""Is a split real? Test it on rows that did not choose it. docs/algorithms.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.assessing.stability import counterpart, question_at
from gainly.core.evaluation.run import Run, run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.uncertainty import Z_95, p_of_t, t_of, wilson_interval
from gainly.core.i18n.messages import Message
from gainly.core.learners.hand_pruning import removable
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

SIGNIFICANT = 0.05
HOLDING_OUT: Changes = {("evaluate", "method"): "holdout", ("evaluate", "share"): 0.3}
_FEWEST_UNITS = 5  # in the second largest branch
_MOST_BRANCHES_SHOWN = 6


class BranchRate(NamedTuple):
    label: Message
    rows: int
    value: float  # the rate of the split's `label`, or the mean
    low: float
    high: float


class SplitTest(NamedTuple):
    p: float | None = None
    holds: bool | None = None
    label: int | None = None  # the class whose rates `branches` give
    branches: tuple[BranchRate, ...] = ()
    n_unlisted: int = 0  # branches that rows reached, beyond those in `branches`
    needs_holdout: bool = False  # The tree that stood in for this one does not make the split.


class SplitTests(NamedTuple):
    by_node: dict[int, SplitTest]
    source: Message | None  # which rows tested them
    is_by_proxy: bool = False  # They were tested as a tree on fewer rows makes them.


def _rate(test: Scored, inside: Ints, values: Floats, label: Message, is_share: bool) -> BranchRate:
    sample = test.sample[inside]
    mean = float(np.average(values, weights=sample.weights))
    if is_share:
        low, high = map(float, wilson_interval(mean, sample.effective_rows(values)))
    else:
        error, freedom = sample.standard_error(values - mean)
        low, high = (mean + sign * float(t_of(Z_95, freedom)) * error for sign in (-1, 1))
    return BranchRate(label, len(inside), mean, low, high)


def _test_of(model: FittedModel, test: Scored, node: int, inside: Ints, branches: Ints) -> SplitTest:
    """Whether the rows' outcomes differ between the branches in the way that training led one to expect."""
    statistics = model.unweighted_statistics[list(model.tree.children(node))]
    sizes = sorted(
        (test.sample[inside[branches == branch]].n_units for branch in np.unique(branches)), reverse=True
    )
    if len(sizes) < 2 or sizes[1] < _FEWEST_UNITS:
        return SplitTest()
    sample = test.sample[inside]
    label = None
    if isinstance(test, Predictions):
        expected = statistics / np.maximum(statistics.sum(axis=1, keepdims=True), 1e-12)
        outcomes = np.equal.outer(test.actual[inside], np.arange(len(model.classes))).astype(np.float64)
        label = (
            int(np.ptp(expected[np.unique(branches)], axis=0).argmax())
            if model.positive is None
            else model.positive
        )
    else:
        expected = statistics[:, 1:2]
        outcomes = test.actual[inside, None]
    forecast, seen = (
        part - np.average(part, axis=0, weights=sample.weights) for part in (expected[branches], outcomes)
    )
    # The error is that under no difference, which keeps small samples from seeming surer than they are.
    products = (forecast * seen).sum(axis=1)
    lead = float(np.average(products, weights=sample.weights))
    error, freedom = sample.standard_error(products)
    p = p_of_t(lead / error, max(freedom, min(sample.n_units - 1, 10))) if 0 < error < math.inf else 1.0
    split = model.split(node)
    values = outcomes[:, label or 0]
    rates = (
        _rate(
            test,
            inside[branches == branch],
            values[branches == branch],
            split.condition(branch).label(),
            label is not None,
        )
        for branch in np.unique(branches).tolist()[:_MOST_BRANCHES_SHOWN]
    )
    n_unlisted = max(len(sizes) - _MOST_BRANCHES_SHOWN, 0)
    return SplitTest(p, bool(lead > 0 and p < SIGNIFICANT), label, tuple(rates), n_unlisted)


def _on_test_rows(model: FittedModel, test: Scored) -> dict[int, SplitTest]:
    """A row that is shared out counts where most of it goes."""
    tree = model.tree
    found = {}
    inside = {0: np.arange(len(test.rows))}
    lineages = test.ends_in(model).copy()
    depth = np.zeros(len(tree), np.int64)
    for level, nodes in enumerate(tree.internal_nodes_by_level, 1):
        depth[tree.children_of(nodes)] = level
    for node in np.flatnonzero(tree.branches).tolist():
        rows = inside.pop(node)
        rows = rows[lineages[rows] != node]
        below = lineages[rows]
        while np.any(is_deeper := depth[below] > depth[node] + 1):
            below = np.where(is_deeper, tree.parent[below], below)
        inside |= {child: rows[below == child] for child in tree.children(node) if tree.branches[child]}
        found[node] = _test_of(model, test, node, rows, below - tree.first_child[node])
    return found


def one_split_tested(model: FittedModel, test: Scored, node: int) -> SplitTest:
    """What `split_tests` finds for one split on a single fold, without the work for all the others."""
    tree = model.tree
    ends = test.ends_in(model)
    branch = np.full(len(tree), -1)
    branch[tree.children(node)] = range(tree.branches[node])
    for nodes in tree.internal_nodes_by_level:
        below = tree.children_of(nodes)
        branch[below] = np.maximum(branch[below], branch[tree.parent[below]])
    inside = np.flatnonzero(branch[ends] >= 0)
    return _test_of(model, test, node, inside, branch[ends[inside]])


def split_tests(result: Run, cache: StageCache = NO_CACHE, progress: Progress = silently) -> SplitTests:
    model = result.model
    test = result.test
    if test and len(test.folds) == 1:
        return SplitTests(_on_test_rows(model, test), test.source)
    splits = np.flatnonzero(model.tree.branches).tolist()
    holding_out = changed(for_refitting(result.recipe), HOLDING_OUT)
    try:
        proxy = run(replace(result.setup, recipe=holding_out, test=None), cache, progress)
    except GainlyError:  # There are too few rows to hold any out.
        return SplitTests(dict.fromkeys(splits, SplitTest()), None)
    tested = _on_test_rows(proxy.model, proxy.test) if proxy.test else {}
    found = {}
    for node in splits:
        place = counterpart(model, node, proxy.model)
        is_same = place is not None and question_at(proxy.model, place) == question_at(model, node)
        found[node] = tested.get(place or 0, SplitTest()) if is_same else SplitTest(needs_holdout=True)
        if (label := found[node].label) is not None:
            found[node] = found[node]._replace(label=model.target.position_of(proxy.model.classes[label]))
    return SplitTests(found, proxy.test.source if proxy.test else None, is_by_proxy=True)


def unsupported(result: Run, tests: SplitTests) -> list[int]:
    """The highest splits that fail their test, have none below them that holds, and can be removed.

    A test of another tree's split is no reason to prune this tree, so those give none.
    """
    if tests.is_by_proxy:
        return []
    tree = result.model.tree
    stays = protected_nodes(tree)
    for node, test in tests.by_node.items():
        if test.holds:
            stays[tree.lineage(node)] = True
    found: list[int] = []
    for node, test in tests.by_node.items():
        if test.holds is False and not stays[node] and set(found).isdisjoint(tree.lineage(node)):
            found.append(node)
    in_pruned_tree = np.flatnonzero(result.fit.pruned_tree.live)
    allowed = set(removable(result.fit, in_pruned_tree[found].tolist()))
    return [node for node in found if in_pruned_tree[node] in allowed]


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
