"""The best bins beside optbinning's, under the same constraints.

uv run --with optbinning python benchmarks/bins.py
"""

import warnings

import numpy as np
import pandas as pd
from measuring import ROOT, heading, print_machine, row, side_by_side
from optbinning import OptimalBinning

from gainly.core import Recipe, read_table
from gainly.core.preparing.binning import find_edges
from gainly.core.preparing.information import class_counts, information
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.recipe.schema import Bins

COUNT = 6
MIN_SHARE = 0.05


def gain(bins, classes):
    counts = class_counts(bins, bins.max() + 1, classes, 2)
    return (information(counts.sum(axis=0)) - information(counts).sum()) / len(classes)


def compare(name, numbers, classes, monotone):
    bins = Bins(method="best", count=COUNT, min_share=MIN_SHARE, monotone=monotone)
    trend = "auto_asc_desc" if monotone else None
    works = (
        lambda: find_edges(name, numbers, Outcomes(classes), bins).edges,
        lambda: (
            OptimalBinning(max_n_bins=COUNT, min_bin_size=MIN_SHARE, monotonic_trend=trend)
            .fit(numbers, classes)
            .splits
        ),
    )
    gains = (
        gain(np.searchsorted(work(), numbers, side), classes)
        for work, side in zip(works, ("left", "right"), strict=True)
    )
    times = side_by_side(*works, turns=3)
    row(
        name,
        f"{len(np.unique(numbers)):,}",
        "yes" if monotone else "no",
        *(f"{own:.5f}" for own in gains),
        *(f"{1000 * own:.0f}" for own in times),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_machine()
    heading("Column", "Values", "Monotone", "Gain", "optbinning's", "Milliseconds", "optbinning's")
    adult = read_table(
        ROOT / "data" / "adult.data.gz",
        Recipe(target="income", read=Recipe.load(ROOT / "data" / "adult.json").read),
    )
    titanic = read_table(ROOT / "data" / "titanic-train.csv")
    for table, target, names in (
        (adult, "income", ["age", "hoursPerWeek", "fnlwgt"]),
        (titanic, "Survived", ["Fare"]),
    ):
        for column in names:
            for is_monotone in (False, True):
                compare(column, table[column].to_numpy(float), pd.factorize(table[target])[0], is_monotone)
