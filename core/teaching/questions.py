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
from gainly.core.explain.working.steps import split_order, stage
from gainly.core.i18n.messages import Listing, Message, as_is, msg, sentences
from gainly.core.models.splits import ValueSplit
from gainly.core.models.targets import impurity_of
from gainly.core.models.tree import Tree
from gainly.core.preparing.information import entropy
from gainly.core.recipe.conditions import described
from gainly.core.recipe.criteria import ENTROPY, GAIN_RATIO
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Floats
from gainly.core.support.tolerances import EPSILON, TIE
from gainly.core.teaching.exercises import roots_by_both, workings
from gainly.core.values.numbers import score_text, spelled

Mistake = tuple[float | str, Message]  # a wrong answer, and what probably led to it

_MOST_CUTS = 20
_NATURAL_LOG = msg("That is the value with the natural logarithm. Use log₂, which is ln divided by ln 2.")
_COMMON_LOG = msg("That is the value with the logarithm to base 10. Use log₂.")
_PARENTS_ROWS = msg("That is the value for the parent's rows. Count only the rows that reach this node.")
_UNWEIGHTED = msg(
    "That comes from a plain mean of the branches. Weight each branch by its share of the rows."
)


@dataclass(frozen=True, eq=False)
class Question:
    text: Message
    answer: float | tuple[str, ...]  # a number, or the choices that are right
    hint: Message
    tree: Tree  # as far as the student has got
    working: NodeExplanation | None = None  # of the node that it is about
    choices: Mapping[str, Message] = field(default_factory=dict)
    mistakes: Sequence[Mistake] = ()
    formulas: Sequence[Formula] = ()
    reason: Message | None = None
    so_far: Message | None = None  # what the student has found at this node
    chooses_split: bool = False


def _other_logarithms(value: float) -> list[Mistake]:
    return [(value * math.log(2), _NATURAL_LOG), (value * math.log10(2), _COMMON_LOG)]


def _impurity(working: NodeExplanation, parent: NodeExplanation | None, tree: Tree) -> Question:
    target = working.tree.target
    counts = working.statistics
    value = impurity_of(target, counts)
    impurity = target.criterion.impurity
    gini = 1 - float(((counts / counts.sum()) ** 2).sum())
    mistakes = list[Mistake]()
    mistakes += [(impurity_of(target, parent.statistics), _PARENTS_ROWS)] if parent else []
    if impurity is ENTROPY:
        mistakes += [
            *_other_logarithms(value),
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


def _score(working: NodeExplanation, column: int) -> float:
    """A column's score as the books give it. They rank CART's splits by the impurity that is left."""
    scores = working.scored.scores
    if working.splitter.rules.two_way:
        return float(working.impurity_after(column, scores.gain[column]))
    return float(scores.score[column])


def _score_name(working: NodeExplanation) -> Message:
    criterion = working.tree.target.criterion
    after = msg("weighted {impurity} of the two branches", impurity=criterion.impurity.name)
    return after if working.splitter.rules.two_way else criterion.name


def _score_mistakes(working: NodeExplanation, column: int, branches: Floats) -> tuple[list[Mistake], Message]:
    """The likely mistakes in working out a column's score, and a hint."""
    target = working.tree.target
    scores = working.scored.scores
    gain = scores.gain[column]
    spread = scores.split_information[column]
    after = working.impurity_after(column, scores.gain[column])
    plain_mean = float(np.mean([impurity_of(target, counts) for counts in branches if counts.sum()]))
    unweighted = impurity_of(target, working.statistics) - plain_mean
    if working.splitter.rules.two_way:
        mistakes = [
            (plain_mean, _UNWEIGHTED),
            (gain, msg("That is how much the impurity falls. Give what is left after the split.")),
        ]
        return [*mistakes], msg(
            "Multiply each branch's impurity by its share of the node's rows, and add the two."
        )
    left = (after, msg("That is the entropy left after the split. Take it away from the node's entropy."))
    if target.criterion is not GAIN_RATIO:
        ratio = (scores.ratio[column], msg("That is the gain ratio. ID3 uses the gain itself."))
        hint = msg(
            "Weight each branch's entropy by its share of the rows, and take the sum away from the "
            "node's entropy."
        )
        return [(unweighted, _UNWEIGHTED), *_other_logarithms(gain), left, ratio], hint
    return [
        (gain, msg("That is the gain. Divide it by the split information to get the gain ratio.")),
        (spread, msg("That is the split information. Divide the gain by it.")),
        (unweighted / (spread or 1), _UNWEIGHTED),
        (gain * math.log(2), _NATURAL_LOG),
        left,
    ], msg(
        "Find the gain, and divide it by the split information, which is the entropy of the branches' sizes."
    )


def _candidate(working: NodeExplanation, parent: NodeExplanation | None, column: int, tree: Tree) -> Question:
    branches = working.branches(column)
    name = working.model.features[column].name
    assert branches
    if isinstance(branches.split, ValueSplit):
        text = msg("What is the {score} of a split on {column:q}?", score=_score_name(working), column=name)
    else:
        first = described([(name, branches.split.condition(0))])
        text = msg(
            "One branch takes the rows where {condition}. What is the {score}?",
            condition=first,
            score=_score_name(working),
        )
    mistakes, hint = _score_mistakes(working, column, branches.statistics)
    mistakes += [(_score(parent, column), _PARENTS_ROWS)] if parent else []
    sums = score_formulas(working, column, branches)[: 1 if working.splitter.rules.two_way else None]
    formulas = [*branch_formulas(working.tree.target, branches), *sums]
    return Question(text, _score(working, column), hint, tree, working, mistakes=mistakes, formulas=formulas)


def _cut_point(working: NodeExplanation, column: int, tree: Tree) -> Question:
    cuts = working.cuts(column)
    name = working.model.features[column].name
    best = cuts["threshold"][cuts["gain"] >= cuts["gain"].max() - EPSILON]
    hint = msg("Sort the rows by this column, and try the midpoint between each two neighbouring values.")
    text = msg("Where is the best cut point of {column:q}?", column=name)
    choices = {spelled(cut): as_is(spelled(cut)) for cut in cuts["threshold"]}
    return Question(text, tuple(map(spelled, best)), hint, tree, working, choices)


def _winner(working: NodeExplanation, columns: Sequence[int], tree: Tree) -> Question:
    names = {column: working.model.features[column].name for column in columns}
    scores = working.scored.scores
    splits_in_two = working.splitter.rules.two_way
    tied = tuple(names[column] for column in working.tied if column in names)
    hint = (
        msg("The split that leaves the least impurity wins.")
        if splits_in_two
        else msg("The highest {score} wins.", score=_score_name(working))
    )
    mistakes: list[Mistake] = [
        (names[min(columns, key=scores.score.__getitem__)], msg("That is the worst of the candidates."))
    ]
    if working.tree.target.criterion is GAIN_RATIO:
        mistakes.insert(
            0,
            (
                names[max(columns, key=scores.gain.__getitem__)],
                msg("It has the highest gain, but C4.5 goes by the gain ratio."),
            ),
        )
    reason = msg("{columns:q} tie, so each is right.", columns=tied) if tied[1:] else split_reason(working)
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


def _at_a_split(working: NodeExplanation, parent: NodeExplanation | None, tree: Tree) -> Iterator[Question]:
    first = _impurity(working, parent, tree)
    columns = sorted(c for c in working.splittable() if working.branches(c))
    yield first
    found = [(working.tree.target.criterion.impurity.name, first.answer)]

    def so_far() -> Message:
        figures = (
            msg("{name} {value}", name=name, value=score_text(float(np.asarray(value))))
            for name, value in found
        )
        return msg("So far: {figures}.", figures=Listing(tuple(figures), None))

    for column in columns:
        if working.model.features[column].has_thresholds and 1 < len(working.cuts(column)) <= _MOST_CUTS:
            yield replace(_cut_point(working, column, tree), so_far=so_far())
        question = _candidate(working, parent, column, tree)
        yield replace(question, so_far=so_far())
        found.append((as_is(working.model.features[column].name), question.answer))
    yield replace(_winner(working, columns, tree), so_far=so_far())


def _growing(result: Run) -> Iterator[Question]:
    grown = result.fit.grown.tree
    by_node = {working.node: working for working in workings(result)}
    order = split_order(grown)
    for made, node in enumerate(order):
        yield from _at_a_split(
            by_node[node], by_node[int(grown.parent[node])] if node else None, stage(grown, order[made:])
        )


def _pruning(result: Run) -> Iterator[Question]:
    fit = result.fit
    weighed = result.fit.pruned_tree
    params = in_force(result.recipe.tree)
    by_node = {working.node: working for working in workings(result)}
    stop = fit.grown.tree.stop.copy()
    if params.prune == "cp":
        price = float(f"{params.cp * weighed.loss[0]:.3g}")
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
    for node in (
        int(node)
        for level in reversed(weighed.internal_nodes_by_level)
        for node in level
        if weighed.pruned_by[node]
    ):
        is_tie = abs(weighed.as_leaf[node] - weighed.as_split[node]) < TIE
        answer = tuple(choices) if is_tie else ("prune" if weighed.stop[node] else "keep",)
        tree = replace(fit.grown.tree, stop=stop.copy()).without_pruned()
        yield Question(
            text, answer, hint, tree, by_node[node], choices, reason=pruning_verdict(fit, weighed, node)
        )
        stop[node] = StopReason.CP if weighed.stop[node] else stop[node]


def _prediction(result: Run) -> Question:
    """A question that asks to predict a row whose cells come from several rows of the table."""
    model = result.model
    table = result.table
    cells = {
        feature.name: feature.type.write(table, feature.name, (3 * place + 1) % table.n_rows)
        for place, feature in enumerate(model.inputs_of(model.features))
    }
    path = decision_path(model, cells)
    row = Listing(
        tuple(
            msg("{column} is {condition}", column=name, condition=cell or msg("missing"))
            for name, cell in cells.items()
        ),
        None,
    )
    right = tuple(
        label
        for label, share in zip(model.classes, path.shares, strict=True)
        if share > path.shares.max() - EPSILON
    )
    return Question(
        msg("In a new row, {cells}. What does the tree predict?", cells=row),
        right,
        msg("Start at the root, and follow the branch for the row's value until you reach a leaf."),
        model.tree,
        choices={label: model.shown_class(label) for label in model.classes},
        reason=sentences(path.reason, leaf_reason(model, path.end) if model.tree.stop[path.end] else None),
    )


def questions(result: Run) -> list[Question]:
    return [*_growing(result), *_pruning(result), _prediction(result)]


def sheet_questions(result: Run, disagree: bool) -> list[Question]:
    """The questions of a sheet. They are all in sight at once, so none gives away the answer to another."""
    tree = result.fit.grown.tree
    by_node = {working.node: working for working in workings(result)}
    root = by_node[0]
    found = list[Question]()
    columns = sorted(column for column in root.splittable() if root.branches(column))
    found.append(
        replace(
            _impurity(root, None, tree),
            text=msg("What is the {impurity} of all the rows?", impurity=tree.target.criterion.impurity.name),
        )
    )
    for column in columns:
        feature = root.model.features[column]
        found += [_cut_point(root, column, tree)] if feature.has_thresholds else []
        text = msg(
            "At the root, what is the {score} for the best split on {column:q}?",
            score=_score_name(root),
            column=feature.name,
        )
        found.append(replace(_candidate(root, None, column, tree), text=text))
    names = {feature.name: as_is(feature.name) for feature in root.model.features}
    found.append(
        replace(_winner(root, columns, tree), text=msg("Which column does the root split on?"), choices=names)
    )
    if disagree:
        texts = (
            msg("With a branch for each value, which root does the gain choose?"),
            msg("With a branch for each value, which root does the gain ratio choose?"),
        )
        found += [
            Question(text, (name,), text, tree, choices=names)
            for text, name in zip(texts, roots_by_both(result), strict=True)
        ]
    if inner := [child for child in tree.children(0) if tree.branches[child]]:
        node = min(
            inner,
            key=lambda child: (-round(float(tree.weight[child]), 6), by_node[child].table_rows()[0].min()),
        )
        which = msg(
            "Take the largest child of the root that is split again; of equals, the one with the earliest "
            "row."
        )
        below = by_node[node]
        found.append(replace(first := _impurity(below, root, tree), text=sentences(which, first.text)))
        winner = _winner(
            below, sorted(column for column in below.splittable() if below.branches(column)), tree
        )
        found.append(replace(winner, text=msg("Which column does that child split on?"), choices=names))
    last = _prediction(result)
    return [
        *found,
        replace(last, choices=dict(sorted(last.choices.items(), key=lambda item: item[0] != str(msg("no"))))),
    ]


def answer_text(question: Question) -> str:
    if isinstance(question.answer, tuple):
        return str(msg(" or ")).join(str(question.choices[key]) for key in question.answer)
    return score_text(question.answer)
