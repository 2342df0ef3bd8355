"""Small tables with a clean answer, made from a seed."""

import hmac
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Annotated, Any, NamedTuple, Self
from urllib.parse import urlencode

import numpy as np
from pydantic import Field

from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.explain.working.node import NodeExplanation, explain_node
from gainly.core.explain.working.subsets import subsets_tried
from gainly.core.i18n.messages import msg
from gainly.core.models.tree import Tree
from gainly.core.preparing.information import class_counts, information
from gainly.core.reading.source import Source
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Seed, one_of
from gainly.core.recipe.schema import Recipe
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.documents import Part, validated
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress, silently
from gainly.core.teaching.ties import first_split_by, has_tie

PRACTICE_ALGORITHMS = ("id3", "c45-textbook", "cart")  # the algorithms that a student can follow by hand
DEPTHS = (1, 2, 3)
# The best score must be this far ahead of the next. Rounding to two decimals cannot hide such a lead.
CLEAR_LEAD = 0.02
MISSING_CELL = "?"
_ROWS_BY_DEPTH = {1: 10, 2: 12, 3: 16}
_MOST_DRAWS = 200_000  # tables that are tried for one seed
_FEWEST_ROWS_PER_CLASS = 3
_CHANCE_OF_SPLITTING_AGAIN = 0.6  # for each branch of the random tree that gives the rows their classes
# Each subject has four columns and then the class. A column is its name, and then its values.
SUBJECTS = {
    "plants": (
        (msg("soil"), msg("clay"), msg("loam"), msg("sand"), msg("peat")),
        (msg("light"), msg("sun"), msg("half shade"), msg("shade")),
        (msg("watering"), msg("daily"), msg("weekly")),
        (msg("pot"), msg("small"), msg("large")),
        (msg("blooms"), msg("no"), msg("yes")),
    ),
    "loans": (
        (msg("purpose"), msg("car"), msg("house"), msg("study"), msg("travel")),
        (msg("job"), msg("permanent"), msg("temporary"), msg("freelance")),
        (msg("home"), msg("owned"), msg("rented")),
        (msg("savings"), msg("small"), msg("large")),
        (msg("repaid"), msg("no"), msg("yes")),
    ),
    "buses": (
        (msg("route"), msg("north"), msg("south"), msg("east"), msg("west")),
        (msg("weather"), msg("dry"), msg("rain"), msg("snow")),
        (msg("hour"), msg("morning"), msg("evening")),
        (msg("bus"), msg("small"), msg("large")),
        (msg("late"), msg("no"), msg("yes")),
    ),
}
SUBJECT_NAMES = {"plants": msg("Plants"), "loans": msg("Loans"), "buses": msg("Buses")}
# With `numbers`, a numeric column takes the fourth column's place. This is its name, and its range.
_NUMERIC_COLUMNS = {
    "plants": (msg("height"), 10, 70),
    "loans": (msg("age"), 20, 64),
    "buses": (msg("stops"), 4, 40),
}
_N_VALUES = (4, 3, 2, 2)  # the number of values in each of a subject's four columns
_NUMBERS_PER_VALUE = 3  # With numbers, each of the last column's two values becomes one of so many.
_PRICES_OF_A_LEAF = (1.2, 0.7, 1.7, 0.4, 2.2, 2.7)  # in errors. None of them can tie.


class Exercise(Part):
    """The settings from which one table is generated. The same settings give the same table."""

    seed: Seed = 1
    depth: Annotated[int, Field(ge=DEPTHS[0], le=DEPTHS[-1])] = 2
    algorithm: Annotated[str, one_of(PRACTICE_ALGORITHMS)] = "id3"
    disagree: bool = False  # Gain and gain ratio choose different roots.
    subject: Annotated[str, one_of(SUBJECTS)] = "plants"
    numbers: bool = False  # One column is a number, whose cut point must be found.
    missing: bool = False  # Two cells are missing.
    homework: bool = False  # Its table also depends on the course's secret.

    @classmethod
    def of(cls, **keys: Any) -> Self:
        """Make an exercise from settings that a user gave. Invalid ones raise a GainlyError."""
        return validated(cls, keys, msg("The exercise is not valid."))

    @classmethod
    def in_link(cls, parameters: Mapping[str, str]) -> Self:
        """The exercise that a link's query parameters name. Its seed is the parameter `exercise`."""
        settings = {key: parameters[key] for key in cls.model_fields if key in parameters and key != "seed"}
        return cls.of(seed=parameters["exercise"], **settings)

    @property
    def link(self) -> dict[str, str]:
        """The query parameters of a link to this exercise. Homework's table depends on their order too."""
        parameters = {"exercise": str(self.seed), "depth": str(self.depth), "algorithm": self.algorithm}
        if self.subject != "plants":
            parameters["subject"] = self.subject
        for flag in ("disagree", "numbers", "missing", "homework"):
            if getattr(self, flag):
                parameters[flag] = "1"
        return parameters


def unpruned_tree(algorithm: str) -> dict[str, str]:
    """A recipe's `tree` settings for this algorithm without pruning."""
    return {"algorithm": algorithm, "prune": "none"}


def _draw_rows(random: np.random.RandomState, exercise: Exercise) -> tuple[Ints, Ints]:
    """Draw distinct rows of codes, and the classes that a random tree gives them."""
    n_values = list(_N_VALUES)
    if not exercise.disagree:
        n_values[0] -= 1  # The fourth value is there to make the gain favour this column.
    possible_rows = np.array(list(product(*map(range, n_values))))
    cells = possible_rows[random.permutation(len(possible_rows))[: _ROWS_BY_DEPTH[exercise.depth]]]
    classes = np.zeros(len(cells), int)
    pending = [(np.arange(len(cells)), exercise.depth)]
    while pending:
        rows, depth_left = pending.pop()
        column = random.randint(len(n_values))
        values = cells[rows, column]
        for value in np.unique(values):
            branch_rows = rows[values == value]
            classes[branch_rows] = random.randint(2)
            if depth_left > 1 and random.rand() < _CHANCE_OF_SPLITTING_AGAIN:
                pending.append((branch_rows, depth_left - 1))
    if exercise.disagree and exercise.depth == 1:
        # One row of the other class keeps a pure split from winning by both the gain and the gain ratio.
        classes[0] = 1 - classes[0]
    return cells, classes


def _clear_winner(scores: Floats) -> int | None:
    """The position of the highest score, or None if it leads by less than `CLEAR_LEAD`."""
    best, second = np.sort(scores)[::-1][:2]
    return int(scores.argmax()) if best - second >= CLEAR_LEAD else None


def _gain_and_ratio_disagree(cells: Ints, classes: Ints) -> bool:
    """Whether the gain and the gain ratio each choose a clear root, and not the same one."""
    # For each column, the rows of each class that have each value.
    count_tables = [class_counts(column, _N_VALUES[0] + 1, classes, 2) for column in cells.T]
    # Both of these are in bits times the number of rows.
    gains = np.array([information(counts.sum(axis=0)) - information(counts).sum() for counts in count_tables])
    split_information = [information(counts.sum(axis=1)) for counts in count_tables]
    by_gain = _clear_winner(gains / len(classes))
    by_ratio = _clear_winner(gains / np.maximum(split_information, 1e-9))
    return by_gain is not None and by_ratio is not None and by_gain != by_ratio


def _table_text(exercise: Exercise, cells: Ints, classes: Ints, random: np.random.RandomState) -> str:
    """Write drawn rows as CSV in the subject's words, with any numbers and missing cells."""
    columns = SUBJECTS[exercise.subject]
    header = [str(name) for name, *_ in columns]
    column_values = [values for _, *values in columns]
    rows = [
        [str(values[code]) for values, code in zip(column_values, codes, strict=True)]
        for codes in np.column_stack([cells, classes]).tolist()
    ]
    fourth = len(_N_VALUES) - 1
    if exercise.numbers:
        # The rows with the column's first value get the lower numbers, and the others the higher ones.
        name, low, high = _NUMERIC_COLUMNS[exercise.subject]
        numbers = np.sort(random.choice(np.arange(low, high, 2), 2 * _NUMBERS_PER_VALUE, replace=False))
        picks = _NUMBERS_PER_VALUE * cells[:, fourth] + random.randint(_NUMBERS_PER_VALUE, size=len(cells))
        header[fourth] = str(name)
        for row, number in zip(rows, numbers[picks], strict=True):
            row[fourth] = str(number)
    if exercise.missing:
        for row_index in random.permutation(len(cells))[:2]:
            rows[row_index][random.randint(fourth)] = MISSING_CELL  # in one of the first three columns
    return "".join(",".join(row) + "\n" for row in [header, *rows])


def _setup(exercise: Exercise, table_text: str) -> Setup:
    """The setup that grows the exercise's unpruned tree on all the rows of its table."""
    tree: dict[str, object] = {**unpruned_tree(exercise.algorithm)}
    if exercise.depth == 1:
        tree["max_depth"] = 1
    class_name = SUBJECTS[exercise.subject][-1][0]
    return Setup(
        Source(f"exercise-{exercise.seed}.csv", table_text.encode()),
        Recipe(target=str(class_name), tree=tree, evaluate={"method": "training"}),
    )


def workings(result: Run) -> Iterator[NodeExplanation]:
    """The working of each node of the grown tree, in the order of the textbook's recursion."""
    grown = result.fit.grown_model
    return (explain_node(result.fit, grown, node) for node, _ in grown.tree.depth_first())


def roots_by_both(result: Run) -> tuple[str, str]:
    """The columns that the gain and the gain ratio choose at the root, with a branch for each value."""

    def root_column(algorithm: str) -> str:
        stump = first_split_by(result, algorithm).model.tree
        return result.model.features[int(stump.column[0])].name

    return root_column("id3"), root_column("c45-textbook")


def price_of_a_leaf(tree: Tree) -> float | None:
    """A price for each leaf, in errors, at which pruning keeps the root's split and removes another.

    If none of the usual prices does that, give None.
    """
    for price in _PRICES_OF_A_LEAF:
        costs = tree.errors + price
        is_kept = np.zeros(len(tree), bool)
        for nodes in reversed(tree.internal_nodes_by_level):
            cost_as_split = tree.sum_over_children(costs, nodes)
            is_kept[nodes] = cost_as_split < costs[nodes]
            costs[nodes] = np.minimum(cost_as_split, costs[nodes])
        if is_kept[0] and not is_kept[tree.branches > 0].all():
            return price
    return None


def _has_clear_split(result: Run, working: NodeExplanation, algorithm: str) -> bool:
    """Whether each choice that a student must make at this split has a clear winner."""
    features = result.model.features
    if _clear_winner(working.scored.scores.score) is None:
        return False
    if working.node == 0:  # A sheet asks for the root's best cut point in each numeric column.
        for column in working.splittable():
            if features[column].has_thresholds:
                cut_gains = working.cuts(column)["gain"].fillna(0)
                # The best cut must also beat no gain at all. The -1 makes sure that there are two scores.
                if _clear_winner(np.append(cut_gains, [0.0, -1.0])) is None:
                    return False
    winner = working.scored.winner
    if features[winner].has_thresholds or not ALGORITHMS[algorithm].splits_in_two:
        return True
    subset_gains = subsets_tried(working, winner).table["gain"].to_numpy()
    return _clear_winner(np.append(subset_gains, 0.0)) is not None


def _is_clean(result: Run, exercise: Exercise) -> bool:
    """Whether a drawn table's tree suits the exercise, and its best splits have clear leads."""
    tree = result.model.tree
    leaf_counts = tree.statistics[tree.stop > 0]
    has_tied_leaf = np.any(leaf_counts[:, 0] == leaf_counts[:, -1])
    if len(tree.internal_nodes_by_level) != exercise.depth or has_tied_leaf:
        return False
    if exercise.depth > 1 and price_of_a_leaf(tree) is None:
        return False
    if exercise.disagree and (exercise.numbers or exercise.missing):
        # The disagreement was checked on the codes, before numbers and missing cells changed the table.
        by_gain, by_ratio = roots_by_both(result)
        if by_gain == by_ratio:
            return False
    splits = (working for working in workings(result) if not tree.stop[working.node])
    return all(_has_clear_split(result, working, exercise.algorithm) for working in splits)


class Solved(NamedTuple):
    """An exercise with the run that holds its generated table and its tree."""

    exercise: Exercise
    run: Run


def drawn_texts(exercise: Exercise, secret: str | None) -> Iterator[str]:
    """Draw an exercise's tables as CSV, clean or not. Homework mixes the course's `secret` into the seed."""
    random = np.random.RandomState(exercise.seed)
    if exercise.homework:
        if secret is None:
            raise GainlyError(
                msg(
                    "Homework belongs to a course. Give its folder with --course, or open the teacher's link."
                )
            )
        secret_seed = hmac.digest(secret.encode(), urlencode(exercise.link).encode(), "sha256")
        random = np.random.RandomState(np.frombuffer(secret_seed, "<u4"))
    for _ in range(_MOST_DRAWS):
        cells, classes = _draw_rows(random, exercise)
        if min(np.bincount(classes, minlength=2)) < _FEWEST_ROWS_PER_CLASS:
            continue
        if exercise.disagree and not _gain_and_ratio_disagree(cells, classes):
            continue
        yield _table_text(exercise, cells, classes, random)
    raise GainlyError(msg("This seed gave no table with a clean answer. Try another."))


def solved_if_clean(exercise: Exercise, table_text: str) -> Solved | None:
    result = run(_setup(exercise, table_text))
    return Solved(exercise, result) if _is_clean(result, exercise) else None


def drawn_tables(exercise: Exercise, secret: str | None = None) -> Iterator[Solved]:
    """Draw tables whose tree has the asked depth, and no empty or evenly divided leaf.

    Answers in format 1 belong to the first of these tables, so their sequence must never change.
    """
    for text in drawn_texts(exercise, secret):
        if made := solved_if_clean(exercise, text):
            yield made


def generate_exercise(exercise: Exercise, secret: str | None = None) -> Solved:
    """Give the first of an exercise's drawn tables that has no tie, and so just one solution."""
    return next(made for made in drawn_tables(exercise, secret) if not has_tie(made.run, exercise.disagree))


def different_exercises(
    first: Exercise, count: int, progress: Progress = silently, secret: str | None = None
) -> list[Solved]:
    """Generate `count` exercises with different tables, trying seeds upwards from the first one's."""
    limits.EXERCISES.check(count)
    by_rows: dict[bytes, Solved] = {}
    seed = first.seed
    while len(by_rows) < count:
        progress(
            len(by_rows) / count,
            msg("Making sheet {number} of {count}", number=len(by_rows) + 1, count=count),
        )
        made = generate_exercise(first.model_copy(update={"seed": seed % 2**32}), secret)
        seed += 1
        sorted_rows = b"".join(sorted(made.run.setup.source.content.splitlines()))
        by_rows.setdefault(sorted_rows, made)
    return list(by_rows.values())
