"""Real or made-up rows on which a rule in the search's form is judged, and the move of one cut by them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, HELD, TEST_HELD, Problem
from gainly.core.learners.compact.moves import subtree_ends
from gainly.core.learners.screening.cuts import Aim
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import TIE, TINY

_WORTH_OF_A_MISS = (
    1e-3  # in specificity. Of two cuts that clear as many other rows, the one with fewer misses wins.
)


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

    def trusted(self, share: float) -> "JudgedRows":
        """Scale the rows down, so that they make only this share of a judgement."""
        return JudgedRows(self.bins, share * self.cases, share * self.others)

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


def _other_sides(line: Ints, problem: Problem) -> Ints:
    """List a split's variants, as the side of each bin: every cut of a number, or one category moved."""
    column = line[COLUMN]
    n_bins = int(problem.first_bin[column + 1] - problem.first_bin[column])
    sides = line[:n_bins]
    if not problem.is_ordered[column]:
        return np.asarray(sides ^ np.eye(n_bins, dtype=sides.dtype))
    cuts = np.less.outer(np.arange(n_bins - 2), np.arange(n_bins)) ^ sides[0]
    cuts[:, -1] = sides[-1]  # The missing values stay where they are.
    return np.asarray(cuts)


def with_best_cut_moved(
    nodes: Ints,
    is_cleared: Flags,
    problem: Problem,
    judges: Sequence[JudgedRows],
    real: JudgedRows,
    aim: Aim,
) -> Ints | None:
    """Change one split so that a rule clears the most other rows within its aim. If none can, give None.

    The `judges` together give the apparent misses, and the `real` rows those in training.
    """
    free_splits = np.flatnonzero((nodes[:, COLUMN] >= 0) & (nodes[:, HELD] != TEST_HELD)).tolist()
    variants = {line: _other_sides(nodes[line], problem) for line in free_splits}
    choices = [(line, sides) for line, all_sides in variants.items() for sides in all_sides]
    if not choices:
        return None
    apparent, cleared = np.sum(
        [rows.cleared_by_variants(nodes, is_cleared, variants) for rows in judges], axis=0
    ).T
    missed = real.cleared_by_variants(nodes, is_cleared, variants)[:, 0]
    is_allowed = (apparent <= aim.most_apparent + TIE) & (missed <= aim.most_missed + TIE)
    if not is_allowed.any():
        return None
    line, sides = choices[int(np.where(is_allowed, cleared - _WORTH_OF_A_MISS * apparent, -np.inf).argmax())]
    moved = nodes.copy()
    moved[line, : len(sides)] = sides
    return moved
