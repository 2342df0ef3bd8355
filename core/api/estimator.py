"""A classifier by scikit-learn's conventions. It needs scikit-learn only when scikit-learn calls it."""

import inspect
import warnings
from dataclasses import field, make_dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd

from gainly.core.api.model import Model, train, warn
from gainly.core.models.predicting import predict, tested_table
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, clean, spell_value
from gainly.core.recipe.parameters import PARAMETERS, TreeParams
from gainly.core.recipe.schema import recipe_from
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name


def _sklearn_exception(name: str, otherwise: type[Exception]) -> Any:
    return getattr(import_module("sklearn.exceptions"), name) if find_spec("sklearn") else otherwise


def _frame(X: Any) -> pd.DataFrame:
    if hasattr(X, "toarray"):
        raise TypeError(
            "Sparse input is not supported. Pass a dense array; categories need no one-hot coding."
        )
    if isinstance(X, pd.DataFrame):
        frame = X
    else:
        array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if array.ndim != 2:
            raise ValueError(f"X must have 2 dimensions, not {array.ndim}. Reshape your data.")
        frame = pd.DataFrame(array).infer_objects()
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise ValueError("Complex data not supported.")
    if not frame.shape[1]:
        raise ValueError(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
    return frame


def _labels(y: Any, n_rows: int) -> Numbers:
    if y is None:
        raise ValueError("TreeClassifier requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        category = _sklearn_exception("DataConversionWarning", UserWarning)
        warnings.warn("A column-vector y was passed when a 1d array was expected.", category, stacklevel=3)
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        raise ValueError(
            f"y must hold one label for each of the {n_rows} rows, but has shape {labels.shape}."
        )
    if pd.isna(labels).any():
        raise ValueError("y contains NaN. Leave out the rows without a class.")
    if labels.dtype.kind == "f" and (np.isinf(labels).any() or np.any(labels != np.floor(labels))):
        raise ValueError("Unknown label type: continuous. Cut y into classes first.")
    return labels


_DEFAULTS = {
    **{key: TreeParams.model_fields[key].default for key, entry in PARAMETERS.items() if entry.in_estimator},
    "columns": None,
    "other_columns": None,
}
# scikit-learn reads the parameters off the constructor, so that is made from the table.
_Parameters: Any = make_dataclass(
    "_Parameters",
    [(key, Any, field(default=default, kw_only=key != "algorithm")) for key, default in _DEFAULTS.items()],
    eq=False,
    repr=False,
)


def _in_class_order(model: Model, spellings: list[str]) -> Model:
    """scikit-learn gives a tie to the first of `classes_`, and so must the model that is saved."""
    order = dict.fromkeys([*(label for label in spellings if label in model.classes), *model.classes])
    return Model(model._fitted.with_classes(list(order)))


class TreeClassifier(_Parameters):  # type: ignore[misc]
    """ID3 or C4.5 on arrays or DataFrames, with categories and missing values as they are.

    The parameters are a recipe's `tree` keys, and its `columns` and `other_columns`. After `fit`, `model_`
    is the `Model`; the columns of an array are called x0, x1 and so on.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(f"Invalid parameter {name!r}. The parameters are {list(self.get_params())}.")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        given = (
            f"{name}={v!r}" for name, v in self.get_params().items() if repr(v) != repr(_DEFAULTS.get(name))
        )
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        accepted = InputTags(allow_nan=True, string=True)
        return Tags(
            "classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=accepted
        )

    def fit(self, X: Any, y: Any) -> Self:
        frame = _frame(X)
        classes, codes = np.unique(_labels(y, len(frame)), return_inverse=True)
        named = all(isinstance(name, str) for name in frame.columns)
        names = list(frame.columns) if named else [f"x{i}" for i in range(frame.shape[1])]
        target = free_name("class", names)
        spellings = [spell_value(label) for label in classes.tolist()]
        # Labels such as "?" or " a" would be read as missing or be trimmed, so then all go by their position.
        if any(
            label != clean(label) or label in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS) for label in spellings
        ):
            spellings = [f"{position}: {label!a}" for position, label in enumerate(spellings)]
        settings = {
            name: v.item() if isinstance(v, np.generic) else v for name, v in self.get_params().items()
        }
        shaping = {
            key: value for key in ("columns", "other_columns") if (value := settings.pop(key)) is not None
        }
        recipe = recipe_from({"target": target, "tree": settings, **shaping})
        table = frame.set_axis(names, axis=1).copy(deep=False)
        table[target] = pd.Categorical.from_codes(codes, pd.Index(spellings))
        self.model_ = _in_class_order(train(table, recipe), spellings)
        self.classes_, self.n_features_in_, self._names, self._spellings = (
            classes,
            len(names),
            names,
            spellings,
        )
        self.__dict__.pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _table(self, X: Any) -> pd.DataFrame:
        if not hasattr(self, "model_"):
            error = _sklearn_exception("NotFittedError", GainlyError)
            raise error("This TreeClassifier is not fitted yet. Call fit first.")
        frame = _frame(X)
        if hasattr(self, "feature_names_in_") and all(isinstance(name, str) for name in frame.columns):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, "
                f"but TreeClassifier is expecting {self.n_features_in_} features as input."
            )
        return frame.set_axis(self._names, axis=1)

    def predict(self, X: Any) -> Numbers:
        table = self._table(X)
        return np.asarray(
            self.classes_[pd.Index(self._spellings).get_indexer(pd.Index(self.model_.predict(table)))]
        )

    def predict_proba(self, X: Any) -> Floats:
        """One column per entry of `classes_`. The first of the largest is the class that `predict` gives."""
        table, fitted = self._table(X), self.model_._fitted
        routed = predict(fitted, tested_table(fitted, table), shares=True)
        warn(routed.warnings)
        shares, chosen, rows = routed.routes.shares, routed.routes.predicted, np.arange(len(table))
        # Shares within the algorithm's tolerance tie. Rounding must not put another ahead of the chosen one.
        top = shares.argmax(axis=1)
        shares[rows, chosen], shares[rows, top] = shares[rows, top], shares[rows, chosen]
        return (
            pd.DataFrame(shares, columns=fitted.classes)
            .reindex(columns=self._spellings, fill_value=0.0)
            .to_numpy()
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))
