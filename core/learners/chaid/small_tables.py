"""Say when CHAID's minimum sizes, which are meant for large surveys, leave a small table without a split."""

from gainly.core.i18n.messages import msg
from gainly.core.learners.chaid.growing import GROUPS_TOO_SMALL
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.checks.advice import Advice
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.stop_reasons import StopReason

_ROWS_PER_LEAF_ROW = 20  # The minimum leaf that is offered is a twentieth of the rows.
_LEAST_MIN_LEAF = 2


def smaller_sizes_advice(fit: TrainingResult) -> Advice | None:
    """If the minimum sizes have stopped the root from being split, offer sizes that suit the table."""
    is_stopped = fit.grown.tree.stop[0] in (StopReason.TOO_FEW_ROWS, GROUPS_TOO_SMALL)
    if not (fit.learner.algorithm.tests_splits and is_stopped):
        return None
    params = in_force(fit.recipe.tree)
    counts = fit.dataset.outcomes.counts
    n_rows = len(fit.growing) if counts is None else counts[fit.growing].sum()
    min_leaf = min(max(_LEAST_MIN_LEAF, round(n_rows / _ROWS_PER_LEAF_ROW)), params.min_leaf or 0)
    min_split = min(2 * min_leaf, params.min_split or 0)
    if min_leaf == params.min_leaf and min_split == params.min_split:
        return None
    message = msg(
        "The tree has no split, because CHAID asks for {split} rows in a node and {leaf} in each branch. "
        "That is too many for {rows}.",
        split=params.min_split,
        leaf=params.min_leaf,
        rows=fit.rows_phrase,
    )
    changes: Changes = {("tree", "min_leaf"): min_leaf, ("tree", "min_split"): min_split}
    return Advice(message, msg("Ask for {split} and {leaf}", split=min_split, leaf=min_leaf), changes)
