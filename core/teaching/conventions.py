"""What an exercise asks for, and every convention that its answers depend on. Books differ on these."""

from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.teaching.exercises import Exercise, Solved
from gainly.core.teaching.marking import MARKING_RULE
from gainly.core.teaching.questions import MISSING_IS_A_BRANCH


def goal_of(problem: Solved) -> Message:
    """Tell the student what an exercise asks for."""
    exercise = problem.exercise
    target = problem.run.recipe.target
    if exercise.depth == 1:
        goal = msg("Find the best first split for predicting {target:q}, and stop there.", target=target)
    else:
        goal = msg("Grow the whole tree that predicts {target:q}, and draw it.", target=target)
    if exercise.algorithm == "id3":
        task = msg("At each node, give the entropy, and the gain of each column.")
    elif exercise.algorithm == "c45-textbook":
        task = msg("At each node, give the entropy, and the gain ratio of each column.")
    elif exercise.missing:
        task = msg("At each node, give the Gini index, and its fall under each column's best two-way split.")
    else:
        task = msg(
            "At each node, give the Gini index, and the weighted Gini index of each column's best two-way "
            "split."
        )
    return sentences(goal, task)


def _about_splits(exercise: Exercise) -> list[Message]:
    is_cart = exercise.algorithm == "cart"
    conventions = []
    if is_cart:
        conventions.append(msg("A split divides a column's values into two subsets."))
    else:
        conventions.append(msg("A split has a branch for each value. Logarithms are to base 2."))
    if exercise.numbers:
        cut = msg(
            "A number is cut in two, midway between two neighbouring values at the node, and may be cut "
            "again further down. A value on a cut point goes with the lower ones."
        )
        by_gain = msg("Its best cut point is the one with the highest gain, also under the gain ratio.")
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
            "A split is allowed only if two of its branches each get at least one whole row, before the "
            "rows with a ? in its column are shared out."
        )
    )
    return conventions


def _about_leaves(exercise: Exercise) -> list[Message]:
    leaf = msg(
        "A node is a leaf if its rows have one class, or if no allowed split improves on it. A leaf "
        "predicts its commonest class."
    )
    unseen = msg("If no branch of a split has a new row's value, that node's commonest class is predicted.")
    mixed = msg(
        "A new row with a ? is shared out in the same proportions. The class shares of the leaves that it "
        "reaches are averaged in those proportions, and the larger wins."
    )
    return [sentences(leaf, unseen), *([mixed] if exercise.missing else [])]


def conventions_of(exercise: Exercise) -> list[Message]:
    """The rules by which an exercise is to be solved and is marked. With them it has just one solution."""
    about_missing_values = _about_missing_values(exercise) if exercise.missing else []
    return [*_about_splits(exercise), *about_missing_values, *_about_leaves(exercise), MARKING_RULE]
