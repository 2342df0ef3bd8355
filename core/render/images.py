"""Rows as pictures, where the columns form a square image."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gainly.core.reading.table import Categorical, Table
from gainly.core.support.arrays import Floats, Ints

_SMALLEST_SIDE = 8  # pixels; fewer columns are not taken for an image
_PICTURES_ACROSS = 15  # in one line of a contact sheet
_PICTURE_PIXELS = 60  # A picture is enlarged by a whole factor, up to this width.
_FRAME_GREY = 0.4


@dataclass(frozen=True)
class Pixels:
    """The columns of a table that are the pixels of a square image."""

    names: tuple[str, ...]  # row by row
    side: int  # the width and the height, in pixels

    def place(self, name: str) -> tuple[int, int] | None:
        """Give the (row, column) of a table's column in the image, or None if it is not a pixel."""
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
        # Fill the last line with blank pictures, and give each picture a border below and on its right.
        framed = np.pad(pictures, [(0, -len(rows) % across), (0, 1), (0, 1)], constant_values=_FRAME_GREY)
        sheet = np.vstack([np.hstack(list(line)) for line in np.split(framed, len(framed) // across)])
        scale = max(1, _PICTURE_PIXELS // self.side)
        return np.asarray(sheet.repeat(scale, axis=0).repeat(scale, axis=1))

    def mean(self, table: Table, rows: Ints, weights: Floats) -> Floats:
        """Give the weighted mean image of the rows. A missing pixel counts as 0."""
        taken = slice(None) if len(rows) == table.n_rows else rows  # A slice makes no copy.
        is_unweighted = bool(np.all(weights == 1))
        columns = (np.asarray(table.columns[name])[taken] for name in self.names)
        sums = [np.nansum(cells if is_unweighted else cells * weights, dtype=np.float64) for cells in columns]
        return np.reshape(sums, (self.side, self.side)) / (float(weights.sum()) or 1.0)

    def image_of_values(self, names: Sequence[str], values: Floats) -> Floats:
        """Make an image from a value for each named column. All other pixels are 0."""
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
