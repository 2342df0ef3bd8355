"""Rows as pictures, where the columns form a square image."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gainly.core.reading.table import Categorical, Table
from gainly.core.support.arrays import Floats, Ints

_SMALLEST_SIDE = 8
_PICTURES_ACROSS = 15
_PICTURE_PIXELS = 60


@dataclass(frozen=True)
class Pixels:
    names: tuple[str, ...]  # row by row
    side: int

    def place(self, name: str) -> tuple[int, int] | None:
        """A column's row and column in the image."""
        return divmod(self.names.index(name), self.side) if name in self.names else None

    def pictures(self, table: Table, rows: Ints) -> Floats:
        """The rows as images, of shape (rows, side, side). A column that the table lacks is blank."""
        columns = (table.columns.get(name) for name in self.names)
        values = [cells[rows] if isinstance(cells, np.ndarray) else np.zeros(len(rows)) for cells in columns]
        return np.nan_to_num(np.array(values, np.float64).T).reshape(-1, self.side, self.side)

    def contact_sheet(self, table: Table, rows: Ints) -> Floats:
        """The rows' pictures side by side, enlarged, with values from 0 to 1."""
        pictures = self.pictures(table, rows)
        pictures = (pictures - pictures.min()) / (np.ptp(pictures) or 1)
        across = min(len(rows), _PICTURES_ACROSS)
        framed = np.pad(pictures, [(0, -len(rows) % across), (0, 1), (0, 1)], constant_values=0.4)
        sheet = np.vstack([np.hstack(list(line)) for line in np.split(framed, len(framed) // across)])
        scale = max(1, _PICTURE_PIXELS // self.side)
        return np.asarray(sheet.repeat(scale, axis=0).repeat(scale, axis=1))

    def mean(self, table: Table, rows: Ints, weights: Floats) -> Floats:
        taken = slice(None) if len(rows) == table.n_rows else rows
        are_ones = bool(np.all(weights == 1))
        columns = (np.asarray(table.columns[name])[taken] for name in self.names)
        sums = [np.nansum(cells if are_ones else cells * weights, dtype=np.float64) for cells in columns]
        return np.reshape(sums, (self.side, self.side)) / (float(weights.sum()) or 1.0)

    def painted(self, names: Sequence[str], values: Floats) -> Floats:
        by_name = dict(zip(names, values.tolist(), strict=True))
        return np.reshape([by_name.get(name, 0.0) for name in self.names], (self.side, self.side))


def find_pixels(table: Table, target: str) -> Pixels | None:
    """Find the columns of an image: a square number of numeric ones whose names differ only in digits."""
    families: dict[str, list[str]] = {}
    for name, column in table.columns.items():
        if name != target and not isinstance(column, Categorical):
            families.setdefault(re.sub(r"\d+", "0", name), []).append(name)
    names = max(families.values(), key=len, default=[])
    side = math.isqrt(len(names))
    return Pixels(tuple(names), side) if side >= _SMALLEST_SIDE and side * side == len(names) else None
