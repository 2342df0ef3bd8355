"""Mark the cards that a change altered, or that are chosen elsewhere, and give them their charts."""

from collections.abc import Callable, Collection, Iterable, Sequence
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
from gainly.core.render.tree.cards import Card, Distribution

_BARS = 20
_MOST_MARKED = 4
_MOST_CHANGED_SHARE = 0.6  # of the cards. Past it, the tree is another one.
_VERDICTS = {True: "holds", False: "fails", None: "untested"}


def _signatures(model: FittedModel) -> Callable[[int, bool], object]:
    """Make a function that sums up what a node's card says, given whether it is folded."""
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


def mark_changes(cards: Sequence[Card], model: FittedModel, earlier: FittedModel) -> None:
    """Mark the cards that differ from the earlier tree, if they are few. Many marks would tell nothing.

    A folded card also stands for the nodes under it. Below a changed question, new cards get no mark.
    """
    now = _signatures(model)
    then = _signatures(earlier)
    counterparts: dict[int, int | None] = {0: 0}

    def counterpart(node: int) -> int | None:
        for parent, child in pairwise(() if node in counterparts else model.tree.lineage(node)):
            if child not in counterparts:
                counterparts[child] = _counterpart(model, child, earlier, counterparts[parent])
        return counterparts[node]

    def differs(node: int, is_folded: bool) -> bool:
        before = counterpart(node)
        return before is None or then(before, is_folded) != now(node, is_folded)

    changed = [
        card
        for card in cards
        if not (card.is_stub or "pruned" in card.marks)
        and (
            differs(card.node, card.is_folded and not card.colour)
            or any(differs(s, False) for s in card.splits)
        )
    ]
    marked = [card for card in changed if counterpart(card.node) is not None]
    if len(marked) <= _MOST_MARKED and len(changed) <= max(_MOST_MARKED, _MOST_CHANGED_SHARE * len(cards)):
        for card in marked:
            card.marks.add("changed")


def mark_tests(cards: Iterable[Card], model: FittedModel, tested: FittedModel, tests: SplitTests) -> None:
    """Mark each split with the verdict of its test. The tests are by the nodes of `tested`."""
    for card in cards:
        node = None if card.is_stub else tested.node_at(model.path_to(card.node))
        if node is not None and node in tests.by_node:
            card.marks.add(_VERDICTS[tests.by_node[node].holds])


def mark(cards: Iterable[Card], tree: Tree, nodes: Collection[int], name: str) -> None:
    """Mark the cards of these nodes. A folded card that hides one gets the mark too, and `inside`."""
    chosen = np.zeros(len(tree))
    chosen[list(nodes)] = 1
    within = chosen.copy()
    for internal_nodes in reversed(tree.internal_nodes_by_level):
        within[internal_nodes] += tree.sum_over_children(within, internal_nodes)
    for card in cards:
        if not card.is_stub and chosen[list(card.all_nodes)].any():
            card.marks.add(name)
        elif card.is_folded and within[list(card.nodes)].any():
            card.marks |= {name, "inside"}


def mark_selection(cards: Iterable[Card], tree: Tree, selected: int) -> None:
    """Mark the selected node's card. For a split that is joined to its question, also light its answers."""
    for card in cards:
        if card.is_stub or selected not in card.all_nodes:
            continue
        card.marks.add("selected")
        if selected not in card.nodes:
            for child in card.children:
                if not child.is_stub and selected in tree.lineage(child.node):
                    child.marks.add("lit")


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
