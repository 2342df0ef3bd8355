"""Find the trees of the neighbouring sizes, so that the stage cache holds them when the slider moves."""

from contextlib import suppress

from gainly.core.evaluation.run import Run
from gainly.core.learners.training import fit
from gainly.core.recipe.first_tree import asking_for_leaves
from gainly.core.recipe.parameters import in_force, parameter_for
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

# How far to look from the slider's stop, likeliest first. Positive is the way in which it last moved.
_STOPS_AHEAD = (1, -1, 2, -2, 3, -3)
# Rows times features. A search on more would keep a core busy for long, on a mere guess.
_MOST_CELLS = 2_000_000


def next_sizes(result: Run, earlier: int | None) -> list[int]:
    """Guess the numbers of leaves that the slider will move to next, likeliest first.

    `earlier` is the size that it came from. The first guess is that it moves as far again.
    """
    dataset = result.fit.dataset
    size = in_force(result.recipe.tree).max_leaves
    if not (size and result.fit.learner.fits_each_size):
        return []
    if len(dataset.rows) * len(dataset.features) > _MOST_CELLS:
        return []
    stops = sorted({*map(int, parameter_for("max_leaves", result.recipe.tree).stops), size})
    position = stops.index(size)
    last_move = position - stops.index(earlier) if earlier in stops else 0
    if last_move:
        direction = -1 if last_move < 0 else 1
        moves = [last_move, *(direction * move for move in _STOPS_AHEAD)]
    else:
        moves = list(_STOPS_AHEAD[:2])
    positions = dict.fromkeys(position + move for move in moves)
    return [stops[index] for index in positions if 0 <= index < len(stops)]


def _without_size(recipe: Recipe) -> Recipe:
    tree = recipe.tree.model_copy(update={"max_leaves": None})
    return recipe.model_copy(update={"tree": tree})


def differ_only_in_size(one: Recipe, other: Recipe) -> bool:
    return _without_size(one).as_dict() == _without_size(other).as_dict()


def fit_sizes(result: Run, sizes: list[int], cache: StageCache, progress: Progress) -> None:
    """Fit a tree of each size, only so that the stage cache holds it."""
    for size in sizes:
        with suppress(GainlyError):  # The visitor is told of it on moving there.
            recipe = changed(
                result.recipe, asking_for_leaves(result.recipe.tree, size, result.model.tree.n_leaves)
            )
            fit(result.table, result.fit.dataset.rows, recipe, cache, progress)
