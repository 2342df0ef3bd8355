"""Recognise a survey's column of weights."""

import re
from collections.abc import Iterator

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.preparing.checks.column_names import as_words
from gainly.core.preparing.rows import feature_names
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe

_NAMES_A_WEIGHT = re.compile(r"weight|wgh?t|\bwt|wt\b|gewicht|pondera|权重|权数")
_NAMES_A_SURVEY_WEIGHT = re.compile(
    r"(sampl(e|ing)|survey|design|final|person|household|post ?strat\w*|raked?|per|hh|samp|p|d|an)"
    r" ?(weights?|wgh?t|wt)\b|抽样权"
)
_MEAN_OF_SCALED_WEIGHTS = 0.8, 1.25


def _is_a_survey_weight(table: Table, name: str) -> bool:
    """Whether a column is named as a sampling weight, or as any weight and has a mean of about 1."""
    weights = table.columns[name]
    words = as_words(f"{name} {table.declared.get(name, {}).get('label', '')}")
    if isinstance(weights, Categorical) or name in table.notations or not _NAMES_A_WEIGHT.search(words):
        return False
    if not (np.all(weights >= 0) and np.isfinite(weights).all() and np.ptp(weights)):
        return False
    low, high = _MEAN_OF_SCALED_WEIGHTS
    is_scaled = low <= weights.mean() <= high and np.any(weights % 1)
    return bool(
        is_scaled
        or any(_NAMES_A_SURVEY_WEIGHT.match(words, start.start()) for start in re.finditer(r"\b", words))
    )


def advice_on_weights(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """Offer a feature as the rows' weights, if its name and its values say that it is a survey's."""
    names = [name for name in feature_names(table, recipe) if name not in recipe.derived]
    found = [name for name in names if _is_a_survey_weight(table, name)]
    if not found or recipe.weight is not None or len(found) == len(names):
        return
    name, *others = found  # A survey's other weights are no predictors either.
    message = msg("{column:q} looks like a survey weight, but the tree uses it as a predictor.", column=name)
    changes: Changes = {("weight",): name, ("scale_weights",): True, ("drop",): [*recipe.drop, *others]}
    yield Advice(message, msg("Weight the rows by it"), changes, Harm.MISREADS, is_question=True)
