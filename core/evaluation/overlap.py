"""Which scored rows a tree was trained on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.scored import Scored
from gainly.core.reading.sheet import Source
from gainly.core.reading.table import Categorical, Table
from gainly.core.support.arrays import Ints


def _row_hashes(table: Table, rows: Ints, names: Sequence[str]) -> Ints:
    combined = np.zeros(len(rows), np.uint64)
    for name in names:
        column = table.columns[name][rows]
        if isinstance(column, Categorical):
            cells = pd.util.hash_array(np.array([*column.labels, ""], object))[column.codes]
        else:
            cells = pd.util.hash_array(np.nan_to_num(column.astype(np.float64), nan=np.inf) + 0.0)
        combined = combined * np.uint64(1_000_003) + cells
    return combined


def trained_on(scored: Scored, source: Source, result: Run, training_rows: Ints) -> int:
    """By position in the training file itself. In any other, a row must equal one in every shared column."""
    read = result.recipe.read
    if source.digest == result.setup.source.digest and not (read.edits or read.skip_rows):
        return int(np.isin(scored.rows, training_rows).sum())
    names = [name for name in result.table.columns if name in scored.table.columns]
    known = _row_hashes(result.table, training_rows, names)
    return int(np.isin(_row_hashes(scored.table, scored.rows, names), known).sum())
