"""A tree that catches cases, as one short rule: flag if A, or if B and C."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from gainly.core.explain.rules import Conditions, Rules
from gainly.core.i18n.messages import Listing, Message, joined, msg, sentences
from gainly.core.learners.screening.notes import expected_figures
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.conditions import Condition, Equals, Interval, OrMissing, any_of, members_of, merged
from gainly.core.recipe.row_conditions import parse_row_condition
from gainly.core.support.arrays import Flags

_MOST_REASONS = 10  # A rule with more cannot be read aloud.
_MOST_REASONS_JOINED = 40  # Each is compared with every other.
_OR_IF = msg("; or if ")


def _subtrees_that_flag(model: FittedModel) -> tuple[Flags, Flags]:
    """For each node, tell whether all the leaves below it flag, and whether any does."""
    tree = model.tree
    n_flagging = tree.sum_over_leaves((tree.prediction == model.caught_class).astype(np.float64))
    return n_flagging == tree.sum_over_leaves(np.ones(len(tree))), n_flagging > 0


def _joined_conditions(conditions: list[Condition]) -> list[Condition]:
    """Join the conditions of sibling branches into one, if they name categories. Ranges stay apart."""
    members = [member for condition in conditions for member in members_of(condition)]
    if len(conditions) < 2 or not members or not all(isinstance(member, Equals) for member in members):
        return conditions
    takes_missing = any(isinstance(condition, OrMissing) for condition in conditions)
    return [OrMissing(any_of(members)) if takes_missing else any_of(members)]


def _joined_ranges(first: Conditions, second: Conditions) -> Conditions | None:
    """Join two reasons that differ in one column only, where the first's range ends at the second's."""
    differing = [name for name in first.keys() | second.keys() if first.get(name) != second.get(name)]
    if len(differing) != 1:
        return None
    name = differing[0]
    lower = first.get(name)
    upper = second.get(name)
    if not (isinstance(lower, Interval) and isinstance(upper, Interval) and lower.high == upper.low):
        return None
    return first | {name: replace(lower, high=upper.high)}


def _with_ranges_joined(reasons: list[Conditions]) -> list[Conditions]:
    """Join pairs of reasons with adjacent ranges, until there is none."""
    for first, second in permutations(reasons, 2):
        if both := _joined_ranges(first, second):
            return _with_ranges_joined(
                [both if one is first else one for one in reasons if one is not second]
            )
    return reasons


def _implies(narrow: Condition | None, wide: Condition) -> bool:
    """Whether every value that meets one condition plainly meets the other."""
    if isinstance(narrow, Interval) and isinstance(wide, Interval):
        return wide.low <= narrow.low and narrow.high <= wide.high
    return narrow == wide


def _without_needless(reasons: list[Conditions]) -> list[Conditions]:
    """Drop each reason whose rows another reason flags too."""
    for narrow, wide in permutations(reasons, 2):
        if all(_implies(narrow.get(name), condition) for name, condition in wide.items()):
            return _without_needless([reason for reason in reasons if reason is not narrow])
    return reasons


def reasons_to_flag(model: FittedModel) -> list[Conditions]:
    """List sets of conditions, shortest first. A row is flagged if it meets all of any one set.

    Leaves with the same verdict are joined. A condition is left out where the rows that fail it are all
    flagged anyway.
    """
    tree = model.tree
    all_flag, any_flags = _subtrees_that_flag(model)
    if all_flag[0]:
        return [{}]
    rules = Rules(model)
    reasons = []
    pending: list[tuple[int, Conditions]] = [(0, {})] if any_flags[0] else []
    for node, above in pending:  # The list grows as it is read.
        name = model.split(node).feature.name
        flagging = [rules.branch_condition(child) for child in tree.children(node) if all_flag[child]]
        for condition in _joined_conditions(flagging):
            reasons.append(above | {name: merged(condition, above.get(name))})
        others = [child for child in tree.children(node) if not all_flag[child]]
        for child in others:
            if any_flags[child]:
                needed = (
                    {name: merged(rules.branch_condition(child), above.get(name))} if len(others) > 1 else {}
                )
                pending.append((child, above | needed))
    if len(reasons) <= _MOST_REASONS_JOINED:
        reasons = _without_needless(_with_ranges_joined(reasons))
    return sorted(reasons, key=len)


def reasons_in_words(model: FittedModel) -> list[Message]:
    """Write each of the `reasons_to_flag` as a clause, such as "age is over 60 and pain is typical"."""
    rules = Rules(model, in_full=True, with_new_values=model.by_name)
    # The comma keeps "and" apart from an "or" within a condition.
    return [joined(rules.clauses(conditions), msg(", and ")) for conditions in reasons_to_flag(model)]


def limits_of_the_words(model: FittedModel) -> Message | None:
    """Name the columns for whose missing values the rule in words does not hold, if there are any."""
    tree = model.tree
    sharing = set(tree.column[(tree.stop == 0) & (tree.missing < 0)].tolist())
    always_known = {
        name for name, condition in model.recipe.rows.keep if not parse_row_condition(condition).takes_missing
    }
    names = []
    for column in tree.tested_columns:
        feature = model.features[column]
        if feature.name in always_known:  # The rule is only for the rows that pass the filter.
            continue
        if feature.fill is not None or column in sharing or feature.name not in model.incomplete:
            names.append(feature.title)
    limit = msg(
        "These words hold only for rows that have a value for {columns:q}.",
        columns=Listing(tuple(names), None),
    )
    return limit if names else None


def short_reasons(model: FittedModel) -> list[Message]:
    """The `reasons_in_words`, if the rule clears some rows and can be read aloud. Otherwise none."""
    reasons = reasons_in_words(model) if model.flags_from else []
    return reasons if len(reasons) <= _MOST_REASONS else []


def rule_in_words(model: FittedModel) -> Message | None:
    """Say in one sentence which rows a tree flags. For a tree that is not to catch cases, give None."""
    if model.caught_class is None:
        return None
    if not model.flags_from:
        return msg("The rule flags everyone.")
    reasons = reasons_in_words(model)
    if len(reasons) > _MOST_REASONS:
        return msg(
            "This tree has {count} reasons to flag a row, too many to read aloud. Try fewer leaves.",
            count=len(reasons),
        )
    rule = msg("Flag a row if {reasons}. Clear the rest.", reasons=joined(reasons, _OR_IF))
    return sentences(rule, limits_of_the_words(model))


def expectation_in_words(fitted: TrainingResult) -> Message | None:
    """Say what a rule should do on unseen rows, by the training rows alone."""
    expected = expected_figures(fitted)
    if expected is None or not fitted.model.flags_from:
        return None
    return sentences(
        msg(
            "By cross-validation within the {rows}, it should catch about {sensitivity:.0%} of new cases, "
            "and clear about {specificity:.0%} of the rest.",
            rows=fitted.rows_phrase,
            sensitivity=expected.sensitivity,
            specificity=expected.specificity,
        ),
        msg("The share in any one test will be higher or lower by chance."),
    )
