"""Search for the small tree that clears the most rows, while it misses no more cases than an aim allows.

A miss is given a cost in false alarms, and the compact search finds the cheapest tree. The cost is bisected
until that tree misses about as many cases as it may. Then one cut is moved to use up what is left.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.kernels.compact.layout import ERRORS, Objective
from gainly.core.learners.compact.assembly import NO_LINE, assembled
from gainly.core.learners.compact.fitting import most_depth, skeleton_of
from gainly.core.learners.compact.forced_top import HeldNode, held_codes, held_nodes
from gainly.core.learners.compact.moves import Mover, n_leaves
from gainly.core.learners.compact.problem import binned_rows
from gainly.core.learners.compact.search import Search
from gainly.core.learners.compact.taught_rows import noise_of, taught_rows
from gainly.core.learners.ensembles.teacher import Teaching
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.screening.cuts import Aim
from gainly.core.learners.screening.judged_rows import JudgedRows, leaves_reached
from gainly.core.learners.screening.judging import Judge, Rule
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.recipe.parameters import TreeParams
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import TIE, TINY

# These were chosen by cross-validation on the tables of benchmarks/tuning-tables.csv.
_COSTS_TRIED = 6
_COSTS_SEARCHED_AFRESH = 4  # For the later ones, the nearest trees so far are only adapted.
_MANY_CELLS = 1_000_000  # With more, only half as many costs are searched afresh.
_FIRST_STEP = 1.5  # the factor between the first two costs. It grows until the aim lies between two.
# One search gets its work by the cells that it sees, up to the usual work. A large table gets more.
_LEAST_WORK = 2e6
_USUAL_WORK = 8e6
_WORK_PER_CELL = 80
_WORK_PER_REAL_CELL = 20
_PRICE_ON_MADE_UP_ROWS = 0.05  # See `Objective.price`. It is multiplied by the noise.
_PRICE_ON_REAL_ROWS = 0.15
_LEAST_ROWS = 7.0  # that a leaf needs at a noise of 1
_ROWS_SAMPLED = 20_000  # from a table with over twice as many
_LEAVES_FOR_THE_FIRST_COST = 32
_RATES_FOR_THE_FIRST_COST = 0.002, 0.9  # the least and the most


@dataclass(frozen=True, eq=False)
class RuleTree(GrownTree):
    """A tree that was searched to catch cases."""

    apparent: Floats  # See `NodeShares`.

    @property
    def apparent_cases(self) -> Floats:
        return self.apparent


def cases_against_the_rest(dataset: Dataset, label: int) -> Dataset:
    """Give a dataset two classes and no class weights: 1 for the class at `label`, and 0 for all others."""
    classes = (dataset.outcomes.classes == label).astype(np.int32)
    outcomes = Outcomes(classes, dataset.outcomes.without_class_weights)
    return replace(dataset, data=dataset.data._replace(classes=classes, n_classes=2), outcomes=outcomes)


def _sampled(dataset: Dataset, rows: Ints, label: int) -> tuple[Dataset, Ints]:
    """Draw about as many cases as other rows from a large table, and weigh them up to stand for all."""
    outcomes = dataset.outcomes
    is_case = (outcomes.classes[rows] == label).astype(np.int64)
    chances = np.minimum(_ROWS_SAMPLED / 2 / np.maximum(np.bincount(is_case, minlength=2), 1), 1.0)[is_case]
    weights = outcomes.row_weights.copy()
    weights[rows] /= chances
    is_drawn = np.random.RandomState(0).random_sample(len(rows)) < chances
    return replace(dataset, outcomes=replace(outcomes, weights=weights)), rows[is_drawn]


class _RuleSearch:
    """The rows of one search, with the ways to grow a rule on them."""

    def __init__(
        self,
        dataset: Dataset,
        rows: Ints,
        label: int,
        params: TreeParams,
        aim: Aim,
        held: Sequence[HeldNode],
        teaching: Teaching | None,
    ) -> None:
        self._params = params
        self._aim = aim
        self._held = held
        kept_codes = held_codes(held, dataset)
        binary = cases_against_the_rest(dataset, label)
        weights = binary.outcomes.row_weights[rows]
        self._row_weight = float(weights.mean())
        if teaching:
            made_up, amounts = taught_rows(binary, rows, teaching)
            lines = np.arange(len(made_up.outcomes.classes))
            self.binned = binned_rows(made_up, lines, kept_codes, 1.0, amounts)
            noise = noise_of(binary, rows, teaching)
            self._price = _PRICE_ON_MADE_UP_ROWS * noise
        else:
            self.binned = binned_rows(binary, rows, kept_codes, 1.0, weights * binary.outcomes.classes[rows])
            noise = 1.0
            self._price = _PRICE_ON_REAL_ROWS
        self._least_rows = min(_LEAST_ROWS * noise, len(rows) / 40)
        self.least_weight = max(params.min_leaf or 0.0, self._least_rows * self._row_weight, TIE)
        problem = self.binned.problem
        self._cases = problem.amounts
        self._others = np.maximum(problem.weights - problem.amounts, 0.0)
        made_up_rows = JudgedRows.of(problem.by_column, self._cases, self._others) if teaching else None
        self._judge = Judge(dataset, rows, label, aim, self.binned, self.least_weight, made_up_rows)
        usual_work = min(_WORK_PER_CELL * problem.by_row.size, _USUAL_WORK)
        n_cells = len(rows) * len(dataset.features)
        self._work = max(_LEAST_WORK, usual_work, _WORK_PER_REAL_CELL * n_cells)
        self._n_afresh = _COSTS_SEARCHED_AFRESH if n_cells <= _MANY_CELLS else _COSTS_SEARCHED_AFRESH // 2

    def _mover(self, cost: float) -> Mover:
        """Make a mover for which a miss costs so many false alarms, by weighting the cases."""
        total = self.binned.problem.weights.sum()
        weights = cost * self._cases + self._others
        scale = total / weights.sum()
        problem = self.binned.problem._replace(amounts=scale * cost * self._cases, weights=scale * weights)
        unit = scale * self._row_weight
        objective = Objective(
            ERRORS,
            costs=np.zeros((0, 0)),
            prior=np.full(2, 0.5),
            min_leaf=max(self._least_rows * unit * min(cost, 1.0), TIE),
            price=self._price * unit * math.sqrt(cost),
            optimism=0.0,
            tie=TIE * total,
        )
        return Mover(replace(self.binned, problem=problem), objective, most_depth(self._params))

    def _first_cost(self) -> float:
        """Guess the cost of a miss, from the rate up to which a larger tree could clear its leaves."""
        mover = self._mover(1.0)
        nodes = mover.grown(mover.all_rows(), mover.plain_growth(), _LEAVES_FOR_THE_FIRST_COST, depth=0)
        leaves = leaves_reached(nodes, self.binned.problem.by_column)
        cases = np.bincount(leaves, self._cases)
        rates = cases / np.maximum(cases + np.bincount(leaves, self._others), TINY)
        order = np.argsort(rates, kind="stable")
        missed = np.cumsum(cases[order])[:-1] / cases.sum()
        first_flagged = np.searchsorted(missed, self._aim.most_apparent, "right")
        rate = float(np.clip(rates[order[first_flagged]], *_RATES_FOR_THE_FIRST_COST))
        return (1 - rate) / rate

    def _verdicts_by_cost(self, nodes: Ints, cost: float) -> Flags:
        """Flag the leaves that are cheaper to clear, if a miss costs so many false alarms."""
        leaves = leaves_reached(nodes, self.binned.problem.by_column)
        return np.asarray(np.bincount(leaves, self._others - cost * self._cases, len(nodes)) > 0)

    def _shortened(self, best: Rule, cost: float, fewest_leaves: int) -> Rule:
        """Remove a rule's least useful leaf for as long as that costs less than a leaf is worth."""
        mover = self._mover(cost)
        while n_leaves(best.nodes) > max(fewest_leaves, 2):
            shorter = mover.without_worst_leaf(best.nodes, mover.all_rows())
            shorter = mover.refined(shorter, mover.all_rows(), passes=1).nodes
            rival = _best([best, *self._judge.rules_from(shorter, self._verdicts_by_cost(shorter, cost))])
            if rival is best:
                break
            best = rival
        return best

    def run(self, progress: Progress) -> Rule | None:
        """Find the best rule. Give None if each would undo a forced split, as only made-up rows can."""
        cost = self._first_cost()
        skeleton = skeleton_of(self._held, self.binned, self._mover(cost))
        most_leaves = max(self._params.max_leaves or 1, n_leaves(skeleton))
        step = _FIRST_STEP
        nearest: dict[bool, tuple[float, Ints]] = {}  # by whether it misses too many: the last cost and tree
        rules = self._judge.rules_from(skeleton, np.zeros(len(skeleton), bool))
        seen = set[bytes]()
        for number in range(_COSTS_TRIED):
            mover = self._mover(cost)
            options = [mover.refined(nodes, mover.all_rows(), passes=2) for _, nodes in nearest.values()]
            if number < self._n_afresh:
                found = Search(mover, most_leaves, self._work, progress).run(skeleton)
                options.append(mover.scored(found, mover.all_rows()))
            nodes = min(options, key=lambda option: option.score).nodes
            is_cleared = self._verdicts_by_cost(nodes, cost)
            if nodes.tobytes() not in seen:
                seen.add(nodes.tobytes())
                rules += self._judge.rules_from(nodes, is_cleared)
            misses_too_many = self._judge.misses_too_many(nodes, is_cleared)
            nearest[misses_too_many] = cost, nodes
            if len(nearest) == 2:
                cost = math.sqrt(nearest[True][0] * nearest[False][0])
            else:
                cost = cost * step if misses_too_many else cost / step
                step *= _FIRST_STEP
        return self._shortened(_best(rules), cost, n_leaves(skeleton)) if rules else None


def _best(rules: Sequence[Rule]) -> Rule:
    return max(rules, key=lambda rule: rule.merit)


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
    A large table is searched on a sample, unless a split is forced, since the sample might lack its rows.
    """
    held, lost = held_nodes(dataset, rows, params.forced, target)
    is_sampled = len(rows) > 2 * _ROWS_SAMPLED and not params.forced
    searched, searched_rows = _sampled(dataset, rows, label) if is_sampled else (dataset, rows)
    search = _RuleSearch(searched, searched_rows, label, params, aim, held, teaching)
    rule = search.run(progress)
    if rule is None:
        assert teaching
        return rule_tree(dataset, rows, label, params, aim, target, None, progress=progress)
    if is_sampled:
        judge = Judge(dataset, rows, label, aim, search.binned, search.least_weight)
        rule = _best(judge.rules_from(rule.nodes, rule.is_cleared))
    tree, line_of = assembled(
        dataset, rows, search.binned, rule.nodes, held, params, target, round_thresholds=True
    )
    apparent = np.where(line_of == NO_LINE, 0.0, rule.shares.apparent[line_of])
    return RuleTree(tree, lost, tree.sum_over_leaves(apparent))
