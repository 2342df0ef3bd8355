"""Tables of figures. Their columns go by fixed keys, which files keep and the screen puts into words."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.evaluation.metrics import ACCURACY, METRICS
from gainly.core.evaluation.studies import Study
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.parameters import SWEEPABLE
from gainly.core.values.numbers import score_text, shown, significant, spelled

HEADINGS = {
    "95% interval": msg("95% interval"),
    "AUC": msg("AUC"),
    "F1": msg("F1"),
    "accuracy": msg("accuracy"),
    "training sensitivity": msg("training {measure}", measure=msg("sensitivity")),
    "training specificity": msg("training {measure}", measure=msg("specificity")),
    "adds to chi-square": msg("adds to χ²"),
    "adjusted p": msg("adjusted p"),
    "df": msg("df"),
    "expected": msg("expected"),
    "groups": msg("groups"),
    "merged with": msg("merged with"),
    "observed": msg("observed"),
    "squares between": msg("squares between"),
    "squares within": msg("squares within"),
    "step": msg("step"),
    "why": msg("why"),
    "tree": msg("tree"),
    "pruning": msg("pruning"),
    "this segment": msg("this segment"),
    "the rest": msg("the rest"),
    "cases": msg("cases"),
    "meaning": msg("meaning"),
    "npv": msg("negative predictive value"),
    "ppv": msg("positive predictive value"),
    "sensitivity": msg("sensitivity"),
    "specificity": msg("specificity"),
    "subgroup": msg("subgroup"),
    "test sensitivity": msg("test {measure}", measure=msg("sensitivity")),
    "test specificity": msg("test {measure}", measure=msg("specificity")),
    "MAE": msg("MAE"),
    "RMSE": msg("RMSE"),
    "R²": msg("R²"),
    "cost": msg("total cost"),
    "impurity after": msg("impurity after"),
    "mean": msg("mean"),
    "predictor": msg("predictor"),
    "subset": msg("subset"),
    "test RMSE": msg("test RMSE"),
    "training RMSE": msg("training RMSE"),
    "after a penalty of": msg("after a penalty of"),
    "as a leaf": msg("as a leaf"),
    "actual_mean": msg("actual mean"),
    "actual_rate": msg("actual rate"),
    "actual_share": msg("actual share"),
    "algorithm": msg("algorithm"),
    "expected_mean": msg("expected mean"),
    "expected_rate": msg("expected rate"),
    "expected_share": msg("expected share"),
    "holds_up": msg("holds up"),
    "information value": msg("information value"),
    "leaf": msg("leaf"),
    "new share": msg("share with a new value"),
    "new values": msg("new values"),
    "psi": msg("PSI"),
    "rule": msg("rule"),
    "tested": msg("in the tree"),
    "woe": msg("weight of evidence"),
    "change": msg("change"),
    "first branch": msg("first branch"),
    "class": msg("class"),
    "column": msg("column"),
    "cut": msg("cut"),
    "decision": msg("decision"),
    "distinct": msg("distinct"),
    "factor": msg("factor"),
    "features": msg("features"),
    "gain": msg("gain"),
    "gain ratio": msg("gain ratio"),
    "gain ratio, known rows": msg("gain ratio, known rows"),
    "group": msg("group"),
    "known rows": msg("known rows"),
    "label": msg("branch"),
    "leaves": msg("leaves"),
    "leaves_sd": msg("leaves, standard deviation"),
    "measure": msg("measure"),
    "missing": msg("missing in all rows, before filling"),
    "node": msg("node"),
    "nodes": msg("nodes"),
    "nodes_sd": msg("nodes, standard deviation"),
    "outcome": msg("outcome"),
    "precision": msg("precision"),
    "recall": msg("recall"),
    "rows": msg("rows"),
    "run": msg("run"),
    "setting": msg("setting"),
    "share": msg("training share"),
    "split information": msg("split information"),
    "split information, known rows": msg("split information, known rows"),
    "splits on": msg("splits on"),
    "suggested": msg("suggested"),
    "test": msg("test accuracy"),
    "test accuracy": msg("test accuracy"),
    "test_sd": msg("test, standard deviation"),
    "test_se": msg("test, standard error"),
    "tested on": msg("tested on"),
    "threshold": msg("cut point"),
    "train": msg("training accuracy"),
    "train_sd": msg("training, standard deviation"),
    "training accuracy": msg("training accuracy"),
    "type": msg("type"),
    "use": msg("use"),
    "value": msg("value"),
    "with the split": msg("with the split"),
    **{f"test {key}": msg("test {measure}", measure=metric.name) for key, metric in METRICS.items()},
    **{key: parameter.label for key, parameter in SWEEPABLE.items()},
}
# These sets of keys say how `figure_text` writes a column. Shares are written as percentages.
SHARES = frozenset(
    {
        "actual_rate",
        "actual_share",
        "expected_rate",
        "expected_share",
        "new share",
        "test balanced_accuracy",
        "test sensitivity",
        "training sensitivity",
        "training specificity",
        "test specificity",
        "precision",
        "recall",
        "F1",
        "share",
        "test",
        "test_sd",
        "test_se",
        "train",
        "train_sd",
        "test accuracy",
        "training accuracy",
    }
)
_UNROUNDED = frozenset({"threshold", *SWEEPABLE})
_IN_SIGNIFICANT_DIGITS = frozenset(
    {
        "actual_mean",
        "expected_mean",
        "loss",
        "change",
        "MAE",
        "RMSE",
        "cost",
        "mean",
        "test RMSE",
        "training RMSE",
    }
)
_WITH_ONE_DECIMAL = frozenset({"leaves", "leaves_sd", "nodes", "nodes_sd", "known rows"})


def in_words(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the messages in its cells turned into text."""
    keys = [key for key, dtype in frame.dtypes.items() if dtype == object]  # noqa: E721
    return frame.assign(
        **{
            str(key): [str(cell) if isinstance(cell, Message) else cell for cell in frame[key]]
            for key in keys
        }
    )


def figure_text(key: str, value: float) -> str:
    """Write a number for the table column with this key. Every table writes its numbers this way."""
    if math.isnan(value):
        return ""
    if key in SHARES:
        return f"{value:.1%}"
    if key in _UNROUNDED or isinstance(value, int | np.integer):
        return shown(value)
    if key in _IN_SIGNIFICANT_DIGITS:
        return significant(value)
    if key in _WITH_ONE_DECIMAL:
        return shown(round(value, 1))
    return score_text(value).replace("-", "−")


def number_formats(frame: pd.DataFrame) -> dict[Any, Callable[[Any], str]]:
    """Give the function that writes each numeric column of a frame, by the column's key."""
    return {key: partial(figure_text, str(key)) for key, dtype in frame.dtypes.items() if dtype.kind in "iuf"}


def as_shown(frame: pd.DataFrame, headings: Mapping[str, str] | None = None) -> pd.DataFrame:
    """The frame with every cell as text, under the headings shown on screen."""
    texts = {key: frame[key].map(write) for key, write in number_formats(frame).items()}
    return (
        in_words(frame.assign(**texts))
        .fillna("")
        .rename(columns=lambda key: (headings or {}).get(key) or str(HEADINGS.get(key, key)))
    )


def cells_as_text(frame: pd.DataFrame, headings: Mapping[str, Message]) -> list[list[str]]:
    """The rows of a table of the working as text, with the headings first."""

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return "" if math.isnan(value) else score_text(value)

    def heading(key: str) -> str:
        return str(headings.get(key) or HEADINGS.get(key) or key)

    rows = [list(map(cell, row.values())) for row in frame.to_dict("records")]
    return [list(map(heading, frame.columns)), *rows]


def study_table(study: Study) -> tuple[pd.DataFrame, dict[str, str]]:
    """A study's points, and the headings of the columns that depend on what it measures."""
    if study.metric is ACCURACY:
        return study.points, {}
    name = study.metric.name
    headings = {"train": msg("training {measure}", measure=name), "test": msg("test {measure}", measure=name)}
    measured = [key for key in study.points.columns if key.startswith(("train", "test"))]
    texts = {key: study.points[key].map(study.metric.write) for key in measured}
    return study.points.assign(**texts), {key: str(heading) for key, heading in headings.items()}


def with_question_marks(rows: pd.DataFrame) -> pd.DataFrame:
    """A small table's cells as text, with a ? for each missing one, as textbooks print it."""

    def text(cell: Any) -> str:
        if pd.isna(cell):
            return "?"
        return spelled(cell) if isinstance(cell, float) else str(cell)

    return rows.astype(object).map(text)
