"""Recognise what a survey's table has: a column of weights, and answers such as "Refused"."""

import re
from collections.abc import Iterator

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.preparing.checks.advice import Advice, Harm, as_missing
from gainly.core.preparing.checks.column_names import as_words
from gainly.core.preparing.rows import feature_names
from gainly.core.reading.column_types import CATEGORY
from gainly.core.reading.table import Categorical, Table
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import Recipe, names_classes, spec_for

_NAMES_A_WEIGHT = re.compile(r"weight|wgh?t|\bwt|wt\b|gewicht|pondera|权重|权数")
_NAMES_A_SURVEY_WEIGHT = re.compile(
    r"(sampl(e|ing)|survey|design|final|person|household|post ?strat\w*|raked?|per|hh|samp|p|d|an)"
    r" ?(weights?|wgh?t|wt)\b|抽样权"
)
_MEAN_OF_SCALED_WEIGHTS = 0.8, 1.25
_IS_NO_ANSWER = re.compile(
    r"dk|refus(ed|al)|(i )?(do not|don.?t) know|no (answer|response)|not (answered|asked)|skipped"
    r"|(i )?(prefer not to|would rather not|rather not) (say|answer)|不知道|不清楚|拒答|拒绝回答|不愿透露",
    re.IGNORECASE,
)
_MOST_ANSWERS = 30  # to one closed question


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


def non_answers(table: Table, name: str) -> list[str]:
    """List a column's values that only say that no answer was given, if it has two answers besides."""
    column = table.columns[name]
    if not isinstance(column, Categorical) or len(column.labels) > _MOST_ANSWERS:
        return []
    found = list(filter(_IS_NO_ANSWER.fullmatch, column.labels))
    return found if len(column.labels) - len(found) >= 2 else []


def advice_on_non_answers(table: Table, recipe: Recipe) -> Iterator[Advice]:
    """Ask whether answers such as "Don't know" are missing values, unless the recipe gives them a use."""
    names = feature_names(table, recipe)
    if not names_classes(recipe):
        names.append(recipe.target)
    ungrouped = [
        name for name in names if name not in recipe.derived and not spec_for(recipe, name).is_grouped
    ]
    found = {name: words for name in ungrouped if (words := non_answers(table, name))}
    if not found:
        return
    changes: Changes = {}
    for name, words in found.items():
        changes |= as_missing(recipe, name, CATEGORY, words)
    message = msg(
        "Cells with {words:q} count as answers in {columns:q}, although they say that none was given.",
        words=list(dict.fromkeys(word for words in found.values() for word in words)),
        columns=list(found),
    )
    yield Advice(message, msg("Count them as missing"), changes, Harm.MISREADS, is_question=True)
