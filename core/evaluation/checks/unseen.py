"""Test labels that training never saw."""

from gainly.core.evaluation.plan import counted_label
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import msg
from gainly.core.preparing.changes import merge_values_change
from gainly.core.preparing.checks.advice import Advice
from gainly.core.reading.table import as_categorical
from gainly.core.recipe.schema import Recipe
from gainly.core.values.spellings import loosely


def unseen_labels(scored: Scored, recipe: Recipe) -> Advice | None:
    """Warn of test labels that training never saw, and offer to merge each with a class spelled like it."""
    unseen = scored.unseen
    if not unseen:
        return None
    raw_labels = as_categorical(scored.table.columns[recipe.target]).labels
    class_by_spelling = {loosely(label): label for label in scored.model.classes}
    near_matches = {}
    descriptions = []
    for label, count in unseen.items():
        description = counted_label(label, count)
        known = class_by_spelling.get(loosely(label))
        if known is not None and label in raw_labels:
            near_matches[label] = known
            description = msg("{label} nearly matches {known:q}", label=description, known=known)
        descriptions.append(description)
    message = msg("Test labels that training never saw count as wrong: {labels}.", labels=descriptions)
    changes = merge_values_change(recipe, recipe.target, near_matches) if near_matches else {}
    return Advice(message, msg("Count them as their near matches"), changes)
