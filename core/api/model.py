"""The Python interface: read a table, train a model, predict, save and load."""

import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from gainly.core.learners.training import fit
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import load_model, model_json, parse_model
from gainly.core.models.predicting import predict, predicted_column, read_for, require_classes, tested_table
from gainly.core.preparing.checkup import check_up
from gainly.core.preparing.deriving import training_table
from gainly.core.preparing.rows import usable_rows
from gainly.core.preparing.weights import check_class_names, with_declared_weights
from gainly.core.reading.frames import as_frame, blanked, names_of, table_of_frame
from gainly.core.reading.grid import check_size
from gainly.core.reading.sheet import Source, read_sheet, typed_table, typings_of
from gainly.core.recipe.parameters import unused_keys
from gainly.core.recipe.schema import Read, Recipe
from gainly.core.support import files
from gainly.core.support.messages import Message, leaves_phrase


def warn(messages: Iterable[Message]) -> None:
    for message in messages:
        warnings.warn(str(message), stacklevel=3)


class Model:
    """A pruned tree with all it needs to predict from raw values. Make one with `train` or `Model.load`."""

    __module__ = "gainly.core"

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted

    def __getstate__(self) -> bytes:
        """A pickle holds the model file, so it outlives any change to the classes inside."""
        return model_json(self._fitted)

    def __setstate__(self, content: bytes) -> None:
        self._fitted = parse_model(content)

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
        sheet, table = read_for(self._fitted, Source.at(path))
        warn(sheet.warnings)
        return as_frame(table, sheet.columns)

    def predict(self, table: pd.DataFrame) -> "pd.Series[Any]":
        """One label or number per row. The table needs only the columns that the tree tests."""
        predicted = predict(self._fitted, tested_table(self._fitted, table))
        warn(predicted.warnings)
        return pd.Series(
            predicted_column(self._fitted, predicted.routes), index=table.index, name="prediction"
        )

    def predict_proba(self, table: pd.DataFrame) -> pd.DataFrame:
        """The share of each class, one column per class."""
        require_classes(self._fitted)
        predicted = predict(self._fitted, tested_table(self._fitted, table), shares=True)
        warn(predicted.warnings)
        return pd.DataFrame(predicted.routes.shares, index=table.index, columns=self.classes)

    def save(self, path: files.FilePath) -> None:
        files.write_whole(path, model_json(self._fitted))

    @classmethod
    def load(cls, path: files.FilePath) -> "Model":
        return cls(load_model(path))


def read_table(path: files.FilePath, recipe: Recipe | None = None) -> pd.DataFrame:
    """Read any supported file. Categories come as pandas categoricals; row rules are left to `train`."""
    sheet = read_sheet(Source.at(path), recipe.read if recipe else Read())
    warn(sheet.warnings)
    return as_frame(typed_table(sheet, typings_of(recipe, list(sheet.columns))))


def train(table: pd.DataFrame, recipe: Recipe) -> Model:
    """Learn from all the rows that the recipe's row rules keep. Its `evaluate` part plays no role here."""
    names = names_of(table)
    check_size(len(table), len(names))
    if not isinstance(recipe, Recipe):
        raise TypeError(f"The recipe must be a Recipe, not {type(recipe).__name__}. Try Recipe(**keys).")
    recipe = with_declared_weights(recipe, table.attrs.get("weights"), names)
    sources = (name for derived in recipe.derived.values() for name in derived.of)
    frame = blanked(table, names, {*recipe.drop}.difference(recipe.roles, sources))
    typed = training_table(table_of_frame(frame, names, typings_of(recipe, names)), recipe)
    kept = usable_rows(typed, recipe)
    fitted = fit(typed, kept.rows, recipe)
    check_class_names(recipe, typed, fitted.model.target)
    warn(
        [
            *kept.warnings,
            *(advice.message for advice in check_up(typed, recipe)),
            *fitted.warnings,
            *unused_keys(recipe.tree),
        ]
    )
    return Model(fitted.model)
