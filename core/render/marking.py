"""Mark the cards that a change altered, or that are chosen elsewhere, and give them their charts."""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import pairwise

import numpy as np

from gainly.core.evaluation.assessing.split_tests import SplitTests
from gainly.core.explain.columns.histograms import histogram
from gainly.core.explain.working.node import explain_node
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.preparing.features import NumberFeature
from gainly.core.preparing.information import class_counts
from gainly.core.reading.table import Table
from gainly.core.recipe.conditions import members_of
from gainly.core.render.cards import MISSING, Card, Distribution

_BARS = 20


def _signatures(model: FittedModel) -> Callable[[int, bool], object]:
    tree = model.tree
    below = tree.sum_over_leaves(tree.errors + np.pi)  # One sum tells both their number and their errors.

    def signature(node: int, is_folded: bool) -> object:
        itself = model.written(tree.prediction[node]) if tree.stop[node] else model.split(node).as_dict()
        return itself, round(float(below[node]), 6) if is_folded else None

    return signature


def _counterpart(model: FittedModel, node: int, earlier: FittedModel, above: int | None) -> int | None:
    """The node that took the same branch in the earlier tree, even if the cut above it has moved."""
    if above is None or not earlier.tree.branches[above]:
        return None
    split, branch = model.branch_to(node)
    before = earlier.split(above)
    same = earlier.follow(above, model.step_to(node))
    is_alike = before.feature.name == split.feature.name and len(before) == len(split)
    return earlier.tree.children(above)[branch] if same is None and is_alike else same


def mark_changes(cards: Iterable[Card], model: FittedModel, earlier: FittedModel) -> None:
    """Mark the cards that differ from the earlier tree. A folded card also stands for the nodes under it."""
    now = _signatures(model)
    then = _signatures(earlier)
    counterparts: dict[Card, int | None] = {}
    for card in cards:
        if card.is_stub or "pruned" in card.marks:
            continue
        before = counterparts[card] = (
            _counterpart(model, card.node, earlier, counterparts[card.parent])
            if card.parent
            else earlier.node_at(model.path_to(card.node))
        )
        is_folded = card.is_folded and not card.colour
        if before is None or then(before, is_folded) != now(card.node, is_folded):
            card.marks.add("changed")


def mark_tests(cards: Iterable[Card], model: FittedModel, tested: FittedModel, tests: SplitTests) -> None:
    for card in cards:
        node = None if card.is_stub else tested.node_at(model.path_to(card.node))
        if node is not None and node in tests.by_node:
            card.marks.add({True: "holds", False: "fails", None: "untested"}[tests.by_node[node].holds])


def mark(cards: Iterable[Card], tree: Tree, nodes: Collection[int], name: str) -> None:
    """Mark the cards of these nodes. A folded card that hides one gets the mark too, and `inside`."""
    chosen = np.zeros(len(tree))
    chosen[list(nodes)] = 1
    within = chosen.copy()
    for internal_nodes in reversed(tree.internal_nodes_by_level):
        within[internal_nodes] += tree.sum_over_children(within, internal_nodes)
    for card in cards:
        if not card.is_stub and chosen[list(card.nodes)].any():
            card.marks.add(name)
        elif card.is_folded and within[list(card.nodes)].any():
            card.marks |= {name, "inside"}


def codes_met(fit: TrainingResult, model: FittedModel) -> Callable[[int], Collection[int]]:
    """For `CardOptions.codes_at`. A row that is shared out counts as reaching every branch."""
    dataset = fit.dataset
    tree = model.tree
    rows_at = {0: fit.growing}

    @cache
    def codes_at(node: int) -> Collection[int]:
        for parent, child in pairwise(tree.lineage(node)):
            if child not in rows_at:
                split, branch = model.branch_to(child)
                rows = rows_at[parent]
                taken = split.branches_of_rows(dataset, int(tree.column[parent]), rows)
                rows_at[child] = rows[(taken == branch) | (taken == len(split))]
        codes = dataset.data.codes
        column = int(tree.column[node])
        found = np.flatnonzero(np.bincount(codes.of(column)[rows_at[node]]))
        return set(np.where(found == codes.n_values[column], MISSING, found).tolist())

    return codes_at


def distribution_at(fit: TrainingResult, table: Table, model: FittedModel, node: int) -> Distribution | None:
    """How a node's rows spread over the column that it tests, and where its split cuts."""
    split = model.split(node)
    working = explain_node(fit, model, node)
    if not isinstance(split.feature, NumberFeature):
        column = int(model.tree.column[node])
        n_colours = len(model.colour_feature.values)
        taken = split.branches_of_rows(fit.dataset, column, working.rows.rows)
        counts = class_counts(
            taken, len(split) + 1, fit.row_colour_numbers[working.rows.rows], n_colours, working.rows.weights
        )[:-1]
        counts = counts[counts.any(axis=1)][:_BARS]
        return Distribution(counts, np.arange(1, len(counts)) / len(counts))
    if (bars := histogram(fit, table, split.feature, working.rows, _BARS)) is None:
        return None
    ends = (
        member.as_row()[2] for branch in range(len(split)) for member in members_of(split.condition(branch))
    )
    tops = [end for end in ends if end is not None]
    return Distribution(
        bars.counts, [cut for cut in bars.axis.place(np.array(tops, float)).tolist() if 0 < cut < 1]
    )
