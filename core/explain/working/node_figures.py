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

FACTS = {"counts": msg("Class counts"), "impurity": msg("Impurity"), "score": msg("Gain")}
_CLASSES_IN_A_LINE = 3
_MOST_CLASSES = 12


def _counts(model: FittedModel, node: int) -> Iterator[Message]:
    weights = model.tree.statistics[node]
    order = [k for k in natural_order(model.classes) if weights[k] or len(weights) <= _CLASSES_IN_A_LINE]
    parts = [msg("{label}: {count:w}", label=model.written(k), count=weights[k]) for k in order]
    for start in range(0, min(len(parts), _MOST_CLASSES), _CLASSES_IN_A_LINE):
        end = None if start + _CLASSES_IN_A_LINE >= _MOST_CLASSES else start + _CLASSES_IN_A_LINE
        yield msg("{items}", items=Listing(tuple(parts[start:end]), _CLASSES_IN_A_LINE))


def _scores(model: FittedModel, node: int, fit: TrainingResult | None) -> Iterator[Message]:
    """Yield a split's scores from its branches' counts. Only `fit` can tell which rows were shared out."""
    tree = model.tree
    children = model.tree.children(node)
    impurities = tree.target.weighted_impurity(tree.statistics[[node, *children]])
    gain = (impurities[0] - impurities[1:].sum()) / tree.weight[node]
    spread = entropy(tree.weight[children])
    counts = model.unweighted_statistics[children, : len(model.classes) or 1]
    is_exact = tree.missing[node] >= 0 or np.allclose(counts, np.round(counts), rtol=0, atol=EPSILON)
    if fit and not is_exact:
        working = explain_node(fit, model, node)
        is_exact = True
        taken = model.split(node).branches_of_rows(fit.dataset, int(tree.column[node]), working.rows.rows)
        parts = working.tally(taken, len(children) + 1)
        known = tree.target.weighted_impurity(np.vstack([tree.target.pooled(parts[:-1]), parts[:-1]]))
        gain = (known[0] - known[1:].sum()) / tree.weight[node]
        spread = entropy(tree.target.weight(parts))
    sign = "=" if is_exact else "≈"
    yield msg("gain {sign} {score}", sign=sign, score=score_text(max(gain, 0.0)))
    if tree.target.criterion is GAIN_RATIO and spread > 0:
        yield msg("gain ratio {sign} {score}", sign=sign, score=score_text(max(gain, 0.0) / spread))


def facts_at(
    model: FittedModel, shown: Collection[str], fit: TrainingResult | None, node: int
) -> tuple[str, ...]:
    tree = model.tree
    lines = list[Message]()
    if tree.weight[node] < EPSILON:
        return ()
    if "counts" in shown:
        lines += _counts(model, node)
    if "impurity" in shown:
        value = score_text(impurity_of(tree.target, tree.statistics[node]))
        lines.append(msg("{impurity} = {value}", impurity=tree.target.criterion.impurity.name, value=value))
    if "score" in shown and not tree.stop[node]:
        lines += _scores(model, node, fit)
    return tuple(map(str, lines))
