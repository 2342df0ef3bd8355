"""The digest by which a hand-in names the table that it answers."""

import hashlib
from itertools import islice

import numpy as np

from gainly.core.support.arrays import Ints
from gainly.core.teaching.exercises import MISSING_CELL, Exercise, Solved, drawn_texts, solved_if_clean

_MOST_TABLES_SEARCHED = 100  # Most exercises are among their first ten tables.


def _digest_of_codes(codes: Ints) -> str:
    return hashlib.sha256(codes.tobytes()).hexdigest()[:16]


def table_digest(made: Solved) -> str:
    """A digest of the exercise's table, which tells whether a hand-in was made under another secret.

    It is taken of the codes, since they are alike in every language.
    """
    return _digest_of_codes(made.run.fit.dataset.data.codes.narrow)


def _expected_digest(table_text: str) -> str:
    """The digest that a drawn table will have once it is read. Words go by appearance, numbers by size."""
    _, *rows = (line.split(",") for line in table_text.splitlines())
    *columns, _ = zip(*rows, strict=True)
    codes = []
    for cells in columns:
        values = [value for value in dict.fromkeys(cells) if value != MISSING_CELL]
        if values[0].isdigit():
            values.sort(key=int)
        values.append(MISSING_CELL)
        codes.append([values.index(cell) for cell in cells])
    return _digest_of_codes(np.array(codes, np.uint8))


def table_with_digest(exercise: Exercise, secret: str | None, digest: str) -> Solved | None:
    """Look for a clean table with this digest among the first that an exercise draws.

    This is quicker than generating the exercise, which grows a tree for every table that it passes over.
    """
    for text in islice(drawn_texts(exercise, secret), _MOST_TABLES_SEARCHED):
        if _expected_digest(text) == digest:
            return solved_if_clean(exercise, text)
    return None
