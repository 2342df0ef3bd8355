"""A model's scores on a DataFrame."""

from gainly.core.evaluation.folds import predicted_fold
from gainly.core.evaluation.scored import Scored, scored_rows
from gainly.core.evaluation.unseen import unseen_labels
from gainly.core.i18n.messages import Message, msg, rows_phrase
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.rows import kept_rows
from gainly.core.reading.table import Table
from gainly.core.support.errors import GainlyError


def scored_table(model: FittedModel, table: Table) -> tuple[Scored, list[Message]]:
    present = [feature.name for feature in model.features if feature.name in table.columns]
    kept = kept_rows(table, model.recipe, present) if model.target.name in table.columns else None
    if kept is None or not len(kept.rows):
        raise GainlyError(
            msg(
                "There are no labels in a column {column:q}, so there is no test score.",
                column=model.target.name,
            )
        )
    fold = predicted_fold(model, table, kept.rows)
    scored = scored_rows(rows_phrase(len(kept.rows)), table, model, [fold])
    unseen = unseen_labels(scored, model.recipe)
    return scored, [*kept.warnings, *fold.warnings, *([unseen.message] if unseen else [])]


def score_by(scored: Scored, metric: str | None) -> float:
    if metric is None:
        return float(scored.usual_score)
    if metric not in (known := scored.by_name()):
        raise GainlyError(
            msg("This model has no metric {metric:q}. It has {keys:q}.", metric=metric, keys=list(known))
        )
    return float(known[metric]())
