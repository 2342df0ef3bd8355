"""Search for the small tree that clears the most rows, while it misses no more cases than an aim allows.

A miss is given a cost in false alarms, and the compact search finds the cheapest tree. The cost is bisected
until that tree misses about as many cases as it may. Then one cut is moved to use up what is left.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import COLUMN, ERRORS, HELD, Objective
from gainly.core.learners.compact.assembly import assembled
from gainly.core.learners.compact.fitting import most_depth, skeleton_of
from gainly.core.learners.compact.forced_top import held_codes, held_nodes
from gainly.core.learners.compact.moves import Mover, leaf, n_leaves, subtree_ends
from gainly.core.learners.compact.overall import without_thin_splits
from gainly.core.learners.compact.problem import binned_rows
from gainly.core.learners.compact.search import Search
from gainly.core.learners.compact.taught_rows import noise_of, taught_rows
from gainly.core.learners.ensembles.teacher import Teaching
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.screening.cuts import Aim, Cuts, NodeShares
from gainly.core.learners.screening.judging import JudgedRows, leaves_reached, with_best_cut_moved
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE, TINY

# These were chosen by cross-validation on the tables of benchmarks/tuning-tables.csv.
_TRUST_IN_MADE_UP_ROWS = 0.75  # in judging a rule. The real rows have the rest.
_COSTS_TRIED = 6
_COSTS_SEARCHED_AFRESH = 4  # For the later ones, the nearest trees so far are only adapted.
_FIRST_STEP = 1.5  # the factor between the first two costs. It grows until the aim lies between two.
# One search gets its work by the cells that it sees, up to the usual work. A large table gets more.
_LEAST_WORK = 2e6
_USUAL_WORK = 8e6
_WORK_PER_CELL = 80
_WORK_PER_REAL_CELL = 40
_PRICE_ON_MADE_UP_ROWS = 0.05  # See `Objective.price`. It is multiplied by the noise.
_PRICE_ON_REAL_ROWS = 0.15
_LEAST_ROWS = 7.0  # that a leaf needs at a noise of 1
_WORTH_OF_A_LEAF = 0.005  # the specificity that a leaf must add
_LEAVES_FOR_THE_FIRST_COST = 32
_RATES_FOR_THE_FIRST_COST = 0.002, 0.9  # the least and the most


@dataclass(frozen=True, eq=False)
class RuleTree(GrownTree):
    """A tree that was searched to catch cases."""

    apparent: Floats  # See `NodeShares`.

    @property
    def apparent_cases(self) -> Floats:
        return self.apparent


class _Rule(NamedTuple):
    """A tree in the search's form, with its best verdicts under the aim."""

    nodes: Ints
    shares: NodeShares  # by line
    is_cleared: Flags
    merit: float  # More is better.


def cases_against_the_rest(dataset: Dataset, label: int) -> Dataset:
    """Give a dataset two classes and no class weights: 1 for the class at `label`, and 0 for all others."""
    classes = (dataset.outcomes.classes == label).astype(np.int32)
    outcomes = Outcomes(classes, dataset.outcomes.without_class_weights)
    return replace(dataset, data=dataset.data._replace(classes=classes, n_classes=2), outcomes=outcomes)


class _RuleSearch:
    """The rows of one search, with the ways to grow and judge a rule on them."""

    def __init__(
        self,
        dataset: Dataset,
        rows: Ints,
        label: int,
        params: TreeParams,
        aim: Aim,
        target: Target,
        teaching: Teaching | None,
    ) -> None:
        self._dataset = dataset
        self._rows = rows
        self._params = params
        self._aim = aim
        self.held, self.lost = held_nodes(dataset, rows, params.forced, target)
        kept_codes = held_codes(self.held, dataset)
        binary = cases_against_the_rest(dataset, label)
        weights = binary.outcomes.row_weights[rows]
        is_case = binary.outcomes.classes[rows] == 1
        self._row_weight = float(weights.mean())
        if teaching:
            made_up, amounts = taught_rows(binary, rows, teaching)
            self.binned = binned_rows(
                made_up, np.arange(len(made_up.outcomes.classes)), kept_codes, 1.0, amounts
            )
            noise = noise_of(binary, rows, teaching)
            self._price = _PRICE_ON_MADE_UP_ROWS * noise
            self._least_rows = min(_LEAST_ROWS * noise, len(rows) / 40)
        else:
            self.binned = binned_rows(binary, rows, kept_codes, 1.0, weights * is_case)
            self._price = _PRICE_ON_REAL_ROWS
            self._least_rows = min(_LEAST_ROWS, len(rows) / 40)
        problem = self.binned.problem
        self._cases = problem.amounts
        self._others = np.maximum(problem.weights - problem.amounts, 0.0)
        bins = np.stack(
            [bin_of[dataset.data.codes.of(k)[rows]] for k, bin_of in enumerate(self.binned.bin_of)]
        )
        self._real = JudgedRows.of(bins, weights * is_case, weights * ~is_case)
        self._searched = JudgedRows.of(problem.by_column, self._cases, self._others)
        self._judges = [self._searched]
        if teaching:
            trust = _TRUST_IN_MADE_UP_ROWS
            self._judges = [self._searched.trusted(trust), self._real.trusted(1 - trust)]
        # The tree's threshold sees the rates with the class weights.
        self._weights_in_tree = dataset.outcomes.row_weights[rows]
        self._is_case = is_case

    def _mover(self, cost: float) -> Mover:
        """Make a mover for which a miss costs so many false alarms, by weighting the cases."""
        weights = cost * self._cases + self._others
        scale = self.binned.problem.weights.sum() / weights.sum()
        problem = self.binned.problem._replace(amounts=scale * cost * self._cases, weights=scale * weights)
        unit = scale * self._row_weight
        objective = Objective(
            ERRORS,
            costs=np.zeros((0, 0)),
            prior=np.full(2, 0.5),
            min_leaf=max(self._least_rows * unit * min(cost, 1.0), TIE),
            price=self._price * unit * math.sqrt(cost),
            optimism=0.0,
            tie=TIE * self.binned.problem.weights.sum(),
        )
        return Mover(replace(self.binned, problem=problem), objective, most_depth(self._params))

    def _first_cost(self) -> float:
        """Guess the cost of a miss, from the rate up to which a larger tree could clear its leaves."""
        mover = self._mover(1.0)
        nodes = mover.grown(mover.all_rows(), mover.plain_growth(), _LEAVES_FOR_THE_FIRST_COST, depth=0)
        leaves = leaves_reached(nodes, self._searched.bins)
        cases = np.bincount(leaves, self._cases)
        rates = cases / np.maximum(cases + np.bincount(leaves, self._others), TINY)
        order = np.argsort(rates, kind="stable")
        first_flagged = np.searchsorted(
            np.cumsum(cases[order])[:-1], self._aim.most_apparent * cases.sum(), "right"
        )
        rate = float(np.clip(rates[order[first_flagged]], *_RATES_FOR_THE_FIRST_COST))
        return (1 - rate) / rate

    def _with_enough_rows(self, nodes: Ints) -> Ints:
        """Drop the splits that leave one side too few real rows."""
        least = max(self._params.min_leaf or 0.0, self._least_rows * self._row_weight, TIE)
        return without_thin_splits(nodes, self.binned, self._dataset, self._rows, least)

    def _judged(self, nodes: Ints) -> _Rule:
        """Give a tree its best verdicts: those that its leaves will get from their real rates."""
        nodes = self._with_enough_rows(nodes)
        leaves = leaves_reached(nodes, self._real.bins)
        weights = np.bincount(leaves, self._weights_in_tree, len(nodes))
        cases = np.bincount(leaves, self._weights_in_tree * self._is_case, len(nodes))
        apparent, others = np.sum([judge.by_leaf(nodes) for judge in self._judges], axis=0)
        rates = cases / np.where(weights > 0, weights, np.nan)
        shares = NodeShares(rates, self._real.by_leaf(nodes)[0], apparent, others)
        cuts = Cuts.of(shares)
        cut = cuts.best_for(self._aim)
        is_cleared = cuts.clears(cut, rates)
        joined = _with_like_verdicts_joined(nodes, is_cleared)
        if len(joined) < len(nodes):
            return self._judged(joined)
        return _Rule(nodes, shares, is_cleared, cuts.cleared[cut] - _WORTH_OF_A_LEAF * n_leaves(nodes))

    def _verdicts_by_cost(self, nodes: Ints, cost: float) -> Flags:
        """Flag the leaves that are cheaper to clear, if a miss costs so many false alarms."""
        leaves = leaves_reached(nodes, self._searched.bins)
        return np.asarray(np.bincount(leaves, self._others - cost * self._cases, len(nodes)) > 0)

    def _misses_too_many(self, nodes: Ints, is_cleared: Flags) -> bool:
        apparent = sum(judge.by_leaf(nodes)[0] @ is_cleared for judge in self._judges)
        missed = self._real.by_leaf(nodes)[0] @ is_cleared
        return bool(apparent > self._aim.most_apparent or missed > self._aim.most_missed)

    def _rules_from(self, nodes: Ints, is_cleared: Flags) -> list[_Rule]:
        """Judge a tree as it is, and with the one cut moved that best uses what it may miss.

        A rule that has lost a held node is left out.
        """
        moved = with_best_cut_moved(
            nodes, is_cleared, self.binned.problem, self._judges, self._real, self._aim
        )
        rules = [self._judged(tree) for tree in (nodes, moved) if tree is not None]
        n_held = sum(node.is_forced or node.column >= 0 for node in self.held)
        return [rule for rule in rules if np.count_nonzero(rule.nodes[:, HELD]) == n_held]

    def _shortened(self, best: _Rule, cost: float, fewest_leaves: int) -> _Rule:
        """Remove a rule's least useful leaf for as long as that costs less than a leaf is worth."""
        mover = self._mover(cost)
        while n_leaves(best.nodes) > max(fewest_leaves, 2):
            shorter = mover.without_worst_leaf(best.nodes, mover.all_rows())
            shorter = mover.refined(shorter, mover.all_rows(), passes=1).nodes
            rival = max([best, *self._rules_from(shorter, self._verdicts_by_cost(shorter, cost))], key=_merit)
            if rival is best:
                break
            best = rival
        return best

    def run(self, progress: Progress) -> _Rule | None:
        """Find the best rule. Give None if each would undo a forced split, as only made-up rows can."""
        cost = self._first_cost()
        skeleton = skeleton_of(self.held, self.binned, self._mover(cost))
        most_leaves = max(self._params.max_leaves or 1, n_leaves(skeleton))
        usual_work = min(_WORK_PER_CELL * self._searched.bins.size, _USUAL_WORK)
        work = max(_LEAST_WORK, usual_work, _WORK_PER_REAL_CELL * self._real.bins.size)
        step = _FIRST_STEP
        nearest: dict[bool, tuple[float, Ints]] = {}  # by whether it misses too many: the last cost and tree
        rules = self._rules_from(skeleton, np.zeros(len(skeleton), bool))
        seen = set[bytes]()
        for number in range(_COSTS_TRIED):
            mover = self._mover(cost)
            options = [mover.refined(nodes, mover.all_rows(), passes=2) for _, nodes in nearest.values()]
            if number < _COSTS_SEARCHED_AFRESH:
                found = Search(mover, most_leaves, work, progress).run(skeleton)
                options.append(mover.scored(found, mover.all_rows()))
            nodes = min(options, key=lambda option: option.score).nodes
            is_cleared = self._verdicts_by_cost(nodes, cost)
            if nodes.tobytes() not in seen:
                seen.add(nodes.tobytes())
                rules += self._rules_from(nodes, is_cleared)
            misses_too_many = self._misses_too_many(nodes, is_cleared)
            nearest[misses_too_many] = cost, nodes
            if len(nearest) == 2:
                cost = math.sqrt(nearest[True][0] * nearest[False][0])
            else:
                cost = cost * step if misses_too_many else cost / step
                step *= _FIRST_STEP
        return self._shortened(max(rules, key=_merit), cost, n_leaves(skeleton)) if rules else None


def _merit(rule: _Rule) -> float:
    return rule.merit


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


def rule_tree(
    dataset: Dataset,
    rows: Ints,
    label: int,
    params: TreeParams,
    aim: Aim,
    target: Target,
    teaching: Teaching | None,
    *,
    progress: Progress,
) -> RuleTree:
    """Search some of a dataset's `rows` for a rule that catches the class at `label`.

    With `teaching`, the search also goes by made-up rows, on which a forest and boosting give their opinion.
    """
    search = _RuleSearch(dataset, rows, label, params, aim, target, teaching)
    rule = search.run(progress)
    if rule is None:
        assert teaching
        return rule_tree(dataset, rows, label, params, aim, target, None, progress=progress)
    tree, line_of = assembled(
        dataset, rows, search.binned, rule.nodes, search.held, params, target, round_thresholds=True
    )
    return RuleTree(tree, search.lost, tree.sum_over_leaves(rule.shares.apparent[line_of]))
