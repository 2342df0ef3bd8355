"""The full worked solution, as blocks that each format writes in its own way."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainly.core.explain.rules import as_texts, conditions_at
from gainly.core.explain.working.alternatives import METHOD, alternatives
from gainly.core.explain.working.formulas import Formula, branch_formulas, impurity_formula, score_formulas
from gainly.core.explain.working.node import NodeExplanation, explain_node
from gainly.core.explain.working.reasons import leaf_reason, pruning_table, split_reason
from gainly.core.explain.working.subsets import subsets_tried
from gainly.core.i18n.messages import Message, joined, msg, plural, sentences
from gainly.core.kernels.layout import ONE_VALUE
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import SubsetSplit
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.conditions import path_text

MOST_NODES = 2_000
_COLUMNS_WORKED = 25  # At each node, only this many of the best columns are worked out.
_SUBSETS_WORKED = 15  # For each column, only this many of the best subsets are listed.


class Heading(NamedTuple):
    level: int
    text: Message


class Sums(NamedTuple):
    """A block of formulas, each worked out with a node's numbers."""

    formulas: Sequence[Formula]


class Figures(NamedTuple):
    """A block that is a table."""

    frame: pd.DataFrame
    headings: Mapping[str, Message] = {}  # by column, in place of the usual headings


Block = Heading | Sums | Figures | Message  # The tree itself follows the last one.


def written_path(model: FittedModel, node: int) -> Message:
    """Name a node by the conditions on its path, one for each split above it."""
    return path_text(model.path_to(node)) if node else msg("the root")


def _candidate_blocks(working: NodeExplanation) -> Iterator[Block]:
    """Yield the arithmetic of each of the best columns at a node, and then a table that compares them."""
    usable = [column for column in working.ranked() if working.scored.scores.verdict[column] != ONE_VALUE]
    columns = sorted(usable[:_COLUMNS_WORKED])
    for column in columns:
        branches = working.branches(column)
        if branches is None:
            continue
        yield msg("{column:q}:", column=working.model.features[column].name)
        yield Sums(
            [*branch_formulas(working.tree.target, branches), *score_formulas(working, column, branches)]
        )
        if isinstance(branches.split, SubsetSplit):
            tried = subsets_tried(working, column).table
            if len(tried) > 1:
                yield Figures(tried.head(_SUBSETS_WORKED))
    yield Figures(working.candidates.loc[columns])
    n_hidden = len(usable) - len(columns)
    if n_hidden:
        yield plural(
            "{count} column with a lower score is not shown.",
            "{count} columns with lower scores are not shown.",
            n_hidden,
        )


def _node_section(working: NodeExplanation, number: int) -> Iterator[Block]:
    """Yield one node's numbered section: its rows, its impurity, and why it splits or is a leaf."""
    model = working.model
    node = working.node
    target = working.tree.target
    place = joined(as_texts(conditions_at(model, node)), msg(" and "))
    yield Heading(
        3, msg("{number:d}. {place:q}", number=number, place=str(place)) if node else msg("1. The root")
    )
    yield model.contents(node)
    is_mixed = target.weight(working.statistics) and not target.is_pure(working.statistics)
    if is_mixed and not working.fit.learner.algorithm.tests_splits:
        yield Sums([impurity_formula(target, working.statistics)])
    if model.tree.stop[node]:
        yield sentences(leaf_reason(model, node), working.own_verdict())
        return
    comparison = alternatives(working)
    if comparison:
        yield comparison.verdict
        yield Figures(comparison.table, {"loss": comparison.measure})
    elif "sums" in working.fit.learner.working:
        yield from _candidate_blocks(working)
    for part in working.fit.learner.own_parts:
        for block in working.own_working(part):
            yield Figures(block) if isinstance(block, pd.DataFrame) else block
    yield split_reason(working)


def first_splits_blocks(fit: TrainingResult, most_splits: int) -> Iterator[Block]:
    """Yield the working of the final tree's first splits, level by level."""
    splits = np.flatnonzero(fit.model.tree.stop == 0)[:most_splits].tolist()
    for number, node in enumerate(splits, 1):
        yield from _node_section(explain_node(fit, fit.model, node), number)


def solution_blocks(fit: TrainingResult, most_nodes: int = MOST_NODES) -> Iterator[Block]:
    """Yield the worked solution: the first `most_nodes` nodes of the grown tree, and then the pruning.

    The last block is a heading, under which the caller puts the tree.
    """
    grown = fit.grown_model
    algorithm = ALGORITHMS[fit.recipe.tree.algorithm]
    impurity = grown.tree.target.criterion.impurity
    yield Heading(
        1, msg("Predicting {target:q} with {algorithm}", target=grown.target.name, algorithm=algorithm.name)
    )
    if not algorithm.tests_splits:
        yield msg("{symbol} stands for {impurity}.", symbol=impurity.symbol, impurity=impurity.name)
    yield Heading(2, fit.learner.splits_heading)
    if "others" in fit.learner.working:
        yield METHOD
    # Depth first: for each level down to the current node, the nodes that are still to be written.
    pending: list[Iterator[NodeExplanation]] = [iter([explain_node(fit, grown, 0)])]
    number = 0
    while pending and number < most_nodes:
        working = next(pending[-1], None)
        if working is None:
            pending.pop()
            continue
        number += 1
        yield from _node_section(working, number)
        if not grown.tree.stop[working.node]:
            pending.append(working.children())
    if number < grown.tree.n_nodes:
        yield msg(
            "The working stops here, after {shown} of {nodes} nodes.", shown=number, nodes=len(grown.tree)
        )
    if fit.pruned_tree.pruned_by.any():
        yield Heading(2, msg("Pruning"))
        yield Figures(pruning_table(fit, most_nodes, written_path))
    yield Heading(2, msg("The tree"))
