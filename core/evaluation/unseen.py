"""Test labels that training never saw."""

from gainly.core.evaluation.plan import counted_label
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import msg
from gainly.core.preparing.changes import merging
from gainly.core.preparing.checks.advice import Advice
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.schema import Recipe
from gainly.core.values.spellings import loosely


def unseen_labels(scored: Scored, recipe: Recipe) -> Advice | None:
    if not (unseen := scored.unseen):
        return None
    raw = as_categorical(scored.table.columns[recipe.target]).labels
    known = {loosely(label): label for label in scored.model.classes}
    near = {label: known[loosely(label)] for label in unseen if loosely(label) in known and label in raw}
    parts = [
        msg("{label} nearly matches {known:q}", label=counted_label(label, count), known=near[label])
        if label in near
        else counted_label(label, count)
        for label, count in unseen.items()
    ]
    message = msg("Test labels that training never saw count as wrong: {labels}.", labels=parts)
    return Advice(
        message, msg("Count them as their near matches"), merging(recipe, recipe.target, near) if near else {}
    )
