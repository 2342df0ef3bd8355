"""Tell a decimal point from a decimal comma."""

from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from gainly.core.errors import quoted
from gainly.core.reading.cells import parse_numbers
from gainly.core.reading.grid import Grid

_MOSTLY = 0.5


def _marked_words(grid: Grid) -> Iterable[tuple[list[str], np.ndarray, np.ndarray]]:
    """For each column that is mostly numbers, the words with a mark and their values under either."""
    for column in grid.columns:
        marked = column.spellings.filter(pc.match_substring_regex(column.spellings, r"\d[.,]\d"))[:1000]
        if len(marked):
            sample = column.spellings[:1000]
            numeric = ~np.isnan(parse_numbers(sample, ".")) | ~np.isnan(parse_numbers(sample, ","))
            if numeric.mean() >= _MOSTLY or len(sample) <= 3:
                yield marked.to_pylist(), parse_numbers(marked, "."), parse_numbers(marked, ",")


def detect_decimal(grid: Grid, usual: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the decimal mark, and a warning if it is a guess. `usual` is the training table's."""
    points, commas, unclear = 0, [], []
    for words, as_point, as_comma in _marked_words(grid):
        points += bool(np.any(~np.isnan(as_point) & np.isnan(as_comma)))
        commas += [words[i] for i in np.flatnonzero(np.isnan(as_point) & ~np.isnan(as_comma))[:1]]
        unclear += [words[i] for i in np.flatnonzero(~np.isnan(as_point + as_comma))[:1]]
    if points >= max(len(commas), 1) or not (commas or unclear):
        return ".", ()
    if commas and grid.separator not in (",", None):
        return ",", ()
    example = (commas or unclear)[0]
    if not commas and "." in example and grid.separator != ";" and usual != ",":
        return ".", ()
    guess = "," if commas or (usual == "," if usual else grid.separator == ";" and "," in example) else "."
    role = "the decimal mark" if guess in example else "a thousands mark"
    mark = "comma" if "," in example else "point"
    return guess, (
        f"The {mark} in {quoted(example)} was read as {role}. If it is not, set the decimal mark.",
    )
