"""Tables whose truth is known, to count how often a statistical claim about them is wrong."""

import numpy as np
import pandas as pd

from gainly.core import Recipe
from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.folds import predicted_fold
from gainly.core.evaluation.run import Setup, learn, prepare, score_plan
from gainly.core.evaluation.scored import scored_rows
from gainly.core.i18n.messages import msg
from gainly.core.learners.training import fit
from gainly.core.reading.frames import table_of_frame
from gainly.core.reading.sheet import typings_of
from gainly.core.reading.source import Source


def population(random, n, per_customer=1, weights=False, numbers=False, rate=0.0):
    """`a` and `b` tell equally much. A customer's rows are alike, and nine in ten have one outcome."""
    customer = np.arange(n) // per_customer
    a, b, c, noise = random.normal(size=(4, customer[-1] + 1))[:, customer]
    noise = np.where(random.random(n) < 0.1, random.normal(size=n), noise)
    y = a + b + 1.2 * noise + rate
    table = pd.DataFrame({"a": a, "b": b, "c": c, "y": y if numbers else np.where(y > 0, "yes", "no")})
    if per_customer > 1:
        table["customer"] = customer
    return table.assign(w=random.lognormal(6, 0.7, n)) if weights else table


def recipe_for(table, evaluate, **keys):
    roles = {"weight": "w", "scale_weights": True} if "w" in table else {}
    task = {"task": "regression"} if table["y"].dtype.kind == "f" else {}
    grouping = {"group_by": "customer"} if "customer" in table else {}
    return Recipe(**{"target": "y", **roles, **task, "evaluate": evaluate | grouping, **keys})


def typed(table, recipe):
    return table_of_frame(table, list(table), typings_of(recipe, list(table)))


def pinned(table, recipe, name="run"):
    prepared = prepare(typed(table, recipe), recipe, holds_out=True)
    model = learn(prepared).model
    test = score_plan(prepared, model, lambda rows: fit(prepared.table, rows, recipe).model).scored
    return Pin(name, Setup(Source("table", b""), recipe), model, test, None, test, test)


def truth(model, everyone):
    """The model's score on a very large typed table."""
    fold = predicted_fold(model, everyone, np.arange(everyone.n_rows))
    return scored_rows(msg("one fold"), everyone, model, [fold]).score
