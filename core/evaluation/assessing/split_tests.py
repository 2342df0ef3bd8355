"""Is a split real? Test it on rows that did not choose it. docs/algorithms.md gives the method."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.assessing.stability import counterpart, question_at
from gainly.core.evaluation.run import Run, run
from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.evaluation.uncertainty import Z_95, p_of_t, t_of, wilson_interval
from gainly.core.i18n.messages import Message
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import changed
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress, silently

SIGNIFICANT = 0.05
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
    sample, label = test.sample[inside], None
    if isinstance(test, Predictions):
        expected = statistics / np.maximum(statistics.sum(axis=1, keepdims=True), 1e-12)
        outcomes = np.equal.outer(test.actual[inside], np.arange(len(model.classes))).astype(np.float64)
        label = (
            int(np.ptp(expected[np.unique(branches)], axis=0).argmax())
            if model.positive is None
            else model.positive
        )
    else:
        expected, outcomes = statistics[:, 1:2], test.actual[inside, None]
    forecast, seen = (
        part - np.average(part, axis=0, weights=sample.weights) for part in (expected[branches], outcomes)
    )
    # The error is that under no difference, which keeps small samples from seeming surer than they are.
    products = (forecast * seen).sum(axis=1)
    lead, (error, freedom) = (
        float(np.average(products, weights=sample.weights)),
        sample.standard_error(products),
    )
    p = p_of_t(lead / error, max(freedom, min(sample.n_units - 1, 10))) if 0 < error < math.inf else 1.0
    split, values = model.split(node), outcomes[:, label or 0]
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
    return SplitTest(p, bool(lead > 0 and p < SIGNIFICANT), label, tuple(rates))


def _on_test_rows(model: FittedModel, test: Scored) -> dict[int, SplitTest]:
    """A row that is shared out counts where most of it goes."""
    tree, found = model.tree, {}
    inside, lineages = {0: np.arange(len(test.rows))}, test.ends_in(model).copy()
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
    tree, ends = model.tree, test.ends_in(model)
    branch = np.full(len(tree), -1)
    branch[tree.children(node)] = range(tree.branches[node])
    for nodes in tree.internal_nodes_by_level:
        below = tree.children_of(nodes)
        branch[below] = np.maximum(branch[below], branch[tree.parent[below]])
    inside = np.flatnonzero(branch[ends] >= 0)
    return _test_of(model, test, node, inside, branch[ends[inside]])


def split_tests(result: Run, cache: StageCache = NO_CACHE, progress: Progress = silently) -> SplitTests:
    model, test = result.model, result.test
    if test and len(test.folds) == 1:
        return SplitTests(_on_test_rows(model, test), test.source)
    splits = np.flatnonzero(model.tree.branches).tolist()
    holding_out = changed(result.recipe, {("evaluate", "method"): "holdout", ("evaluate", "share"): 0.3})
    try:
        proxy = run(replace(result.setup, recipe=holding_out, test=None), cache, progress)
    except GainlyError:  # There are too few rows to hold any out.
        return SplitTests(dict.fromkeys(splits, SplitTest()), None)
    tested, found = _on_test_rows(proxy.model, proxy.test) if proxy.test else {}, {}
    for node in splits:
        place = counterpart(model, node, proxy.model)
        is_same = place is not None and question_at(proxy.model, place) == question_at(model, node)
        found[node] = tested.get(place or 0, SplitTest()) if is_same else SplitTest()
        if (label := found[node].label) is not None:
            found[node] = found[node]._replace(label=model.target.position_of(proxy.model.classes[label]))
    return SplitTests(found, proxy.test.source if proxy.test else None, is_by_proxy=True)


def unsupported(model: FittedModel, tests: SplitTests) -> list[int]:
    """The highest splits that do not hold, and have none below them that does."""
    tree, found = model.tree, list[int]()
    holding = {above for node, test in tests.by_node.items() if test.holds for above in tree.lineage(node)}
    for node, test in tests.by_node.items():
        if test.holds is False and node not in holding and set(found).isdisjoint(tree.lineage(node)):
            found.append(node)
    return found


def pruning_unsupported(model: FittedModel, tests: SplitTests) -> Changes:
    """The change that makes them leaves. The other leaves are held too, or a search would rearrange them."""
    tree, cut = model.tree, set(unsupported(model, tests))
    leaves = [
        node for node in np.flatnonzero(tree.branches == 0).tolist() if cut.isdisjoint(tree.lineage(node))
    ]
    kept = [choice for choice in model.recipe.tree.forced if choice.column is not None]
    kept = [
        choice
        for choice in kept
        if (node := model.node_at(choice.path)) is not None and cut.isdisjoint(tree.lineage(node))
    ]
    held = [Forced(path=model.path_to(node)) for node in (*sorted(cut), *leaves) if tree.weight[node] > 0]
    return {
        ("tree", "forced"): [choice.as_dict() for choice in (*kept, *held)],
        ("evaluate", "tuned_on_test"): True,
    }
