"""The figures that homework asks for on a picture's nodes."""

from collections.abc import Collection, Iterator

import numpy as np

from gainly.core.explain.working.node import explain_node
from gainly.core.i18n.messages import Listing, Message, msg
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.targets import impurity_of
from gainly.core.preparing.information import entropy
from gainly.core.reading.column_types import natural_order
from gainly.core.recipe.criteria import GAIN_RATIO
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.numbers import score_text

# The figures that a picture can show on its nodes, by key
FACTS = {
    "counts": msg("Class counts"),
    "impurity": msg("Impurity"),
    "score": msg("Gain"),
    "test": msg("CHAID's test"),
}
_CLASSES_IN_A_LINE = 3
_MOST_CLASSES = 12


def facts_on_offer(fit: TrainingResult | None) -> dict[str, Message]:
    """The `FACTS` that a tree can show. A split's test needs the training rows, and CHAID."""
    has_tests = fit is not None and fit.learner.algorithm.tests_splits
    return {key: name for key, name in FACTS.items() if has_tests or key != "test"}


def _class_count_lines(model: FittedModel, node: int) -> Iterator[Message]:
    weights = model.tree.statistics[node]
    order = [k for k in natural_order(model.classes) if weights[k] or len(weights) <= _CLASSES_IN_A_LINE]
    parts = [msg("{label}: {count:w}", label=model.written(k), count=weights[k]) for k in order]
    for start in range(0, min(len(parts), _MOST_CLASSES), _CLASSES_IN_A_LINE):
        # The last line that there is room for takes all the rest, so that it says how many more there are.
        is_last_line = start + _CLASSES_IN_A_LINE >= _MOST_CLASSES
        end = None if is_last_line else start + _CLASSES_IN_A_LINE
        yield msg("{items}", items=Listing(tuple(parts[start:end]), _CLASSES_IN_A_LINE))


def _gain_lines(model: FittedModel, node: int, fit: TrainingResult | None) -> Iterator[Message]:
    """Yield a split's gain, and its gain ratio if that is the criterion, from its branches' counts.

    Only `fit` can tell which rows were shared out. Where some may have been and there is no `fit`, the
    figures are marked "≈".
    """
    tree = model.tree
    children = model.tree.children(node)
    impurities = tree.target.weighted_impurity(tree.statistics[[node, *children]])
    gain = (impurities[0] - impurities[1:].sum()) / tree.weight[node]
    split_information = entropy(tree.weight[children])
    # Fractions in the counts may come from rows that were shared out. A regression node has just one count.
    counts = model.unweighted_statistics[children, : len(model.classes) or 1]
    is_exact = tree.missing[node] >= 0 or np.allclose(counts, np.round(counts), rtol=0, atol=EPSILON)
    if fit and not is_exact:
        working = explain_node(fit, model, node)
        is_exact = True
        branch_of_row = model.split(node).branches_of_rows(
            fit.dataset, int(tree.column[node]), working.rows.rows
        )
        by_branch = working.tally(branch_of_row, len(children) + 1)  # The shared-out rows come last.
        known_impurities = tree.target.weighted_impurity(
            np.vstack([tree.target.pooled(by_branch[:-1]), by_branch[:-1]])
        )
        gain = (known_impurities[0] - known_impurities[1:].sum()) / tree.weight[node]
        split_information = entropy(tree.target.weight(by_branch))
    sign = "=" if is_exact else "≈"
    yield msg("gain {sign} {score}", sign=sign, score=score_text(max(gain, 0.0)))
    if tree.target.criterion is GAIN_RATIO and split_information > 0:
        yield msg(
            "gain ratio {sign} {score}", sign=sign, score=score_text(max(gain, 0.0) / split_information)
        )


def facts_at(
    model: FittedModel, shown: Collection[str], fit: TrainingResult | None, node: int
) -> tuple[str, ...]:
    """Write the lines of figures for one node of a picture. `shown` holds keys of `FACTS`."""
    tree = model.tree
    lines = list[Message]()
    if tree.weight[node] < EPSILON:
        return ()
    if "counts" in shown:
        lines += _class_count_lines(model, node)
    if "impurity" in shown:
        value = score_text(impurity_of(tree.target, tree.statistics[node]))
        lines.append(msg("{impurity} = {value}", impurity=tree.target.criterion.impurity.name, value=value))
    if "score" in shown and not tree.stop[node]:
        lines += _gain_lines(model, node, fit)
    if "test" in shown and fit and not tree.stop[node]:
        lines += fit.learner.split_test(model, fit.dataset, node, explain_node(fit, model, node).rows)
    return tuple(map(str, lines))
