"""Small tables with a clean answer, made from a seed."""

import hmac
from collections.abc import Iterator, Mapping
from dataclasses import replace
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
from gainly.core.reading.sheet import Source
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Seed, one_of
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.documents import Part, validated
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress, silently

PRACTISED = ("id3", "c45-textbook", "cart")
DEPTHS = (1, 2, 3)
CLEAR_LEAD = 0.02  # Rounding to two decimals cannot hide it.
_ROWS = {1: 10, 2: 12, 3: 16}
_MOST_DRAWS = 200_000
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
# With numbers, this takes the last column's place: its name, and the range of its values.
_NUMBERS = {"plants": (msg("height"), 10, 70), "loans": (msg("age"), 20, 64), "buses": (msg("stops"), 4, 40)}
_SIZES = (4, 3, 2, 2)
_PRICES_OF_A_LEAF = (1.2, 0.7, 1.7, 0.4, 2.2, 2.7)  # in errors. None of them can tie.


class Exercise(Part):
    seed: Seed = 1
    depth: Annotated[int, Field(ge=DEPTHS[0], le=DEPTHS[-1])] = 2
    algorithm: Annotated[str, one_of(PRACTISED)] = "id3"
    disagree: bool = False  # Gain and gain ratio choose different roots.
    subject: Annotated[str, one_of(SUBJECTS)] = "plants"
    numbers: bool = False  # One column is a number, whose cut point must be found.
    missing: bool = False  # Two cells are missing.
    homework: bool = False  # Its table also depends on the course's secret.

    @classmethod
    def of(cls, **keys: Any) -> Self:
        return validated(cls, keys, msg("The exercise is not valid."))

    @classmethod
    def in_link(cls, parameters: Mapping[str, str]) -> Self:
        return cls.of(
            seed=parameters["exercise"],
            **{key: parameters[key] for key in cls.model_fields if key in parameters and key != "seed"},
        )

    @property
    def link(self) -> dict[str, str]:
        flags = {key: "1" for key in ("disagree", "numbers", "missing", "homework") if getattr(self, key)}
        return {
            "exercise": str(self.seed),
            "depth": str(self.depth),
            "algorithm": self.algorithm,
            **({} if self.subject == "plants" else {"subject": self.subject}),
            **flags,
        }


def unpruned_tree(algorithm: str) -> dict[str, str]:
    return {"algorithm": algorithm, "prune": "none"}


def _drawn(random: np.random.RandomState, exercise: Exercise) -> tuple[Ints, Ints]:
    """Distinct rows, and the classes that a random tree gives them."""
    sizes = list(_SIZES)
    sizes[0] -= not exercise.disagree
    every = np.array(list(product(*map(range, sizes))))
    cells = every[random.permutation(len(every))[: _ROWS[exercise.depth]]]
    classes = np.zeros(len(cells), int)
    pending = [(np.arange(len(cells)), exercise.depth)]
    while pending:
        rows, depth = pending.pop()
        values = cells[rows, random.randint(len(sizes))]
        for value in np.unique(values):
            classes[rows[values == value]] = random.randint(2)
            pending += [(rows[values == value], depth - 1)] if depth > 1 and random.rand() < 0.6 else []
    if exercise.disagree and exercise.depth == 1:  # One odd row keeps a clean split from winning by both.
        classes[0] ^= 1
    return cells, classes


def _leader(scores: Floats) -> int | None:
    best, second = np.sort(scores)[::-1][:2]
    return int(scores.argmax()) if best - second >= CLEAR_LEAD else None


def _disagree(cells: Ints, classes: Ints) -> bool:
    counts = [class_counts(column, _SIZES[0] + 1, classes, 2) for column in cells.T]
    gains = np.array(
        [
            information(column_counts.sum(axis=0)) - information(column_counts).sum()
            for column_counts in counts
        ]
    )
    ratios = gains / np.maximum([information(column_counts.sum(axis=1)) for column_counts in counts], 1e-9)
    leaders = {_leader(gains / len(classes)), _leader(ratios)}
    return len(leaders) == 2 and None not in leaders


def _setup(exercise: Exercise, cells: Ints, classes: Ints, random: np.random.RandomState) -> Setup:
    columns = SUBJECTS[exercise.subject]
    codes = [[-1] * len(columns), *np.column_stack([cells, classes]).tolist()]
    rows = [[str(words[code + 1]) for words, code in zip(columns, row, strict=True)] for row in codes]
    if exercise.numbers:
        name, low, high = _NUMBERS[exercise.subject]
        values = np.sort(random.choice(np.arange(low, high, 2), 6, replace=False))
        for row, number in zip(
            rows, [name, *values[3 * cells[:, -1] + random.randint(3, size=len(cells))]], strict=True
        ):
            row[-2] = str(number)
    for row in random.permutation(len(cells))[:2] if exercise.missing else ():
        rows[row + 1][random.randint(len(_SIZES) - 1)] = "?"
    text = "".join(",".join(row) + "\n" for row in rows)
    tree = {**unpruned_tree(exercise.algorithm), **({"max_depth": 1} if exercise.depth == 1 else {})}
    return Setup(
        Source(f"exercise-{exercise.seed}.csv", text.encode()),
        Recipe(target=str(columns[-1][0]), tree=tree, evaluate={"method": "training"}),
    )


def workings(result: Run) -> Iterator[NodeExplanation]:
    """The working of each node of the grown tree, in the order of the textbook's recursion."""
    grown = result.fit.grown_model
    return (explain_node(result.fit, grown, node) for node, _ in grown.tree.depth_first())


def roots_by_both(result: Run) -> tuple[str, str]:
    """The columns that the gain and the gain ratio choose at the root, with a branch for each value."""
    trees = ({"algorithm": key, "max_depth": 1} for key in PRACTISED[:2])
    setups = (replace(result.setup, recipe=changed(result.recipe, {("tree",): tree})) for tree in trees)
    by_gain, by_ratio = (result.model.features[run(setup).model.tree.column[0]].name for setup in setups)
    return by_gain, by_ratio


def price_of_a_leaf(tree: Tree) -> float | None:
    """A price at which pruning keeps the root's split and removes another, if there is one."""
    for price in _PRICES_OF_A_LEAF:
        costs = tree.errors + price
        is_kept = np.zeros(len(tree), bool)
        for nodes in reversed(tree.internal_nodes_by_level):
            below = tree.sum_over_children(costs, nodes)
            is_kept[nodes] = below < costs[nodes]
            costs[nodes] = np.minimum(below, costs[nodes])
        if is_kept[0] and not is_kept[tree.branches > 0].all():
            return price
    return None


def _is_clean(result: Run, exercise: Exercise) -> bool:
    tree = result.model.tree
    leaves = tree.statistics[tree.stop > 0]
    if len(tree.internal_nodes_by_level) != exercise.depth or np.any(leaves[:, 0] == leaves[:, -1]):
        return False
    if exercise.depth > 1 and price_of_a_leaf(tree) is None:
        return False
    if exercise.disagree and (exercise.numbers or exercise.missing) and len(set(roots_by_both(result))) < 2:
        return False
    for working in (working for working in workings(result) if not tree.stop[working.node]):
        if _leader(working.scored.scores.score) is None:
            return False
        numbers = [c for c in working.splittable() if result.model.features[c].has_thresholds] * (
            not working.node
        )
        if any(
            _leader(np.append(working.cuts(column)["gain"].fillna(0), [0.0, -1.0])) is None
            for column in numbers
        ):
            return False
        if result.model.features[working.scored.winner].has_thresholds:
            continue
        if ALGORITHMS[exercise.algorithm].splits_in_two:
            gains = subsets_tried(working, working.scored.winner).table["gain"].to_numpy()
            if _leader(np.append(gains, 0.0)) is None:
                return False
    return True


class Solved(NamedTuple):
    exercise: Exercise
    run: Run


def solved(exercise: Exercise, secret: str | None = None) -> Solved:
    """Draw a table whose tree has the asked depth, no near ties, and no empty or evenly divided leaf."""
    random = np.random.RandomState(exercise.seed)
    if exercise.homework:
        if secret is None:
            raise GainlyError(
                msg(
                    "Homework belongs to a course. Give its folder with --course, or open the teacher's link."
                )
            )
        mixed = hmac.digest(secret.encode(), urlencode(exercise.link).encode(), "sha256")
        random = np.random.RandomState(np.frombuffer(mixed, "<u4"))
    for _ in range(_MOST_DRAWS):
        cells, classes = _drawn(random, exercise)
        is_worth_growing = min(np.bincount(classes, minlength=2)) >= 3 and (
            not exercise.disagree or _disagree(cells, classes)
        )
        if is_worth_growing and _is_clean(result := run(_setup(exercise, cells, classes, random)), exercise):
            return Solved(exercise, result)
    raise GainlyError(msg("This seed gave no table with a clean answer. Try another."))


def different_exercises(
    first: Exercise, count: int, progress: Progress = silently, secret: str | None = None
) -> list[Solved]:
    """Generate `count` exercises with different tables, trying seeds upwards from the first one's."""
    limits.EXERCISES.check(count)
    found: dict[bytes, Solved] = {}
    seed = first.seed
    while len(found) < count:
        progress(
            len(found) / count, msg("Making sheet {number} of {count}", number=len(found) + 1, count=count)
        )
        made = solved(first.model_copy(update={"seed": seed % 2**32}), secret)
        seed = seed + 1
        found.setdefault(b"".join(sorted(made.run.setup.source.content.splitlines())), made)
    return list(found.values())
