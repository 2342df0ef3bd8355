"""Test labels that training never saw."""

import numpy as np

from gainly.core.errors import counted, first_few, quoted
from gainly.core.preparing.advice import Advice, loosely
from gainly.core.preparing.changes import merging
from gainly.core.reading.table import as_text
from gainly.core.recipe import Recipe
from gainly.core.scoring.scored import Scored


def unseen_labels(scored: Scored, recipe: Recipe) -> Advice | None:
    counts = np.bincount(scored.actual, minlength=len(scored.labels))
    unseen = {label: int(counts[i]) for i, label in enumerate(scored.labels) if i >= len(scored.classes)}
    if not unseen:
        return None
    raw = as_text(scored.table.columns[recipe.target]).labels
    known = {loosely(label): label for label in scored.classes}
    near = {label: known[loosely(label)] for label in unseen if loosely(label) in known and label in raw}
    parts = [
        f"{quoted(label)} ({counted(count, 'row')})"
        + (f" nearly matches {quoted(near[label])}" if label in near else "")
        for label, count in unseen.items()
    ]
    message = f"Test labels that training never saw count as wrong: {first_few(parts)}."
    return Advice(
        message, "Count them as their near matches", merging(recipe, recipe.target, near) if near else {}
    )
