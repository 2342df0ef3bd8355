"""Edits of one node's split, and the building of a whole tree by hand.

A tree is built by hand through forced choices alone. Where it ends, it has forced leaves. A split that is
made at one of those gets forced leaves in turn, until the algorithm is told to finish a branch.
"""

import numpy as np

from gainly.core.explain.working.branching import Branching
from gainly.core.explain.working.steps import changes_to_force
from gainly.core.i18n.messages import msg
from gainly.core.learners.forcing import checked_column
from gainly.core.models.splits import ValueSplit
from gainly.core.models.tree import Tree
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import RELEASING_ALL
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.errors import GainlyError

STARTING_FROM_THE_ROOT: Changes = RELEASING_ALL | {("tree", "forced"): [{"path": []}]}


def waits_for_a_split(tree: Tree, node: int) -> bool:
    """Whether a node is a leaf at which a tree that is built by hand ends, for now."""
    return bool(tree.stop[node] == StopReason.BY_HAND and tree.forced[tree.lineage(node)].all())


def is_being_built(tree: Tree, node: int) -> bool:
    """Whether a node, all above it and all its children with rows were chosen by hand."""
    children = [child for child in tree.children(node) if tree.weight[child] > 0]
    return bool(tree.forced[[*tree.lineage(node), *children]].all())


def _steps_to_children(branching: Branching) -> list[tuple[str, str]]:
    """List the steps of a path to the branches that get rows. Refuse a split that would part no rows."""
    working = branching.working
    dataset = working.fit.dataset
    if branching.is_branch_per_value:
        checked_column(dataset, branching.choice(), working.rows.rows)
        codes = [code for (code,) in branching.groups]
        missing = [len(branching.feature.values)] if branching.has_missing_apart else []
        return list(map(ValueSplit(branching.feature, bool(missing)).step, codes + missing))
    shape = branching.shape()
    split = shape.split(dataset, names_missing=branching.missing is not None)
    has_rows = working.tree.target.weight(shape.statistics[:-1]) > 0
    if not has_rows.all():
        empty = split.condition(int(np.argmin(has_rows))).label()
        raise GainlyError(msg("No training row here would take the branch {branch}.", branch=empty))
    return list(map(split.step, range(len(split))))


def forcing_split(branching: Branching) -> Changes:
    """The change that gives a node this split. What lies below is grown anew, or left to be built by hand."""
    working = branching.working
    steps = _steps_to_children(branching)
    leaves = steps if is_being_built(working.tree, working.node) else []
    return changes_to_force(working.fit, working.model, working.node, branching.choice(), leaves)
