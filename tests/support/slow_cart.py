"""CART in plain, slow Python with exact fractions: the yardstick for two-way splits."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise


def impurity(rows, criterion):
    """Times the weight. A row is (cells, weight), and its target is called y."""
    total = sum(weight for _, weight in rows)
    if criterion == "squared_error":
        mean = sum(weight * Fraction(cells["y"]) for cells, weight in rows) / total
        return sum(weight * (Fraction(cells["y"]) - mean) ** 2 for cells, weight in rows)
    by_class = Counter()
    for cells, weight in rows:
        by_class[cells["y"]] += weight
    if criterion == "gini":
        return total - sum(weight * weight for weight in by_class.values()) / total
    return -math.fsum(weight * math.log2(weight / total) for weight in by_class.values())


def saved(sides, criterion):
    return impurity(sides[0] + sides[1], criterion) - sum(impurity(side, criterion) for side in sides)


def splits(rows, column):
    """Every way to part the rows that have a value."""
    known = [row for row in rows if row[0][column] is not None]
    values = sorted({cells[column] for cells, _ in known})
    if values and isinstance(values[0], str):
        lefts = [
            {values[0], *some} for size in range(len(values) - 1) for some in combinations(values[1:], size)
        ]
    else:
        lefts = [set(values[:size]) for size, _ in enumerate(pairwise(values), 1)]
    for left in lefts:
        yield [[row for row in known if (row[0][column] in left) == side] for side in (True, False)]


def most_saved(rows, columns, criterion):
    """By the best split that leaves a whole row's weight on either side."""
    found = (sides for column in columns for sides in splits(rows, column))
    return max(
        (saved(sides, criterion) for sides in found if min(sum(w for _, w in side) for side in sides) >= 1),
        default=0,
    )
