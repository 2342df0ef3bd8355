"""What a student is asked while growing a tree. Every answer comes from the working of the tree itself."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gainly.core.evaluation.run import Run
from gainly.core.explain.decision_path import decision_path
from gainly.core.explain.working.formulas import Formula, branch_formulas, impurity_formula, score_formulas
from gainly.core.explain.working.node import NodeExplanation
from gainly.core.explain.working.reasons import leaf_reason, pruning_verdict, split_reason
from gainly.core.explain.working.steps import split_order, tree_before_splits
from gainly.core.i18n.messages import Listing, Message, as_is, msg, sentences
from gainly.core.kernels.layout import TOO_FEW_ROWS
from gainly.core.models.splits import ValueSplit
from gainly.core.models.targets import impurity_of
from gainly.core.models.tree import Tree
from gainly.core.preparing.information import entropy
from gainly.core.recipe.conditions import describe_conditions
from gainly.core.recipe.criteria import ENTROPY, GAIN_RATIO
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Floats
from gainly.core.support.tolerances import EPSILON, TIE
from gainly.core.teaching.exercises import roots_by_both, workings
from gainly.core.teaching.ties import largest_children, row_to_predict
from gainly.core.values.numbers import score_text, spelled

Mistake = tuple[float | str, Message]  # a wrong answer, and what probably led to it

_MOST_CUTS = 20  # Practice does not ask for the best cut point among more than these.
_NATURAL_LOG = msg("That is the value with the natural logarithm. Use log₂, which is ln divided by ln 2.")
_COMMON_LOG = msg("That is the value with the logarithm to base 10. Use log₂.")
_PARENTS_ROWS = msg("That is the value for the parent's rows. Count only the rows that reach this node.")
_UNWEIGHTED = msg(
    "That comes from a plain mean of the branches. Weight each branch by its share of the rows."
)
_UNSCALED = msg("That is the value for the rows that have a value. Multiply it by their share of the node.")
_WITHOUT_MISSING = msg(
    "Use only the rows that have a value in this column, and multiply the result by their share of the node."
)
MISSING_IS_A_BRANCH = msg("In the split information, the rows with a ? count as one more branch.")


@dataclass(frozen=True, eq=False)
class Question:
    """One question to a student, with its answer, its likely mistakes and the help that goes with it."""

    text: Message
    answer: float | tuple[str, ...]  # a number, or the choices that are right
    hint: Message
    tree: Tree  # as far as the student has got
    working: NodeExplanation | None = None  # of the node that it is about
    choices: Mapping[str, Message] = field(default_factory=dict)  # labels by key; none if a number is asked
    mistakes: Sequence[Mistake] = ()
    formulas: Sequence[Formula] = ()  # the worked step
    reason: Message | None = None  # why the answer is right
    so_far: Message | None = None  # what the student has found at this node
    chooses_split: bool = False  # The answer is the column that the node splits on.
    fall_of: int | None = None  # the column, if the answer is the fall in impurity under its two-way split


def _wrong_base_mistakes(value: float) -> list[Mistake]:
    """What a value in bits would be with the natural logarithm, and with that to base 10."""
    return [(value * math.log(2), _NATURAL_LOG), (value * math.log10(2), _COMMON_LOG)]


def _impurity_question(working: NodeExplanation, parent: NodeExplanation | None, tree: Tree) -> Question:
    target = working.tree.target
    counts = working.statistics
    value = impurity_of(target, counts)
    impurity = target.criterion.impurity
    gini = 1 - float(((counts / counts.sum()) ** 2).sum())
    mistakes = list[Mistake]()
    if parent:
        mistakes.append((impurity_of(target, parent.statistics), _PARENTS_ROWS))
    if impurity is ENTROPY:
        mistakes += [
            *_wrong_base_mistakes(value),
            (-value, msg("The sign is wrong: each term starts with a minus.")),
        ]
        mistakes.append((gini, msg("That is the Gini index. This algorithm uses entropy.")))
        hint = msg("For each class with the share p, take −p × log₂(p), and add these up.")
    else:
        mistakes.append((1 - gini, msg("That is the sum of the squared shares. Take it away from 1.")))
        mistakes.append((entropy(counts), msg("That is the entropy. This algorithm uses the Gini index.")))
        hint = msg("Square each class's share, and take the sum away from 1.")
    text = msg("What is the {impurity} of this node's rows?", impurity=impurity.name)
    hint = sentences(working.model.contents(working.node), hint)
    return Question(
        text, value, hint, tree, working, mistakes=mistakes, formulas=[impurity_formula(target, counts)]
    )


def _asks_for_impurity_left(working: NodeExplanation) -> bool:
    """Whether the splits at a node are ranked by the impurity that they leave, as the books do for CART.

    Where a row lacks a value, the columns are scored on different rows, and only their falls can be compared.
    """
    has_missing = any(working.is_shared_out(column).any() for column in working.splittable())
    return working.splitter.rules.two_way and not has_missing


def _score(working: NodeExplanation, column: int) -> float:
    """A column's score as the books give it."""
    scores = working.scored.scores
    if _asks_for_impurity_left(working):
        return float(working.impurity_after(column, scores.gain[column]))
    return float(scores.score[column])


def _score_name(working: NodeExplanation) -> Message:
    criterion = working.tree.target.criterion
    if _asks_for_impurity_left(working):
        return msg("weighted {impurity} of the two branches", impurity=criterion.impurity.name)
    if working.splitter.rules.two_way:
        return msg("fall in the {impurity}", impurity=criterion.impurity.name)
    return criterion.name


def _score_mistakes(
    working: NodeExplanation, column: int, branch_counts: Floats
) -> tuple[list[Mistake], Message]:
    """The likely mistakes in working out a column's score, and a hint."""
    target = working.tree.target
    scores = working.scored.scores
    gain = scores.gain[column]
    split_information = scores.split_information[column]
    impurity_after = working.impurity_after(column, gain)
    plain_mean = float(np.mean([impurity_of(target, counts) for counts in branch_counts if counts.sum()]))
    unweighted_gain = impurity_of(target, working.statistics) - plain_mean
    entropy_left = (
        impurity_after,
        msg("That is the entropy left after the split. Take it away from the node's entropy."),
    )
    mistakes: list[Mistake]
    if _asks_for_impurity_left(working):
        mistakes = [
            (plain_mean, _UNWEIGHTED),
            (gain, msg("That is how much the impurity falls. Give what is left after the split.")),
        ]
        hint = msg("Multiply each branch's impurity by its share of the node's rows, and add the two.")
    elif working.splitter.rules.two_way:
        mistakes = [
            (impurity_after, msg("That is the impurity left after the split. Give how far it falls."))
        ]
        hint = msg(
            "Weight each branch's impurity by its share of the rows, and take the sum away from the "
            "impurity before the split."
        )
    elif target.criterion is GAIN_RATIO:
        mistakes = [
            (gain, msg("That is the gain. Divide it by the split information to get the gain ratio.")),
            (split_information, msg("That is the split information. Divide the gain by it.")),
            (unweighted_gain / (split_information or 1), _UNWEIGHTED),
            (gain * math.log(2), _NATURAL_LOG),
            entropy_left,
        ]
        hint = msg(
            "Find the gain, and divide it by the split information, which is the entropy of the "
            "branches' sizes."
        )
    else:
        mistakes = [
            (unweighted_gain, _UNWEIGHTED),
            *_wrong_base_mistakes(gain),
            entropy_left,
            (scores.ratio[column], msg("That is the gain ratio. ID3 uses the gain itself.")),
        ]
        hint = msg(
            "Weight each branch's entropy by its share of the rows, and take the sum away from the "
            "node's entropy."
        )
    known_share = branch_counts.sum() / working.statistics.sum()
    if working.is_shared_out(column).any():
        mistakes.append((_score(working, column) / known_share, _UNSCALED))
        hint = sentences(hint, _WITHOUT_MISSING)
        if target.criterion is GAIN_RATIO:
            hint = sentences(hint, MISSING_IS_A_BRANCH)
    return mistakes, hint


def _score_question(
    working: NodeExplanation, parent: NodeExplanation | None, column: int, tree: Tree
) -> Question:
    branches = working.branches(column)
    name = working.model.features[column].name
    assert branches
    if isinstance(branches.split, ValueSplit):
        text = msg("What is the {score} of a split on {column:q}?", score=_score_name(working), column=name)
    else:
        first = describe_conditions([(name, branches.split.condition(0))])
        text = msg(
            "One branch takes the rows where {condition}. What is the {score}?",
            condition=first,
            score=_score_name(working),
        )
    mistakes, hint = _score_mistakes(working, column, branches.statistics)
    if parent:
        mistakes.append((_score(parent, column), _PARENTS_ROWS))
    sums = score_formulas(working, column, branches)
    fall_of = None
    if _asks_for_impurity_left(working):
        sums = sums[:1]  # The question stops at the impurity that is left.
    elif working.splitter.rules.two_way:
        fall_of = column
    formulas = [*branch_formulas(working.tree.target, branches), *sums]
    answer = _score(working, column)
    return Question(text, answer, hint, tree, working, mistakes=mistakes, formulas=formulas, fall_of=fall_of)


def _cut_point_question(working: NodeExplanation, column: int, tree: Tree) -> Question:
    cuts = working.cuts(column)
    name = working.model.features[column].name
    gains = cuts["gain"].where(cuts["allowed"])
    best = cuts["threshold"][gains >= gains.max() - EPSILON]
    hint = msg("Sort the rows by this column, and try the midpoint between each two neighbouring values.")
    if not cuts["allowed"].all():
        hint = sentences(hint, msg("Each side must get rows that add up to 1 or more."))
    text = msg("Where is the best cut point of {column:q}?", column=name)
    choices = {spelled(cut): as_is(spelled(cut)) for cut in cuts["threshold"]}
    return Question(text, tuple(map(spelled, best)), hint, tree, working, choices)


def _candidate_columns(working: NodeExplanation) -> list[int]:
    """The columns that offer a split at this node, in order."""
    return sorted(column for column in working.splittable() if working.branches(column))


def _winner_question(working: NodeExplanation, columns: Sequence[int], tree: Tree) -> Question:
    names = {column: working.model.features[column].name for column in columns}
    scores = working.scored.scores
    tied = tuple(names[column] for column in working.tied if column in names)
    hint = (
        msg("The split that leaves the least impurity wins.")
        if _asks_for_impurity_left(working)
        else msg("The highest {score} wins.", score=_score_name(working))
    )
    too_few_rows = msg("It is not allowed, since fewer than two of its branches get rows that add up to 1.")
    mistakes: list[Mistake] = [
        (names[column], too_few_rows) for column in columns if scores.verdict[column] == TOO_FEW_ROWS
    ]
    if mistakes:
        hint = sentences(hint, msg("It must give two branches rows that add up to 1 or more."))
    if working.tree.target.criterion is GAIN_RATIO:
        best_by_gain = max(columns, key=lambda column: scores.gain[column])
        mistakes.append(
            (names[best_by_gain], msg("It has the highest gain, but C4.5 goes by the gain ratio."))
        )
    worst = min(columns, key=lambda column: scores.score[column])
    mistakes.append((names[worst], msg("That is the worst of the candidates.")))
    reason = (
        msg("{columns:q} tie, so each is right.", columns=tied) if len(tied) > 1 else split_reason(working)
    )
    choices = {name: as_is(name) for name in names.values()}
    return Question(
        msg("Which column do you split on?"),
        tied,
        hint,
        tree,
        working,
        choices,
        mistakes,
        reason=reason,
        chooses_split=True,
    )


def _questions_at_split(
    working: NodeExplanation, parent: NodeExplanation | None, tree: Tree
) -> Iterator[Question]:
    """Ask for a node's impurity, each column's best cut point and score, and then the winning column."""
    impurity_question = _impurity_question(working, parent, tree)
    columns = _candidate_columns(working)
    yield impurity_question
    answered = [(working.tree.target.criterion.impurity.name, impurity_question.answer)]

    def so_far() -> Message:
        figures = (
            msg("{name} {value}", name=name, value=score_text(float(np.asarray(value))))
            for name, value in answered
        )
        return msg("So far: {figures}.", figures=Listing(tuple(figures), None))

    for column in columns:
        feature = working.model.features[column]
        if feature.has_thresholds and 1 < len(working.cuts(column)) <= _MOST_CUTS:
            yield replace(_cut_point_question(working, column, tree), so_far=so_far())
        question = _score_question(working, parent, column, tree)
        yield replace(question, so_far=so_far())
        answered.append((as_is(feature.name), question.answer))
    yield replace(_winner_question(working, columns, tree), so_far=so_far())


def _growing_questions(result: Run) -> Iterator[Question]:
    grown = result.fit.grown.tree
    by_node = {working.node: working for working in workings(result)}
    order = split_order(grown)
    for n_made, node in enumerate(order):
        parent = by_node[int(grown.parent[node])] if node else None
        tree_so_far = tree_before_splits(grown, order[n_made:])
        yield from _questions_at_split(by_node[node], parent, tree_so_far)


def _pruning_questions(result: Run) -> Iterator[Question]:
    """Ask whether each split that pruning weighed should become a leaf, from the deepest level up."""
    fit = result.fit
    pruned = result.fit.pruned_tree
    params = in_force(result.recipe.tree)
    by_node = {working.node: working for working in workings(result)}
    stop = fit.grown.tree.stop.copy()
    if params.prune == "cp":
        price = float(f"{params.cp * pruned.loss[0]:.3g}")
        text = msg(
            "Now prune. Each error costs 1, and each leaf costs {price}. Should this split become a leaf?",
            price=price,
        )
        hint = msg(
            "Add up the errors and the leaves' cost, once as a leaf and once with the split. "
            "The lower total wins."
        )
    else:
        text = msg("Now prune by the validation rows. Should this split become a leaf?")
        hint = msg(
            "Count the validation rows that are right, once as a leaf and once with the split. "
            "The higher count wins."
        )
    choices = {"prune": msg("Make it a leaf"), "keep": msg("Keep the split")}
    for level in reversed(pruned.internal_nodes_by_level):
        for node in map(int, level):
            if not pruned.pruned_by[node]:  # Pruning did not weigh this split.
                continue
            if abs(pruned.as_leaf[node] - pruned.as_split[node]) < TIE:
                answer = tuple(choices)
            elif pruned.stop[node]:
                answer = ("prune",)
            else:
                answer = ("keep",)
            tree_so_far = replace(fit.grown.tree, stop=stop.copy()).without_pruned()
            reason = pruning_verdict(fit, pruned, node)
            yield Question(text, answer, hint, tree_so_far, by_node[node], choices, reason=reason)
            if pruned.stop[node]:
                stop[node] = StopReason.CP


def _prediction_question(result: Run) -> Question:
    """A question that asks to predict a row whose cells come from several rows of the table."""
    model = result.model
    cells = row_to_predict(result)
    path = decision_path(model, cells)
    phrases = tuple(
        msg("{column} is {condition}", column=name, condition=cell or msg("missing"))
        for name, cell in cells.items()
    )
    right = tuple(
        label
        for label, share in zip(model.classes, path.shares, strict=True)
        if share > path.shares.max() - EPSILON
    )
    return Question(
        msg("In a new row, {cells}. What does the tree predict?", cells=Listing(phrases, None)),
        right,
        msg("Start at the root, and follow the branch for the row's value until you reach a leaf."),
        model.tree,
        choices={label: model.shown_class(label) for label in model.classes},
        reason=sentences(path.reason, leaf_reason(model, path.end) if model.tree.stop[path.end] else None),
    )


def questions(result: Run) -> list[Question]:
    """The questions of practice, in order: growing the tree, pruning it, and predicting one row."""
    return [*_growing_questions(result), *_pruning_questions(result), _prediction_question(result)]


def _root_questions(
    root: NodeExplanation, tree: Tree, column_choices: Mapping[str, Message]
) -> list[Question]:
    """A sheet's questions about the root: its impurity, each column's cut point and score, and the winner."""
    columns = _candidate_columns(root)
    text = msg("What is the {impurity} of all the rows?", impurity=tree.target.criterion.impurity.name)
    asked = [replace(_impurity_question(root, None, tree), text=text)]
    for column in columns:
        feature = root.model.features[column]
        if feature.has_thresholds:
            asked.append(_cut_point_question(root, column, tree))
        text = msg(
            "At the root, what is the {score} for the best split on {column:q}?",
            score=_score_name(root),
            column=feature.name,
        )
        asked.append(replace(_score_question(root, None, column, tree), text=text))
    winner = _winner_question(root, columns, tree)
    asked.append(replace(winner, text=msg("Which column does the root split on?"), choices=column_choices))
    return asked


def _child_questions(
    result: Run, root: NodeExplanation, column_choices: Mapping[str, Message]
) -> list[Question]:
    """A sheet's questions about the root's largest child that is split again, if there is one."""
    children = largest_children(result)
    if not children:
        return []
    working = children[0]
    tree = result.fit.grown.tree
    which_child = msg(
        "Take the largest child of the root that is split again; of equals, the one with the earliest row."
    )
    impurity = _impurity_question(working, root, tree)
    winner = _winner_question(working, _candidate_columns(working), tree)
    return [
        replace(impurity, text=sentences(which_child, impurity.text)),
        replace(winner, text=msg("Which column does that child split on?"), choices=column_choices),
    ]


def sheet_questions(result: Run, disagree: bool) -> list[Question]:
    """The questions of a sheet. They are all in sight at once, so none gives away the answer to another.

    With `disagree`, it also asks which root the gain chooses, and which the gain ratio.
    """
    tree = result.fit.grown.tree
    root = next(workings(result))
    column_choices = {feature.name: as_is(feature.name) for feature in root.model.features}
    asked = _root_questions(root, tree, column_choices)
    if disagree:
        texts = (
            msg("With a branch for each category, which column has the highest gain at the root?"),
            msg("With a branch for each category, which column has the highest gain ratio at the root?"),
        )
        for text, name in zip(texts, roots_by_both(result), strict=True):
            asked.append(Question(text, (name,), text, tree, choices=column_choices))
    asked += _child_questions(result, root, column_choices)
    prediction = _prediction_question(result)
    # A hand-in stores the position of a choice, so "no" comes first in every language.
    no_first = sorted(prediction.choices.items(), key=lambda choice: choice[0] != str(msg("no")))
    return [*asked, replace(prediction, choices=dict(no_first))]


def answer_text(question: Question) -> str:
    """The right answer as it is shown: a rounded number, or the right choices joined by "or"."""
    if isinstance(question.answer, tuple):
        return str(msg(" or ")).join(str(question.choices[key]) for key in question.answer)
    return score_text(question.answer)
