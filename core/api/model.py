"""The Python interface: read a table, train a model, predict, save and load."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.api.labels import type_name, typed_classes
from gainly.core.api.scoring import score_by, scored_table
from gainly.core.evaluation.diagnostics import importance
from gainly.core.evaluation.run import learn, prepare
from gainly.core.evaluation.scored import Scored
from gainly.core.i18n.messages import Message, leaves_phrase
from gainly.core.kernels.route import Routes
from gainly.core.learners.compact.grounds import nothing_found
from gainly.core.learners.screening.notes import rule_notes
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import load_model, model_json, parse_model
from gainly.core.models.predicting import (
    predict,
    read_table_for,
    require_classes,
    table_of_tested_columns,
    transformed_frame,
    typed_table_for,
)
from gainly.core.preparing.checks.checkup import check_up
from gainly.core.preparing.features import CategoryFeature, NumberFeature
from gainly.core.preparing.filters import absent_value_warnings
from gainly.core.preparing.weights import with_declared_weights
from gainly.core.reading.files.grid import check_size
from gainly.core.reading.frames import as_frame, frame_of, names_of, table_of_frame, with_unused_blanked
from gainly.core.reading.sheet import sheet_at, typed_table, typings_of
from gainly.core.reading.source import Source
from gainly.core.recipe.parameters import unused_keys
from gainly.core.recipe.schema import Read, Recipe
from gainly.core.support import files

Frame = Any  # of pandas, polars, Arrow or any other library that narwhals knows
_NOTEBOOK_ROOM = (950.0, 700.0)  # width and height. A larger tree shows only its heaviest nodes.


def warn(messages: Iterable[Message], depth: int = 3) -> None:
    """Issue each message as a Python warning. `depth` is the stack level that reaches the user's own code."""
    for message in messages:
        warnings.warn(str(message), stacklevel=depth)


class Model:
    """A pruned tree with all it needs to predict from raw values. Make one with `train` or `Model.load`."""

    __module__ = "gainly.core"

    def __init__(
        self, fitted: FittedModel, label_type: str | None = None, held_out: "pd.Index[Any] | None" = None
    ) -> None:
        self._fitted = fitted
        self._label_type = label_type  # the training target's type, such as "int64". A model file lacks it.
        # The index labels of the rows that `train` held out.
        self.held_out = pd.Index([]) if held_out is None else held_out

    def __getstate__(self) -> tuple[bytes, str | None]:
        """Pickle the model file's content, so that a pickle outlives changes to the classes inside."""
        return model_json(self._fitted), self._label_type

    def __setstate__(self, state: bytes | tuple[bytes, str | None]) -> None:
        if isinstance(state, bytes):  # An older pickle holds the model file alone.
            state = (state, None)
        content, self._label_type = state
        self._fitted = parse_model(content)
        self.held_out = pd.Index([])

    def _repr_svg_(self) -> str:
        from gainly.core.export.pictures import USUAL, illustration_svg

        return illustration_svg(self._fitted, USUAL, _NOTEBOOK_ROOM)

    def __repr__(self) -> str:
        return f"<Model of {self.recipe.target!r} with {leaves_phrase(self._fitted.tree.n_leaves)}>"

    @property
    def recipe(self) -> Recipe:
        """The recipe, with the edges and fills that it learned."""
        return self._fitted.recipe

    @property
    def classes(self) -> list[str]:
        """The classes, in order of first appearance in the training table."""
        return list(self._fitted.classes)

    def read_table(self, path: files.FilePath) -> pd.DataFrame:
        """Read a file with the training table's names and types."""
        sheet, table = read_table_for(self._fitted, Source.at(path))
        warn(sheet.warnings)
        return as_frame(table, sheet.columns)

    def _routes(self, table: pd.DataFrame, shares: bool = False) -> Routes:
        predicted = predict(self._fitted, table_of_tested_columns(self._fitted, table), shares=shares)
        warn(predicted.warnings, depth=4)
        return predicted.routes

    def predict(self, table: Frame, *, typed: bool = False) -> "pd.Series[Any]":
        """Predict a label or number per row.

        Labels are text or, if `typed`, as the training column had them.
        """
        table = frame_of(table)
        routes = self._routes(table)
        fitted = self._fitted
        if not (typed and fitted.classes):
            return pd.Series(fitted.predicted_column(routes.predicted), index=table.index, name="prediction")
        target_cells = table.get(fitted.target.name)
        label_type = self._label_type
        if not label_type and target_cells is not None and not target_cells.isna().all():
            label_type = type_name(target_cells)
        labels = typed_classes(fitted.classes, label_type).take(routes.predicted)
        return pd.Series(labels, index=table.index, name="prediction")

    def apply(self, table: Frame) -> "pd.Series[Any]":
        """Give each row's leaf, by its position in the model file's nodes.

        A row that is shared out gets its heaviest leaf.
        """
        table = frame_of(table)
        return pd.Series(self._routes(table).end.astype(np.int64), index=table.index, name="leaf")

    def transform(self, table: Frame) -> pd.DataFrame:
        """Give the table's features as the tree sees them: derived, filled, binned and grouped."""
        fitted = self._fitted
        table = frame_of(table)
        raw = typed_table_for(fitted, table, [*fitted.features, *fitted.inputs_of(fitted.features)])
        return transformed_frame(fitted, raw).set_axis(table.index)

    def _scored(self, table: Frame) -> Scored:
        fitted = self._fitted
        recipe = fitted.recipe
        frame = frame_of(table)
        features = [*fitted.features, *fitted.inputs_of([*fitted.features, fitted.target])]
        if recipe.weight is not None:
            features.append(NumberFeature(recipe.weight))
        if recipe.evaluate.group_by is not None:
            features.append(CategoryFeature(recipe.evaluate.group_by))
        raw = typed_table_for(fitted, frame, features, is_to_score=True)
        scored, notes = scored_table(fitted, raw)
        warn(notes, depth=4)
        return scored

    def score(self, table: Frame, metric: str | None = None) -> float:
        """Score the rows that the row rules keep: by default by the recipe's metric, or R² for regression."""
        return score_by(self._scored(table), metric)

    def rules(self) -> str:
        """Write the tree as rules, as `export("rules")` does."""
        return str(self.export("rules"))

    def segments(self, test: Frame | None = None) -> pd.DataFrame:
        """Describe each leaf in plain words, a line each.

        With labelled `test` rows, also show how each leaf holds up on them.
        """
        from gainly.core.export.segments import segments_frame

        return segments_frame(self._fitted, None if test is None else self._scored(test))

    @property
    def feature_importances(self) -> "pd.Series[float]":
        """Each feature's share of the impurity that the splits remove."""
        shares = importance(self._fitted).set_index("column")["importance"]
        return shares.reindex([feature.name for feature in self._fitted.features], fill_value=0.0)

    def export(self, to: str, **options: Any) -> str | bytes:
        """Export as `gainly export` does, with its flags as keywords. PNG, PDF and XLSX are bytes."""
        from gainly.core.export.formats import FORMATS, exported  # Drawing and templates are slow to import.

        if isinstance(options.get("show"), str):
            options["show"] = [key.strip() for key in options["show"].split(",")]
        content = exported(self._fitted, to, options)
        warn(FORMATS[to].caveats(self._fitted))
        return content.decode() if to == "segments" and isinstance(content, bytes) else content

    def predict_proba(self, table: Frame) -> pd.DataFrame:
        """Predict each row's share of each class, with a column per class."""
        require_classes(self._fitted)
        table = frame_of(table)
        return pd.DataFrame(self._routes(table, shares=True).shares, index=table.index, columns=self.classes)

    def save(self, path: files.FilePath) -> None:
        files.write_whole(path, model_json(self._fitted))

    @classmethod
    def load(cls, path: files.FilePath) -> "Model":
        return cls(load_model(path))


def read_table(path: files.FilePath, recipe: Recipe | None = None) -> pd.DataFrame:
    """Read any supported file. Categories come as pandas categoricals; row rules are left to `train`."""
    sheet = sheet_at(path, recipe.read if recipe else Read())
    warn(sheet.warnings)
    return as_frame(typed_table(sheet, typings_of(recipe, list(sheet.columns))))


def train(table: Frame, recipe: Recipe, *, hold_out: bool = False) -> Model:
    """Train a model on all the rows that the row rules keep.

    With `hold_out`, train only on those that the app would, and list the others in `Model.held_out`.
    """
    table = frame_of(table)
    names = names_of(table)
    check_size(len(table), len(names))
    if not isinstance(recipe, Recipe):
        raise TypeError(f"The recipe must be a Recipe, not {type(recipe).__name__}. Try Recipe(**keys).")
    recipe = with_declared_weights(recipe, table.attrs.get("weights"), names)
    sources = (name for derived in recipe.derived.values() for name in derived.of)
    unused = {*recipe.drop}.difference(recipe.roles, sources, recipe.columns_that_pick_rows)
    frame = with_unused_blanked(table, names, unused)
    prepared = prepare(table_of_frame(frame, names, typings_of(recipe, names)), recipe, hold_out)
    fitted = learn(prepared)
    plan = prepared.plan
    warn(
        [
            *prepared.kept.warnings,
            *absent_value_warnings(prepared.table, recipe),
            *(advice.message for advice in check_up(prepared.table, recipe)),
            *fitted.warnings,
            *unused_keys(recipe.tree),
            *nothing_found(fitted.model),
            *rule_notes(fitted),
        ]
    )
    label_type = type_name(table.iloc[:, names.index(recipe.target)]) if recipe.target in names else None
    held_out = None if plan.held_out is None else table.index[plan.held_out]
    return Model(fitted.model, label_type, held_out)
