"""How two trees for the same columns differ."""

from typing import NamedTuple

from gainly.core.evaluation.assessing.stability import split_column_at
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.models.fitted import FittedModel


class SplitComparison(NamedTuple):
    """The nodes of one tree, sorted by whether another tree does the same there."""

    same: list[int]  # the splits that the other tree makes at the same place
    differing: list[int]  # the nodes that do otherwise. Below another column, nothing is compared.


def compare_splits(model: FittedModel, other: FittedModel) -> SplitComparison:
    """Find which nodes of `model` split as those of `other` do, and which differ.

    Both trees are walked from the root, for as long as they ask about the same columns.
    """
    comparison = SplitComparison([], [])
    pairs = [(0, 0)]  # a node and its twin in the other tree. The loop adds their children as it goes.
    for node, twin in pairs:
        column = split_column_at(model, node)
        if column != split_column_at(other, twin):
            comparison.differing.append(node)
        elif column is not None:
            children = model.tree.children(node)
            twins = [other.follow(twin, model.step_to(child)) for child in children]
            has_as_many_branches = len(children) == other.tree.branches[twin]
            is_same = has_as_many_branches and None not in twins
            if is_same:
                comparison.same.append(node)
            else:
                comparison.differing.append(node)
            if has_as_many_branches and not is_same:  # The cut has moved.
                twins = list(other.tree.children(twin))
            for child, childs_twin in zip(children, twins, strict=True):
                if childs_twin is not None:
                    pairs.append((child, childs_twin))
    return comparison


def about_two_trees(old: FittedModel, new: FittedModel) -> Message:
    """Say how much of an old tree a new one repeats."""
    old_root = split_column_at(old, 0)
    new_root = split_column_at(new, 0)
    if old_root and new_root and old_root != new_root:
        return msg(
            "The trees differ from the first question on: the old one begins with {old:q}, and the new one "
            "with {new:q}.",
            old=old_root,
            new=new_root,
        )
    same, differing = compare_splits(new, old)
    if not differing:
        return msg("The two trees make the same splits.")
    roots = msg("Both trees begin with {column:q}.", column=old_root) if old_root == new_root else None
    shared = msg(
        "Of the old tree's {old} splits and the new tree's {new}, they have {same} in common.",
        old=old.tree.n_splits,
        new=new.tree.n_splits,
        same=len(same),
    )
    return sentences(roots, shared)
