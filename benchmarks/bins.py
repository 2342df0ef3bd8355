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

MOST_BINS = 6
MIN_SHARE = 0.05


def gain(bins, classes):
    """The information gain, in bits, of splitting the rows by their bins."""
    counts = class_counts(bins, bins.max() + 1, classes, 2)
    return (information(counts.sum(axis=0)) - information(counts).sum()) / len(classes)


def compare(name, numbers, classes, monotone):
    """Bin one column with both tools, and print their gains and times."""
    bins = Bins(method="best", count=MOST_BINS, min_share=MIN_SHARE, monotone=monotone)
    trend = "auto_asc_desc" if monotone else None

    def gainly_edges():
        return find_edges(name, numbers, Outcomes(classes), bins).edges

    def peer_edges():
        binning = OptimalBinning(max_n_bins=MOST_BINS, min_bin_size=MIN_SHARE, monotonic_trend=trend)
        return binning.fit(numbers, classes).splits

    gainly_seconds, peer_seconds = side_by_side(gainly_edges, peer_edges, turns=3)
    # A value on an edge belongs to the lower bin in Gainly, and to the upper one in optbinning.
    gainly_gain = gain(np.searchsorted(gainly_edges(), numbers, "left"), classes)
    peer_gain = gain(np.searchsorted(peer_edges(), numbers, "right"), classes)
    row(
        name,
        f"{len(np.unique(numbers)):,}",
        "yes" if monotone else "no",
        f"{gainly_gain:.5f}",
        f"{peer_gain:.5f}",
        f"{1000 * gainly_seconds:.0f}",
        f"{1000 * peer_seconds:.0f}",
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
