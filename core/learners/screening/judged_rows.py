"""Real or made-up rows on which a rule in the search's form is judged."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN
from gainly.core.learners.compact.moves import subtree_ends
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import TINY


def leaves_reached(nodes: Ints, bins: Ints, rows: Ints | None = None, top: int = 0) -> Ints:
    """Give the line of the leaf that each row reaches from the line `top`. `bins` is (columns, rows)."""
    rows = np.arange(bins.shape[1]) if rows is None else rows
    after = subtree_ends(nodes)
    leaves = np.empty(len(rows), np.int64)
    pending = [(top, np.arange(len(rows)))]
    while pending:
        line, places = pending.pop()
        column = nodes[line, COLUMN]
        if column < 0:
            leaves[places] = line
            continue
        is_second = nodes[line].take(bins[column].take(rows[places])) > 0
        pending += [(line + 1, places[~is_second]), (int(after[line + 1]), places[is_second])]
    return leaves


class JudgedRows(NamedTuple):
    """Some binned rows, each with its share of the cases and of the other rows."""

    bins: Ints  # (columns, rows)
    cases: Floats
    others: Floats

    @classmethod
    def of(cls, bins: Ints, case_weights: Floats, other_weights: Floats) -> "JudgedRows":
        cases = case_weights / max(case_weights.sum(), TINY)
        return cls(bins, cases, other_weights / max(other_weights.sum(), TINY))

    def by_leaf(self, nodes: Ints) -> tuple[Floats, Floats]:
        """Sum the shares of the cases, and those of the other rows, at each line of a tree."""
        leaves = leaves_reached(nodes, self.bins)
        cases, others = (np.bincount(leaves, part, len(nodes)) for part in (self.cases, self.others))
        return np.asarray(cases, np.float64), np.asarray(others, np.float64)

    def cleared_by_variants(self, nodes: Ints, is_cleared: Flags, variants: dict[int, Ints]) -> Floats:
        """Give the shares of the cases and of the others that a rule would clear with one split changed.

        `variants` has, by a split's line, other sides for its column's bins: shape (variants, bins).
        The result has a line for each variant in turn.
        """
        after = subtree_ends(nodes)
        leaves = leaves_reached(nodes, self.bins)
        amounts = np.stack([self.cases, self.others], axis=1)
        as_it_is = is_cleared[leaves] @ amounts
        results = []
        for line, sides in variants.items():
            rows = np.flatnonzero((leaves > line) & (leaves < after[line]))
            on_first = is_cleared[leaves_reached(nodes, self.bins, rows, line + 1)]
            on_second = is_cleared[leaves_reached(nodes, self.bins, rows, int(after[line + 1]))]
            change = (on_second.astype(np.int64) - on_first)[:, None] * amounts[rows]
            bins = self.bins[nodes[line, COLUMN], rows]
            n_bins = sides.shape[1]
            change_by_bin = np.stack([np.bincount(bins, part, n_bins) for part in change.T], axis=1)
            results.append(as_it_is + (sides - nodes[line, :n_bins]) @ change_by_bin)
        return np.concatenate(results)
