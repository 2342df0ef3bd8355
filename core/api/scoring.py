"""A model's scores on a DataFrame."""

from gainly.core.evaluation.checks.unseen import unseen_labels
from gainly.core.evaluation.run import score_table
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.table import Table
from gainly.core.support.errors import GainlyError


def scored_table(model: FittedModel, table: Table) -> tuple[Scored, list[Message]]:
    """Score a table, and give the warnings about its rows. A table without labels is an error."""
    tested = score_table(model, table)
    if tested.scored is None:
        raise GainlyError(tested.warnings[0])
    warnings = [*tested.warnings, *tested.scored.folds[0].warnings]
    if unseen := unseen_labels(tested.scored, model.recipe):
        warnings.append(unseen.message)
    return tested.scored, warnings


def score_by(scored: Scored, metric: str | None) -> float:
    """Give the score under the named metric, or the usual score if none is named."""
    if metric is None:
        return float(scored.usual_score)
    metrics = scored.by_name()
    if metric not in metrics:
        raise GainlyError(
            msg("This model has no metric {metric:q}. It has {keys:q}.", metric=metric, keys=list(metrics))
        )
    return float(metrics[metric]())
