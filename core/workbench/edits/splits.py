"""Edits of one node's split, and the building of a whole tree by hand.

A tree is built by hand through forced choices alone. Where it ends, it has forced leaves. A split that is
made at one of those gets forced leaves in turn, until the algorithm is told to finish a branch.
"""

import numpy as np

from gainly.core.explain.working.branching import Branching
from gainly.core.explain.working.steps import changes_to_force, choices_under
from gainly.core.i18n.messages import msg
from gainly.core.learners.forcing import checked_column
from gainly.core.learners.shapes import SHARED_OUT
from gainly.core.models.splits import ValueSplit
from gainly.core.models.tree import Tree
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import RELEASING_ALL
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.errors import GainlyError

STARTING_FROM_THE_ROOT: Changes = RELEASING_ALL | {("tree", "forced"): [{"path": []}]}


def waits_for_a_split(tree: Tree, node: int) -> bool:
    """Whether a node is a leaf at which a tree that is built by hand ends, for now."""
    return bool(tree.stop[node] == StopReason.BY_HAND and tree.forced[tree.lineage(node)].all())


def is_being_built(tree: Tree, node: int) -> bool:
    """Whether a node, or any leaf below it, waits for a split."""
    forced_leaves = np.flatnonzero(tree.subtrees([node]) & (tree.stop == StopReason.BY_HAND))
    return any(waits_for_a_split(tree, leaf) for leaf in forced_leaves.tolist())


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


def _earlier_children(branching: Branching) -> dict[int, int]:
    """Match the new branches with the node's present children, if those come from the same column.

    A branch and a child match if each has more rows in common with the other than with any third. The
    result has the children by the branches' numbers.
    """
    working = branching.working
    if working.tree.stop[working.node] or working.tree.column[working.node] != branching.column:
        return {}
    shape = branching.shape()
    children = list(working.children())
    codes = working.fit.dataset.data.codes.of(branching.column)
    in_common = np.zeros((len(children), shape.n_branches))
    for place, child in enumerate(children):
        branches = shape.branch_of_code[codes[child.rows.rows]]
        in_common[place] = np.bincount(branches[branches != SHARED_OUT], minlength=shape.n_branches)
    return {
        branch: children[place].node
        for branch, place in enumerate(in_common.argmax(axis=0).tolist())
        if in_common[place].argmax() == branch and in_common[place, branch]
    }


def _choices_below(branching: Branching) -> list[Forced]:
    """List the choices under a node's new split.

    A branch that was only reshaped keeps those that it had. Any other waits for a split if the tree is
    being built by hand there, and is otherwise left to the algorithm.
    """
    working = branching.working
    path = working.model.path_to(working.node)
    steps = _steps_to_children(branching)
    earlier_children = _earlier_children(branching)
    choices = []
    for branch, step in enumerate(steps):
        if branch in earlier_children:
            for choice in choices_under(working.fit, working.model, earlier_children[branch]):
                new_path = (*path, step, *choice.path[len(path) + 1 :])
                choices += [] if choice.pruned else [choice.model_copy(update={"path": new_path})]
        elif is_being_built(working.tree, working.node):
            choices.append(Forced(path=(*path, step)))
    return choices


def forcing_split(branching: Branching) -> Changes:
    """The change that gives a node this split."""
    working = branching.working
    below = _choices_below(branching)
    return changes_to_force(working.fit, working.model, working.node, branching.choice(), below)
