"""Check what scikit-learn's users pass as X, y and sample_weight.

scikit-learn's `check_estimator` looks for some of the words in these errors, so reword them with care.
"""

import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from gainly.core.reading.files.grid import check_size
from gainly.core.reading.frames import as_pandas
from gainly.core.support.arrays import Floats, Numbers


def sklearn_exception(name: str, otherwise: type[Exception]) -> Any:
    """Give scikit-learn's exception or warning class of this name, or `otherwise` if it is not installed."""
    return getattr(import_module("sklearn.exceptions"), name) if find_spec("sklearn") else otherwise


def as_frame(X: Any) -> pd.DataFrame:
    """Turn any DataFrame, array, sparse matrix or list of rows into a pandas DataFrame."""
    if hasattr(X, "toarray"):  # A cell that a sparse matrix does not store is 0.
        check_size(X.shape[0], X.shape[-1])
        X = X.toarray()
    frame = None if isinstance(X, np.ndarray) else as_pandas(X)
    if frame is None:
        array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if array.ndim != 2:
            raise ValueError(f"X must have 2 dimensions, not {array.ndim}. Reshape your data.")
        frame = pd.DataFrame(array).infer_objects()
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise ValueError("Complex data not supported.")
    if not frame.shape[1]:
        raise ValueError(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
    return frame


def as_targets(y: Any, n_rows: int) -> Numbers:
    """Turn y into a flat array with a value for each row. Refuse missing values."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    targets = np.asarray(y)
    if targets.ndim == 2 and targets.shape[1] == 1:
        category = sklearn_exception("DataConversionWarning", UserWarning)
        warnings.warn("A column-vector y was passed when a 1d array was expected.", category, stacklevel=3)
        targets = targets[:, 0]
    if targets.shape != (n_rows,):
        raise ValueError(
            f"y must hold one value for each of the {n_rows} rows, but has shape {targets.shape}."
        )
    if pd.isna(targets).any():
        raise ValueError("y contains NaN. Leave out the rows without a target.")
    return targets


def as_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Turn `sample_weight`, which may be a single number, into a weight for each row."""
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {n_rows} rows, "
            f"but has shape {weights.shape}."
        )
    if not weights.any():
        raise ValueError("Every sample weight is zero, so no row counts.")
    return np.broadcast_to(weights, n_rows).copy()
