"""Estimators by scikit-learn's conventions. They need scikit-learn only when scikit-learn calls them."""

import inspect
from collections.abc import Mapping
from dataclasses import field, make_dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd

from gainly.core.api.arrays import as_frame, as_targets, as_weights, sklearn_exception
from gainly.core.api.labels import type_name
from gainly.core.api.model import Model, train, warn
from gainly.core.models.predicting import predict, table_of_tested_columns
from gainly.core.reading.cells import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, clean, spell_value
from gainly.core.recipe.parameters import PARAMETERS, TreeParams
from gainly.core.recipe.schema import recipe_from
from gainly.core.support.arrays import Floats, Numbers
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name

_TREE_DEFAULTS = {
    key: TreeParams.model_fields[key].default for key, entry in PARAMETERS.items() if entry.in_estimator
}
_COLUMN_RULE_DEFAULTS = dict.fromkeys(["columns", "other_columns"])
_ONLY_FOR_CLASSES = ("criterion", "purity", "above_average_gain", "confidence", "subtree_raising")


def _parameters_class(defaults: Mapping[str, object]) -> Any:
    """Make a base class whose constructor takes these parameters, with these defaults.

    scikit-learn reads an estimator's parameters from its constructor's signature.
    """
    fields = [
        (key, Any, field(default=default, kw_only=key != "algorithm")) for key, default in defaults.items()
    ]
    return make_dataclass("_Parameters", fields, eq=False, repr=False)


_REGRESSION_DEFAULTS = {
    key: default for key, default in _TREE_DEFAULTS.items() if key not in _ONLY_FOR_CLASSES
}
_ClassParameters: Any = _parameters_class(
    _TREE_DEFAULTS
    | _COLUMN_RULE_DEFAULTS
    | dict.fromkeys(["class_weights", "costs", "threshold", "sensitivity"])
)
_NumberParameters: Any = _parameters_class(
    _REGRESSION_DEFAULTS | {"algorithm": "cart"} | _COLUMN_RULE_DEFAULTS
)


def _as_python(value: Any) -> Any:
    """Turn a numpy scalar into Python's own type, and leave any other value as it is."""
    return value.item() if isinstance(value, np.generic) else value


def _target_name(y: Any, default: str) -> str:
    """Give the name of the Series or one-column DataFrame `y`, or `default` if it has none."""
    name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    if not isinstance(name, str):
        return default
    return clean(name) or default


class _Estimator:
    """What the classifier and the regressor share: scikit-learn's protocol, training and checking X."""

    model_: Model

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which methods take `sample_weight`.

        As for its own estimators, weights are passed on only once they are requested.
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        earlier_request = getattr(self, "_metadata_request", None)
        for method in ("fit", "score"):
            requested = getattr(earlier_request, method, None)
            alias = requested.requests["sample_weight"] if requested else None
            getattr(request, method).add_request(param="sample_weight", alias=alias)
        return request

    def _request_weights(self, method: str, alias: bool | str | None) -> Self:
        self._metadata_request = self.get_metadata_routing()  # scikit-learn's `clone` copies this attribute.
        getattr(self._metadata_request, method).add_request(param="sample_weight", alias=alias)
        return self

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        return self._request_weights("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        return self._request_weights("score", sample_weight)

    @property
    def feature_importances_(self) -> Floats:
        self._check_fitted()
        return np.array(self.model_.feature_importances, np.float64)

    def apply(self, X: Any) -> Numbers:
        """Return the leaf that each row ends in."""
        table = self._frame_to_predict(X)
        return self.model_.apply(table).to_numpy()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(f"Invalid parameter {name!r}. The parameters are {list(self.get_params())}.")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        declared = inspect.signature(type(self)).parameters
        given = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(declared[name].default)
        )
        return f"{type(self).__name__}({', '.join(given)})"

    def _tags(self, kind: str, **tags: Any) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            kind,
            TargetTags(required=True),
            input_tags=InputTags(allow_nan=True, string=True, sparse=True),
            **tags,
        )

    def _train(
        self, frame: pd.DataFrame, target_name: str, targets: Any, sample_weight: Any, keys: dict[str, Any]
    ) -> Model:
        """Train a model, and record the columns of X. `keys` are further keys of the recipe."""
        is_named = all(isinstance(column, str) for column in frame.columns)
        names = list(frame.columns) if is_named else [f"x{i}" for i in range(frame.shape[1])]
        given = {key: _as_python(value) for key, value in self.get_params().items()}
        document = {
            key: value for key, value in given.items() if key not in _TREE_DEFAULTS and value is not None
        }
        document |= keys
        document |= {
            "target": free_name(target_name, list(map(clean, names))),
            "tree": {key: given[key] for key in _TREE_DEFAULTS if key in given},
        }
        table = frame.set_axis(names, axis=1).copy(deep=False)
        table[document["target"]] = targets
        if sample_weight is not None:
            document["weight"] = free_name("sample_weight", list(map(clean, table.columns)))
            table[document["weight"]] = as_weights(sample_weight, len(frame))
        model = train(table, recipe_from(document))
        self.n_features_in_ = len(names)
        self._names = names  # what the model calls the columns
        self._labels = list(frame.columns)  # what X called them, which may be numbers
        self.__dict__.pop("feature_names_in_", None)
        if is_named:
            self.feature_names_in_ = np.array(names, dtype=object)
        return model

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):
            problem = f"This {type(self).__name__} is not fitted yet. Call fit first."
            raise sklearn_exception("NotFittedError", GainlyError)(problem)

    def _frame_to_predict(self, X: Any) -> pd.DataFrame:
        """Turn X into a DataFrame with the model's column names. Unnamed columns must match in number."""
        self._check_fitted()
        kind = type(self).__name__
        frame = as_frame(X)
        if hasattr(self, "feature_names_in_") and all(isinstance(name, str) for name in frame.columns):
            return frame
        labels = getattr(self, "_labels", [])
        if isinstance(X, pd.DataFrame) and frame.columns.is_unique and set(frame.columns) == set(labels):
            frame = frame[labels]  # They are labelled by numbers, in another order.
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {kind} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis(self._names, axis=1)


def _spell_classes(classes: Numbers) -> list[str]:
    """Write each class as text for the training table.

    If one, such as "?" or " a", would be read as missing or be trimmed, number them all.
    """
    texts = [spell_value(label) for label in classes.tolist()]
    if any(label != clean(label) or label in (*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS) for label in texts):
        return [f"{position}: {label!a}" for position, label in enumerate(texts)]
    return texts


class TreeClassifier(_Estimator, _ClassParameters):  # type: ignore[misc]
    """A decision tree on arrays or DataFrames, with categories and missing values as they are.

    The parameters are keys of a recipe. After `fit`, `model_` is the `Model`; the columns of an array are
    called x0, x1 and so on.
    """

    __module__ = "gainly.core"

    def __sklearn_tags__(self) -> Any:
        return self._tags("classifier", classifier_tags=import_module("sklearn.utils").ClassifierTags())

    def _class_keys(self, spellings: Mapping[Any, str]) -> dict[str, Any]:
        """Give the recipe's keys that name classes, with each class as its text in `spellings`."""

        def respelled(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {
                    spellings.get(key, spell_value(respelled(key))): respelled(inner)
                    for key, inner in value.items()
                }
            return _as_python(value)

        keys = {}
        for name in ("class_weights", "costs"):
            given = getattr(self, name)
            if given is not None:
                keys[name] = respelled(given)
        for name in ("threshold", "sensitivity"):
            given = getattr(self, name)
            if isinstance(given, Mapping):
                keys[name] = {
                    key: spellings.get(value, respelled(value)) if key == "class" else respelled(value)
                    for key, value in given.items()
                }
            elif given is not None:
                keys[name] = given  # The recipe refuses it, and says what it must be.
        return keys

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame = as_frame(X)
        labels = as_targets(y, len(frame))
        if labels.dtype.kind == "f" and (np.isinf(labels).any() or np.any(labels != np.floor(labels))):
            raise ValueError("Unknown label type: continuous. Use TreeRegressor, or cut y into classes.")
        classes, codes = np.unique(labels, return_inverse=True)
        spellings = _spell_classes(classes)
        model = self._train(
            frame,
            _target_name(y, "class"),
            pd.Categorical.from_codes(codes, pd.Index(spellings)),
            sample_weight,
            self._class_keys(dict(zip(classes.tolist(), spellings, strict=True))),
        )
        # scikit-learn gives a tie to the first of `classes_`, and so must the model that is saved.
        trained = [label for label in spellings if label in model.classes]
        order = dict.fromkeys([*trained, *model.classes])
        self.model_ = Model(model._fitted.with_classes(list(order)), type_name(pd.Series(classes)))
        self.classes_ = classes
        self._spellings = spellings
        return self

    def predict(self, X: Any) -> Numbers:
        table = self._frame_to_predict(X)
        predicted = pd.Index(self.model_.predict(table))
        positions = pd.Index(self._spellings).get_indexer(predicted)
        return np.asarray(self.classes_[positions])

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's class shares, with a column per entry of `classes_`.

        Without costs, a threshold or a sensitivity, `predict` gives the first class with the largest share.
        """
        table = self._frame_to_predict(X)
        fitted = self.model_._fitted
        routed = predict(fitted, table_of_tested_columns(fitted, table), shares=True)
        warn(routed.warnings)
        shares = routed.routes.shares
        chosen = routed.routes.predicted
        rows = np.arange(len(table))
        if fitted.tree.target.is_majority_vote:
            # Shares within the algorithm's tolerance tie. Rounding must not put another ahead of the chosen.
            top = shares.argmax(axis=1)
            shares[rows, chosen], shares[rows, top] = shares[rows, top], shares[rows, chosen]
        return (
            pd.DataFrame(shares, columns=fitted.classes)
            .reindex(columns=self._spellings, fill_value=0.0)
            .to_numpy()
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy."""
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))


class TreeRegressor(_Estimator, _NumberParameters):  # type: ignore[misc]
    """A regression tree on arrays or DataFrames, with categories and missing values as they are.

    The parameters are keys of a recipe. After `fit`, `model_` is the `Model`; the columns of an array are
    called x0, x1 and so on.
    """

    __module__ = "gainly.core"

    def __sklearn_tags__(self) -> Any:
        return self._tags("regressor", regressor_tags=import_module("sklearn.utils").RegressorTags())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame = as_frame(X)
        numbers = as_targets(y, len(frame)).astype(np.float64)
        self.model_ = self._train(
            frame, _target_name(y, "target"), numbers, sample_weight, {"task": "regression"}
        )
        return self

    def predict(self, X: Any) -> Floats:
        table = self._frame_to_predict(X)
        return np.array(self.model_.predict(table), np.float64)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R², as scikit-learn defines it."""
        actual = np.ravel(y).astype(np.float64)
        error = np.average((actual - self.predict(X)) ** 2, weights=sample_weight)
        mean = np.average(actual, weights=sample_weight)
        variance = np.average((actual - mean) ** 2, weights=sample_weight)
        if not variance:  # A constant target scores 1 if it is predicted exactly, and otherwise 0.
            return 0.0 if error else 1.0
        return float(1 - error / variance)
