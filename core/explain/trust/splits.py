"""Are the splits real?"""

import math
from collections.abc import Sequence

from gainly.core.evaluation.assessing.split_tests import SplitTest, SplitTests, splits_under
from gainly.core.i18n.messages import Message, joined, msg, plural, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.models.tree import Tree
from gainly.core.values.numbers import percent

_NEEDS_HOLDOUT = msg("A split can be tested only on rows that did not choose it, so hold some rows out.")


def _stand_in_summary(tests: SplitTests, verdicts: Sequence[bool | None], advises: bool) -> Message:
    """Count the verdicts for a tree that learned from every row, so that a second tree was tested for it.

    A verdict is True if the split holds, False if it could be noise, and None if it was not judged.
    """
    learned = msg("This tree has learned from every row.")
    n_judged = len(verdicts) - verdicts.count(None)
    if not n_judged:
        return sentences(
            learned, msg("None of its splits has been judged."), _NEEDS_HOLDOUT if advises else None
        )
    counts = msg(
        "So a second tree was grown without {rows}, to test the splits that both trees share. "
        "That tested {judged} of the {count}. "
        "Of those, {holding} held on these rows, and {failing} could be noise.",
        rows=tests.source,
        judged=n_judged,
        count=len(verdicts),
        holding=verdicts.count(True),
        failing=verdicts.count(False),
    )
    advice = msg("To test this tree's own splits, hold some rows out.")
    return sentences(learned, counts, advice if advises else None)


def about_splits(tests: SplitTests, advises: bool = True) -> Message:
    """Say how many of the tree's splits hold on unseen rows, could be noise or cannot be judged."""
    verdicts = [test.holds for test in tests.by_node.values()]
    if not verdicts:
        return msg("The tree has no split to test.")
    if tests.source is None:
        return msg("The table has too few rows to test the splits.")
    if tests.is_by_proxy:
        return _stand_in_summary(tests, verdicts, advises)
    if verdicts.count(None) == len(verdicts):
        return msg("No split can be judged on {rows}, because too few of them reach it.", rows=tests.source)
    counts = {"rows": tests.source, "count": len(verdicts), "holding": verdicts.count(True)}
    if all(verdicts):
        return msg("On {rows}, every split holds.", rows=tests.source)
    if None not in verdicts:
        return msg("On {rows}, {holding} of the {count} splits held, and the rest could be noise.", **counts)
    return msg(
        "On {rows}, {holding} of the {count} splits held, {failing} could be noise, and {unknown} cannot "
        "be judged.",
        failing=verdicts.count(False),
        unknown=verdicts.count(None),
        **counts,
    )


def about_pruning(tests: SplitTests, highest: Sequence[int], tree: Tree) -> Message | None:
    """Say what pruning at the `highest` failing splits would remove, and why it would leave others."""
    removed = splits_under(tree, highest)
    kept = {node for node, test in tests.by_node.items() if test.holds is False}.difference(removed)
    holding = (node for node, test in tests.by_node.items() if test.holds)
    above_a_holding_split = kept & {above for node in holding for above in tree.lineage(node)}
    remarks = []
    n_unjudged = sum(tests.by_node[node].holds is None for node in removed)
    if n_unjudged:
        remarks.append(
            msg(
                "Pruning removes {failing} that could be noise, with {unknown} below them that cannot be "
                "judged.",
                failing=len(removed) - n_unjudged,
                unknown=n_unjudged,
            )
        )
    if above_a_holding_split:
        remarks.append(
            plural(
                "Pruning leaves {count} of the doubtful splits, because it leads to one that holds.",
                "Pruning leaves {count} of the doubtful splits, because they lead to one that holds.",
                len(above_a_holding_split),
            )
        )
    protected = kept - above_a_holding_split
    if protected:
        remarks.append(
            msg("Pruning leaves {count} for the sake of a forced split or a trend.", count=len(protected))
        )
    return sentences(*remarks) if remarks else None


def about_a_split(model: FittedModel, test: SplitTest) -> Message:
    """Say whether one split holds on unseen rows, and give each branch's rate or mean on them."""
    if test.needs_holdout:
        return sentences(msg("This split has not been judged."), _NEEDS_HOLDOUT)
    if test.p is None:
        return msg("Too few unseen rows reach this split to say whether it holds.")
    chance = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.3f}"
    if test.holds:
        verdict = msg("This split holds on unseen rows ({chance}).", chance=chance)
    else:
        verdict = msg("On unseen rows, this split could be noise ({chance}).", chance=chance)

    def write(value: float) -> object:
        if test.label is not None:
            return percent(value)
        return model.shown(value) if math.isfinite(value) else "?"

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
    figure_name = (
        msg("mean") if test.label is None else msg("rate of {label:q}", label=model.shown(test.label))
    )
    return sentences(
        verdict,
        msg(
            "The {what} by branch, with 95% intervals, is {rates}.",
            what=figure_name,
            rates=joined(rates, msg("; ")),
        ),
    )
