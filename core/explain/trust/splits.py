"""Are the splits real?"""

import math
from collections.abc import Sequence

from gainly.core.evaluation.assessing.split_tests import SplitTest, SplitTests, splits_under
from gainly.core.i18n.messages import Message, joined, msg, plural, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.values.numbers import percent

_NEEDS_HOLDOUT = msg("A split can be tested only on rows that did not choose it, so hold some rows out.")


def _by_proxy(tests: SplitTests, verdicts: Sequence[bool | None]) -> Message:
    learned = msg("This tree has learned from every row.")
    n_judged = len(verdicts) - verdicts.count(None)
    if not n_judged:
        return sentences(learned, msg("None of its splits has been judged."), _NEEDS_HOLDOUT)
    counts = msg(
        "A second tree was grown without {rows}, and could stand in for {judged} of the {count} splits. "
        "Of those, {holding} hold on these rows, and {failing} could be noise.",
        rows=tests.source,
        judged=n_judged,
        count=len(verdicts),
        holding=verdicts.count(True),
        failing=verdicts.count(False),
    )
    return sentences(learned, counts, msg("To test this tree's own splits, hold some rows out."))


def about_splits(tests: SplitTests) -> Message:
    verdicts = [test.holds for test in tests.by_node.values()]
    if not verdicts:
        return msg("The tree has no split to test.")
    if tests.source is None:
        return msg("The table has too few rows to test the splits.")
    if tests.is_by_proxy:
        return _by_proxy(tests, verdicts)
    if verdicts.count(None) == len(verdicts):
        return msg("No split can be judged on {rows}, because too few of them reach it.", rows=tests.source)
    return msg(
        "On {rows}, {holding} of the {count} splits hold, {failing} could be noise, and {unknown} cannot "
        "be judged.",
        rows=tests.source,
        count=len(verdicts),
        holding=verdicts.count(True),
        failing=verdicts.count(False),
        unknown=verdicts.count(None),
    )


def about_pruning(tests: SplitTests, highest: Sequence[int], tree: Tree) -> Message | None:
    """Say what pruning at the `highest` failing splits would remove, and why it would leave others."""
    removed = splits_under(tree, highest)
    kept = {node for node, test in tests.by_node.items() if test.holds is False}.difference(removed)
    holding = (node for node, test in tests.by_node.items() if test.holds)
    leading = kept & {above for node in holding for above in tree.lineage(node)}
    said = []
    if n_unjudged := sum(tests.by_node[node].holds is None for node in removed):
        said.append(
            msg(
                "Pruning removes {failing} that could be noise, with {unknown} below them that cannot be "
                "judged.",
                failing=len(removed) - n_unjudged,
                unknown=n_unjudged,
            )
        )
    if leading:
        said.append(
            plural(
                "Pruning leaves {count} of the doubtful splits, because it leads to one that holds.",
                "Pruning leaves {count} of the doubtful splits, because they lead to one that holds.",
                len(leading),
            )
        )
    if needed := kept - leading:
        said.append(
            msg("Pruning leaves {count} for the sake of a forced split or a trend.", count=len(needed))
        )
    return sentences(*said) if said else None


def about_a_split(model: FittedModel, test: SplitTest) -> Message:
    if test.needs_holdout:
        return sentences(msg("This split has not been judged."), _NEEDS_HOLDOUT)
    if test.p is None:
        return msg("Too few unseen rows reach this split to say whether it holds.")
    chance = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    verdict = (
        msg("This split holds on unseen rows ({chance}).", chance=chance)
        if test.holds
        else msg("On unseen rows, this split could be noise ({chance}).", chance=chance)
    )

    def write(value: float) -> object:
        return (
            percent(value) if test.label is not None else model.shown(value) if math.isfinite(value) else "?"
        )

    rates = [
        plural(
            "{label}: {value} of {count} row ({low} to {high})",
            "{label}: {value} of {count} rows ({low} to {high})",
            branch.rows,
            label=branch.label,
            value=write(branch.value),
            low=write(branch.low),
            high=write(branch.high),
        )
        for branch in test.branches
    ]
    if test.n_unlisted:
        rates.append(plural("and {count} more branch", "and {count} more branches", test.n_unlisted))
    what = msg("mean") if test.label is None else msg("rate of {label:q}", label=model.shown(test.label))
    return sentences(
        verdict,
        msg(
            "The {what} by branch, with 95% intervals, is {rates}.", what=what, rates=joined(rates, msg("; "))
        ),
    )
