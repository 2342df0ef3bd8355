"""Step by step: the tree after some of its splits, and the moves between those stages."""

from dataclasses import replace

from gainly.core.evaluation.folds import predicted_fold
from gainly.core.evaluation.scored import scored_rows
from gainly.core.explain.working.steps import split_order, tree_before_splits
from gainly.core.i18n.messages import plural
from gainly.core.models.fitted import FittedModel
from gainly.core.workbench.shown_tree import ShownTree
from gainly.core.workbench.workspace import Workspace


def n_splits(workspace: Workspace) -> int:
    """The number of splits of the grown tree."""
    return int((workspace.run.fit.grown.tree.stop == 0).sum())


def splits_made(workspace: Workspace) -> int:
    return min(workspace.pages.steps.splits, n_splits(workspace))


def model_so_far(workspace: Workspace) -> FittedModel:
    """The open table's model with only the splits that have been made so far, and no pruning."""
    fit = workspace.run.fit
    later_splits = split_order(fit.grown.tree)[splits_made(workspace) :]
    return replace(fit.model, tree=tree_before_splits(fit.grown_model.tree, later_splits))


def scored_so_far(workspace: Workspace, finished: ShownTree) -> ShownTree:
    """Score the tree so far on the rows that the `finished` one is scored on.

    A cross-validation is left out, since each of its folds grows a tree of its own.
    """
    model = model_so_far(workspace)
    scores = {}
    for key, scored in finished.scores.items():
        if len(scored.folds) == 1:
            fold = predicted_fold(model, scored.table, scored.rows)
            scores[key] = scored_rows(scored.source, scored.table, model, [fold])
    stage = plural(
        "This is the tree after {made} of its {count} split.",
        "This is the tree after {made} of its {count} splits.",
        n_splits(workspace),
        made=splits_made(workspace),
    )
    return ShownTree(model, scores, stage=stage)


def go_to_stage(workspace: Workspace, splits: int) -> None:
    """Go to the stage with this many splits made, and select the last of them so that its working shows."""
    fit = workspace.run.fit
    order = split_order(fit.grown.tree)
    splits = min(max(splits, 0), len(order))
    workspace.pages.steps.splits = splits
    workspace.update_table_state(selected=fit.grown_model.path_to(order[splits - 1]) if splits else ())


def move_in_growth(workspace: Workspace, by: int) -> None:
    """Go forward by this many splits, or back if `by` is negative."""
    go_to_stage(workspace, splits_made(workspace) + by)
