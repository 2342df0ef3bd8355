"""Size against accuracy: every algorithm at a range of sizes, cross-validated on the training rows."""

import pandas as pd

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.studies import Study, cross_validated, searched_sizes
from gainly.core.evaluation.trials import Workers
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import choices_for

_FOLDS = 5
_LIFTED = ("max_depth", "purity", "min_gain", "prune", "stop_early", "cp")


def _at_size(algorithm: str, leaves: int, ranks: bool) -> Changes:
    """Nothing but the size and the algorithm's usual pruning holds the tree back. CART's is by size alone."""
    keys: dict[str, object] = {**dict.fromkeys(_LIFTED), "algorithm": algorithm, "max_leaves": leaves}
    keys |= {"cp": 0} if ALGORITHMS[algorithm].defaults["prune"] == "cp" else {}
    keys |= {"prune": "none", "cp": None} if ranks else {}
    keys |= {"objective": "log_loss" if ranks and ALGORITHMS[algorithm].is_search else None}
    return {("tree", key): value for key, value in keys.items()}


def size_against_accuracy(result: Run, workers: Workers) -> Study:
    """Of the sizes that give one algorithm the same number of leaves, the smallest stands."""
    tried = [
        (key, size) for key in choices_for("algorithm", result.recipe.tree) for size in searched_sizes(result)
    ]
    changes = [_at_size(*pair, result.recipe.evaluate.metric in ("auc", "log_loss")) for pair in tried]
    scores, source = cross_validated(result, changes, _FOLDS, workers)
    points = pd.DataFrame(tried, columns=["algorithm", "max_leaves"]).join(scores.drop(columns="nodes"))
    points = points.drop_duplicates(["algorithm", "leaves"])
    kept = tuple(changes[position] for position in points.index)
    return Study(points.reset_index(drop=True), source, result.train.measure, kept).with_choice()
