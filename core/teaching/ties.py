"""Find the ties that would leave a student who follows a sheet's rules with two defensible answers."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gainly.core.evaluation.run import Run, run
from gainly.core.explain.decision_path import decision_path
from gainly.core.explain.working.node import NodeExplanation, explain_node
from gainly.core.explain.working.subsets import subsets_tried
from gainly.core.kernels.layout import ELIGIBLE
from gainly.core.models.splits import SubsetSplit
from gainly.core.recipe.criteria import GAIN_RATIO
from gainly.core.recipe.schema import changed
from gainly.core.support.tolerances import TIE

_LEAST_LEAD = 0.005  # A student who keeps three decimals can tell two scores apart that differ by this.
_WEIGHT_DECIMALS = 6


def first_split_by(result: Run, algorithm: str) -> Run:
    """Grow the run's tree again with another algorithm, as far as its first split."""
    recipe = changed(result.recipe, {("tree",): {"algorithm": algorithm, "max_depth": 1}})
    return run(replace(result.setup, recipe=recipe))


def row_to_predict(result: Run) -> dict[str, str]:
    """The cells of a new row, which come from several rows of the table. They are the same each time."""
    table = result.table
    features = result.model.inputs_of(result.model.features)
    return {
        feature.name: feature.type.write(table, feature.name, (3 * position + 1) % table.n_rows)
        for position, feature in enumerate(features)
    }


def largest_children(result: Run) -> list[NodeExplanation]:
    """The root's largest children that are split again; of equals, those with the earliest row."""
    grown = result.fit.grown_model
    children = [
        child for child in explain_node(result.fit, grown, 0).children() if grown.tree.branches[child.node]
    ]

    def largest_then_earliest(child: NodeExplanation) -> tuple[float, int]:
        rows, _ = child.table_rows()
        return -round(float(grown.tree.weight[child.node]), _WEIGHT_DECIMALS), rows.min()

    best = min(map(largest_then_earliest, children), default=None)
    return [child for child in children if largest_then_earliest(child) == best]


def _is_close_at_the_top(scores: ArrayLike) -> bool:
    highest = np.sort(np.asarray(scores))[::-1]
    return len(highest) > 1 and bool(highest[0] - highest[1] < _LEAST_LEAD)


def _has_close_cuts(working: NodeExplanation, column: int) -> bool:
    if not working.model.features[column].has_thresholds:
        return False
    cuts = working.cuts(column)
    return _is_close_at_the_top(cuts["gain"][cuts["allowed"]])


def _has_close_columns(working: NodeExplanation) -> bool:
    scores = working.scored.scores
    return _is_close_at_the_top(scores.score[scores.verdict == ELIGIBLE])


def _has_doubtful_score(result: Run, working: NodeExplanation, column: int) -> bool:
    """Whether a student could rightly get another score for a column than the grower does."""
    feature = working.model.features[column]
    gain = working.scored.scores.gain[column]
    if not feature.has_thresholds:
        if not working.splitter.rules.two_way:
            return False
        # The grower tries subsets in one order. Where the best is too small, it can miss the next best.
        return bool((subsets_tried(working, column).table["gain"] > gain + TIE).any())
    if working.tree.target.criterion is not GAIN_RATIO or gain <= TIE:
        return False
    # Cut points that tie on the gain have different ratios, unless they part as many rows.
    cuts = working.cuts(column)
    tied = cuts["threshold"][cuts["allowed"] & (cuts["gain"] > gain - TIE)]
    rows, weights = working.table_rows()
    numbers = np.asarray(result.table.columns[feature.name][rows])
    imbalances = [abs(weights[numbers <= cut].sum() - weights.sum() / 2) for cut in tied]
    return bool(imbalances) and bool(np.ptp(imbalances) > TIE)


def _has_close_root(stump: Run) -> bool:
    working = explain_node(stump.fit, stump.fit.grown_model, 0)
    return _has_close_columns(working) or any(
        _has_close_cuts(working, column) for column in working.splittable()
    )


def _has_close_prediction(result: Run) -> bool:
    """Whether the new row's class is close, or its value leaves it between two branches of equal size."""
    model = result.model
    cells = row_to_predict(result)
    path = decision_path(model, cells)
    for node in path.visited:
        split = None if model.tree.stop[node] else model.split(node)
        if isinstance(split, SubsetSplit) and cells[split.feature.name]:
            is_named = cells[split.feature.name] in (*split.labels(0), *split.labels(1))
            if not is_named and _is_close_at_the_top(model.tree.weight[model.tree.children(node)]):
                return True
    return _is_close_at_the_top(path.shares)


def has_tie(result: Run, asks_for_both_roots: bool) -> bool:
    """Whether a column, a cut point, the child to ask about or the new row's class hardly beats another.

    `asks_for_both_roots` says that the roots by the gain and by the gain ratio must be clear too.
    """
    grown = result.fit.grown_model
    for node in np.flatnonzero(grown.tree.stop == 0).tolist():
        working = explain_node(result.fit, grown, node)
        if _has_close_columns(working) or _has_close_cuts(working, working.scored.winner):
            return True
        if any(_has_doubtful_score(result, working, column) for column in working.splittable()):
            return True
    if len(largest_children(result)) > 1:
        return True
    if _has_close_prediction(result):
        return True
    algorithms = ("id3", "c45-textbook") if asks_for_both_roots else ()
    return any(_has_close_root(first_split_by(result, algorithm)) for algorithm in algorithms)
