"""The ways to turn a tree into a rule: clear the leaves with the lowest rates of cases, and flag the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gainly.core.models.tree import Tree
from gainly.core.preparing.binning import roundest_cut
from gainly.core.support.arrays import Flags, Floats
from gainly.core.support.tolerances import EPSILON, TIE, TINY

_RATE_DIGITS = 6  # Leaves whose rates agree to so many decimals get the same verdict.


@dataclass(frozen=True)
class Aim:
    """What share of the cases a rule may miss."""

    label: str  # the class of the cases
    most_missed: float  # of the training rows' cases
    most_apparent: float  # See `NodeShares.apparent`. It leaves room for the optimism of the training rows.

    def allows(self, missed: Floats, apparent: Floats) -> Flags:
        """Tell, for rules with these shares of real and apparent misses, whether each keeps to the aim."""
        return np.asarray((missed <= self.most_missed + TIE) & (apparent <= self.most_apparent + TIE))


class NodeShares(NamedTuple):
    """What each node of a tree holds. A node that is no leaf with training rows has a rate of NaN."""

    rates: Floats  # the share of its rows that are cases, as the tree's threshold sees it
    cases: Floats  # its share of all the training rows' cases
    apparent: Floats  # the same as the learner judges it, which may also ask a forest and boosting
    others: Floats  # its share of all the rows that are no cases


def node_shares(tree: Tree, unweighted: Floats, label: int, apparent: Floats | None = None) -> NodeShares:
    """Measure the nodes for the class at `label`. `unweighted` has their counts before class weights."""
    is_leaf = tree.live & (tree.stop != 0) & (tree.weight >= EPSILON)
    rates = np.where(is_leaf, tree.statistics[:, label] / np.maximum(tree.weight, TINY), np.nan)
    others = unweighted.sum(axis=1) - unweighted[:, label]
    cases = unweighted[:, label] / max(unweighted[0, label], TINY)
    return NodeShares(rates, cases, cases if apparent is None else apparent, others / max(others[0], TINY))


@dataclass(frozen=True, eq=False)
class Cuts:
    """The rules that a tree offers. Cut k clears the leaves with the k lowest rates, so cut 0 flags everyone.

    No cut clears everyone. The other fields sum the `NodeShares` of the cleared leaves.
    """

    rates: Floats  # the leaves' different rates, ascending
    missed: Floats
    apparent: Floats
    cleared: Floats  # the specificity

    @classmethod
    def of(cls, shares: NodeShares) -> "Cuts":
        leaves = np.flatnonzero(~np.isnan(shares.rates))
        rates, rank = np.unique(shares.rates[leaves].round(_RATE_DIGITS), return_inverse=True)

        def below_each_cut(amounts: Floats) -> Floats:
            return np.append(0.0, np.cumsum(np.bincount(rank, amounts[leaves]))[:-1])

        return cls(rates, *map(below_each_cut, (shares.cases, shares.apparent, shares.others)))

    def best_for(self, aim: Aim) -> int:
        """Find the cut that clears the most leaves and misses no more than the aim allows."""
        return int(np.flatnonzero(aim.allows(self.missed, self.apparent)).max(initial=0))

    def clears(self, cut: int, rates: Floats) -> Flags:
        """Flag the rates that a cut clears."""
        return np.asarray(rates.round(_RATE_DIGITS) < self.rates[cut])

    def threshold(self, cut: int) -> float:
        """Give a round rate from which a cut flags, well between the leaves on its two sides."""
        if not cut:
            return 0.0
        cleared, flagged = self.rates[cut - 1 : cut + 1].tolist()
        quarter = (flagged - cleared) / 4
        return roundest_cut(cleared + quarter, flagged - quarter)
