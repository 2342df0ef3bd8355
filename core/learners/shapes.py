"""A split whose branches were laid down by hand, as a test of one node's training rows."""

from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.kernels.layout import Frontier
from gainly.core.models.node_tests import NO_MEMBERS, NodeTest, as_members, stack_tests
from gainly.core.models.splits import ABOVE_ALL, Split, position_in, split_at
from gainly.core.models.targets import Target
from gainly.core.preparing.encode import Dataset
from gainly.core.recipe.parameters import Forced
from gainly.core.support.arrays import Floats, Ints, Numbers
from gainly.core.support.errors import GainlyError

SHARED_OUT = -1  # in place of a branch, for missing values that follow all of them


@dataclass(frozen=True, eq=False)
class Shape:
    """A node's test, with the branch that each of its column's codes takes."""

    test: NodeTest
    branch_of_code: Ints  # The last entry is that of the missing values.
    statistics: Floats  # of the rows in each branch, and last of those that are shared out

    @property
    def n_branches(self) -> int:
        return len(self.statistics) - 1

    def split(self, dataset: Dataset, names_missing: bool = True) -> Split:
        return split_at(dataset.features, stack_tests([self.test]), 0, names_missing)


def column_named(dataset: Dataset, name: str | None) -> int:
    """Find a column's position in the dataset. Raise a GainlyError if it is not in use."""
    names = [feature.name for feature in dataset.features]
    if name not in names:
        raise GainlyError(msg("{column:q} is not among the columns in use.", column=name))
    return names.index(name)


def _named_branches(dataset: Dataset, column: int, choice: Forced) -> tuple[Ints, list[int]]:
    """Give the branch of each value that a choice's groups name, and -1 for the others.

    A group with no value that the training rows know makes no branch. So also list the groups that do.
    """
    feature = dataset.features[column]
    branch_of_value = np.full(len(feature.values), -1)
    kept_groups: list[int] = []
    for number, group in enumerate(choice.groups or ()):
        positions = {position_in(feature, label) for label in group}
        codes = [code for code in positions if code is not None and branch_of_value[code] < 0]
        if codes:
            branch_of_value[codes] = len(kept_groups)
            kept_groups.append(number)
    if not kept_groups:
        raise GainlyError(msg("{column:q} has none of the values that were grouped.", column=feature.name))
    return branch_of_value, kept_groups


def about_unknown_values(dataset: Dataset, choice: Forced) -> Message | None:
    """Name the values in a choice's groups that its column does not have, if there are any."""
    feature = dataset.features[column_named(dataset, choice.column)]
    grouped = [label for group in choice.groups or () for label in group]
    unknown = [label for label in grouped if position_in(feature, label) is None]
    if not unknown:
        return None
    return msg(
        "The forced groups of {column:q} name {values:q}, which no training row has.",
        column=feature.name,
        values=unknown,
    )


def _with_other_values(named: Ints, weight_by_value: Numbers, is_ordered: bool) -> Ints:
    """Give a branch to each value that has none: its lower neighbour's if ordered, and else the largest."""
    codes = np.flatnonzero(named >= 0)
    if is_ordered:
        neighbours = np.searchsorted(codes, np.arange(len(named)), "right") - 1
        return np.asarray(named[codes[np.maximum(neighbours, 0)]])
    largest = np.bincount(named[codes], weight_by_value[codes]).argmax()
    return np.where(named >= 0, named, largest)


def branch_for_missing(statistics: Floats, target: Target) -> int:
    """Choose the branch in which the missing values add least impurity or, if there are none, the largest.

    The last line of `statistics` is that of the missing values.
    """
    known = statistics[:-1]
    missing = statistics[-1]
    if not target.weight(missing):
        return int(target.weight(known).argmax())
    joined = np.array([target.pooled(np.stack([branch, missing])) for branch in known])
    added_impurity = target.weighted_impurity(joined) - target.weighted_impurity(known)
    return int(np.where(target.weight(known) > 0, added_impurity, np.inf).argmin())


def _check_suits_column(dataset: Dataset, column: int, choice: Forced) -> None:
    has_thresholds = dataset.features[column].has_thresholds
    if choice.groups is not None and has_thresholds:
        raise GainlyError(
            msg("{column:q} is a number without bins, so it has no values to group.", column=choice.column)
        )
    if choice.edges is not None and not has_thresholds:
        raise GainlyError(
            msg("{column:q} is binned or a category, so it takes no cut point.", column=choice.column)
        )


def shape_of(dataset: Dataset, choice: Forced, node: Frontier, target: Target, places_missing: bool) -> Shape:
    """Turn a choice with edges or groups into a test. Raise a GainlyError if it cannot split the node's rows.

    With `places_missing`, missing values always take one branch, even if the column does not keep them.
    A branch may be left without rows, so that the paths through the others hold in every fold.
    """
    column = column_named(dataset, choice.column)
    _check_suits_column(dataset, column, choice)
    codes = dataset.data.codes
    row_codes = codes.of(column)[node.rows]
    outcomes = replace(dataset.outcomes[node.rows], weights=node.weights)
    thresholds = [float(edge) for edge in choice.edges or () if edge < ABOVE_ALL]
    members = NO_MEMBERS
    branch_of_value: Ints
    if choice.groups is None:
        branch_of_value = np.searchsorted(thresholds, dataset.numbers_of(column))
        kept_branches = list(range(len(thresholds) + 1))
    else:
        named, kept_branches = _named_branches(dataset, column, choice)
        weight_by_value = np.bincount(row_codes, node.weights, len(named) + 1)[:-1]
        branch_of_value = _with_other_values(named, weight_by_value, codes.is_ordered[column])
        listed = np.flatnonzero((named >= 0) | (weight_by_value > 0))
        members = as_members(listed, branch_of_value[listed])

    def tally(missing_branch: int, n_branches: int) -> Floats:
        line_of_missing = n_branches if missing_branch == SHARED_OUT else missing_branch
        branch_of_code = np.append(branch_of_value, line_of_missing)
        return target.tally(outcomes, branch_of_code[row_codes], n_branches + 1, dataset.data.n_classes)

    n_branches = len(kept_branches)
    if choice.missing in kept_branches:
        missing = kept_branches.index(choice.missing)
    elif choice.missing is not None:
        missing = n_branches
        n_branches += 1
        if choice.groups is None:
            thresholds.append(ABOVE_ALL)
    elif places_missing or codes.keeps_missing[column]:
        missing = branch_for_missing(tally(SHARED_OUT, n_branches), target)
    else:
        missing = SHARED_OUT
    statistics = tally(missing, n_branches)
    if np.count_nonzero(target.weight(statistics[:-1])) < 2:
        one_branch = msg("All the node's rows would take one branch.")
        raise GainlyError(sentences(one_branch, about_unknown_values(dataset, choice)))
    test = NodeTest(column, thresholds, members, missing)
    return Shape(test, np.append(branch_of_value, missing), statistics)
