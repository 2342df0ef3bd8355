"""What an exercise asks for, and every convention that its answers depend on. Books differ on these."""

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.teaching.exercises import Exercise, Solved
from gainly.core.teaching.marking import MARKING_RULE
from gainly.core.teaching.questions import MISSING_IS_A_BRANCH


def goal_of(problem: Solved) -> Message:
    """Tell the student what an exercise asks for."""
    exercise = problem.exercise
    target = problem.run.recipe.target
    if exercise.algorithm == "id3":
        figures = msg("the entropy, and the gain of each column")
    elif exercise.algorithm == "c45-textbook":
        figures = msg("the entropy, and the gain ratio of each column")
    elif exercise.missing:
        figures = msg("the Gini index, and its fall under each column's best two-way split")
    else:
        figures = msg("the Gini index, and the weighted Gini index of each column's best two-way split")
    if exercise.depth == 1:
        return msg(
            "Find the best first split for predicting {target:q}, and stop there. At the root, give "
            "{figures}.",
            target=target,
            figures=figures,
        )
    return msg(
        "Grow the whole tree that predicts {target:q}, and draw it. At each node, give {figures}.",
        target=target,
        figures=figures,
    )


def _about_splits(exercise: Exercise) -> list[Message]:
    is_cart = exercise.algorithm == "cart"
    conventions = [
        sentences(
            msg("A split divides a column's values into two subsets.")
            if is_cart
            else msg("A split has a branch for each value."),
            msg("Logarithms are to base 2.") if exercise.disagree or not is_cart else None,
        )
    ]
    if exercise.numbers:
        cut = msg(
            "A number is cut in two, midway between two neighbouring values at the node, and may be cut "
            "again further down. A value on a cut point goes with the lower ones."
        )
        by_gain = msg(
            "For a gain ratio, choose the cut point by its gain, and then work out that cut's ratio."
        )
        uses_gain_ratio = exercise.algorithm == "c45-textbook" or exercise.disagree
        conventions.append(sentences(cut, by_gain if uses_gain_ratio else None))
    return conventions


def _about_missing_values(exercise: Exercise) -> list[Message]:
    conventions = []
    if exercise.algorithm == "cart":
        conventions.append(
            msg(
                "To score a column, leave out the rows with a ? in it. Take the weighted Gini index of the "
                "two branches away from the Gini index of the rows that are left, and multiply that by "
                "those rows' share of the node. The split with the largest such fall wins."
            )
        )
    if exercise.algorithm != "cart" or exercise.disagree:
        conventions.append(
            msg(
                "To find a column's gain, leave out the rows with a ? in it. Multiply the gain of the rows "
                "that are left by their share of the node."
            )
        )
    if exercise.algorithm == "c45-textbook" or exercise.disagree:
        conventions.append(MISSING_IS_A_BRANCH)
    conventions.append(
        msg(
            "Once a split is chosen, a row with a ? in its column follows every branch, in proportion to "
            "the rows with a value that each branch takes. From there on it counts as that part of a row."
        )
    )
    conventions.append(
        msg(
            "A split does not count unless at least two of its branches each get rows that add up to 1 or "
            "more, without the rows that have a ? in its column."
        )
    )
    return conventions


def _about_leaves(exercise: Exercise) -> list[Message]:
    if exercise.algorithm == "cart":
        stopping = msg("A node is a leaf if no split lowers its Gini index.")
        unseen = msg("If neither branch of a split has a new row's value, it takes the one with more rows.")
    else:
        stopping = msg("A node is a leaf if no split has a gain above 0.")
        unseen = msg(
            "If no branch of a split has a new row's value, that node's commonest class is predicted."
        )
    leaf = msg("Split even if the branches would predict alike. A leaf predicts its commonest class.")
    mixed = msg(
        "A new row with a ? is shared out in the same proportions. The class shares of the leaves that it "
        "reaches are averaged in those proportions, and the larger wins."
    )
    return [sentences(stopping, leaf, unseen), *([mixed] if exercise.missing else [])]


def conventions_of(exercise: Exercise) -> list[Message]:
    """The rules by which an exercise is to be solved and is marked. With them it has just one solution."""
    about_missing_values = _about_missing_values(exercise) if exercise.missing else []
    return [*_about_splits(exercise), *about_missing_values, *_about_leaves(exercise), MARKING_RULE]
