"""Judge the search's trees as rules, and move one cut to use up the misses that an aim allows."""

from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, HELD, TEST_HELD, Problem
from gainly.core.learners.compact.moves import leaf, n_leaves, subtree_ends
from gainly.core.learners.compact.overall import without_thin_splits
from gainly.core.learners.compact.problem import BinnedRows
from gainly.core.learners.screening.cuts import Aim, Cuts, NodeShares
from gainly.core.learners.screening.judged_rows import JudgedRows, leaves_reached
from gainly.core.preparing.encode import Dataset
from gainly.core.support.arrays import Flags, Floats, Ints

# These two were chosen by cross-validation on the tables of benchmarks/tuning-tables.csv.
_TRUST_IN_MADE_UP_ROWS = 0.75  # The real rows have the rest.
_WORTH_OF_A_LEAF = 0.005  # the specificity that a leaf must add
_WORTH_OF_A_MISS = 1e-3  # Of two cuts that clear as many other rows, the one with fewer misses wins.


class Rule(NamedTuple):
    """A tree in the search's form, with its best verdicts under the aim."""

    nodes: Ints
    shares: NodeShares  # by line
    is_cleared: Flags
    merit: float  # More is better.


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


def _with_like_verdicts_joined(nodes: Ints, is_cleared: Flags) -> Ints:
    """Make a leaf of each subtree whose leaves all have one verdict, unless it is held."""
    after = subtree_ends(nodes)
    is_leaf = nodes[:, COLUMN] < 0
    is_kept = np.ones(len(nodes), bool)
    joined = nodes.copy()
    for line in np.flatnonzero(~is_leaf & (nodes[:, HELD] == 0)).tolist():
        subtree = slice(line, after[line])
        if len(set(is_cleared[subtree][is_leaf[subtree]].tolist())) == 1:
            joined[line] = leaf()
            is_kept[line + 1 : after[line]] = False
    return np.asarray(joined[is_kept])


class Judge:
    """Judges rules for the class at `label` by some of a dataset's rows, and by any `made_up` ones.

    A leaf needs real rows of at least `least_weight`.
    """

    def __init__(
        self,
        dataset: Dataset,
        rows: Ints,
        label: int,
        aim: Aim,
        binned: BinnedRows,
        least_weight: float,
        made_up: JudgedRows | None = None,
    ) -> None:
        self._dataset = dataset
        self._rows = rows
        self._aim = aim
        self._binned = binned
        self._least_weight = least_weight
        self._made_up = made_up
        outcomes = dataset.outcomes[rows]
        self._is_case = outcomes.classes == label
        self._weights_in_tree = outcomes.row_weights  # The tree's threshold sees the class weights too.
        codes = dataset.data.codes
        bins = np.stack([bin_of[codes.of(column)[rows]] for column, bin_of in enumerate(binned.bin_of)])
        weights = outcomes.without_class_weights
        self._real = JudgedRows.of(bins, weights * self._is_case, weights * ~self._is_case)

    def _shares_by_leaf(self, nodes: Ints) -> NodeShares:
        leaves = leaves_reached(nodes, self._real.bins)

        def sums(amounts: Floats) -> Floats:
            return np.asarray(np.bincount(leaves, amounts, len(nodes)), np.float64)

        weights = sums(self._weights_in_tree)
        rates = sums(self._weights_in_tree * self._is_case) / np.where(weights > 0, weights, np.nan)
        cases = apparent = sums(self._real.cases)
        others = sums(self._real.others)
        if self._made_up:
            made_up_cases, made_up_others = self._made_up.by_leaf(nodes)
            apparent = _blended(cases, made_up_cases)
            others = _blended(others, made_up_others)
        return NodeShares(rates, cases, apparent, others)

    def misses_too_many(self, nodes: Ints, is_cleared: Flags) -> bool:
        shares = self._shares_by_leaf(nodes)
        return not self._aim.allows(shares.cases @ is_cleared, shares.apparent @ is_cleared)

    def _as_rule(self, nodes: Ints) -> Rule:
        """Give a tree its best verdicts: those that its leaves will get from their real rates."""
        nodes = without_thin_splits(nodes, self._binned, self._dataset, self._rows, self._least_weight)
        shares = self._shares_by_leaf(nodes)
        cuts = Cuts.of(shares)
        cut = cuts.best_for(self._aim)
        is_cleared = cuts.clears(cut, shares.rates)
        joined = _with_like_verdicts_joined(nodes, is_cleared)
        if len(joined) < len(nodes):
            return self._as_rule(joined)
        return Rule(nodes, shares, is_cleared, cuts.cleared[cut] - _WORTH_OF_A_LEAF * n_leaves(nodes))

    def _with_best_cut_moved(self, nodes: Ints, is_cleared: Flags) -> Ints | None:
        """Change one split to clear the most other rows within the aim. If none can, give None."""
        free_splits = np.flatnonzero((nodes[:, COLUMN] >= 0) & (nodes[:, HELD] < TEST_HELD)).tolist()
        variants = {line: _other_sides(nodes[line], self._binned.problem) for line in free_splits}
        choices = [(line, sides) for line, all_sides in variants.items() for sides in all_sides]
        if not choices:
            return None
        real = judged = self._real.cleared_by_variants(nodes, is_cleared, variants)
        if self._made_up:
            judged = _blended(real, self._made_up.cleared_by_variants(nodes, is_cleared, variants))
        apparent, cleared = judged.T
        is_allowed = self._aim.allows(real[:, 0], apparent)
        if not is_allowed.any():
            return None
        line, sides = choices[np.where(is_allowed, cleared - _WORTH_OF_A_MISS * apparent, -np.inf).argmax()]
        moved = nodes.copy()
        moved[line, : len(sides)] = sides
        return moved

    def rules_from(self, nodes: Ints, is_cleared: Flags) -> list[Rule]:
        """Judge a tree as it is, and with one cut moved. A rule that has lost a held node is left out."""
        trees = nodes, self._with_best_cut_moved(nodes, is_cleared)
        rules = [self._as_rule(tree) for tree in trees if tree is not None]
        n_held = np.count_nonzero(nodes[:, HELD])
        return [rule for rule in rules if np.count_nonzero(rule.nodes[:, HELD]) == n_held]


def _blended(by_real_rows: Floats, by_made_up_rows: Floats) -> Floats:
    return by_real_rows + _TRUST_IN_MADE_UP_ROWS * (by_made_up_rows - by_real_rows)
