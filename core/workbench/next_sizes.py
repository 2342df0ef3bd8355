"""Find the trees of the neighbouring sizes, so that the stage cache holds them when the slider moves."""

from contextlib import suppress

from gainly.core.evaluation.run import Run
from gainly.core.learners.training import fit
from gainly.core.recipe.parameters import in_force, parameter_for
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.progress import Progress

_STOPS_AHEAD = (1, -1, 2, -2, 3, -3)
_MOST_CELLS = 2_000_000  # A search on more would keep a core busy for long, on a mere guess.


def next_sizes(result: Run, earlier: int | None) -> list[int]:
    """The sizes that the slider is likeliest to move to, first as far on as it came from `earlier`."""
    dataset = result.fit.dataset
    size = in_force(result.recipe.tree).max_leaves
    if (
        not (size and result.fit.learner.fits_each_size)
        or len(dataset.rows) * len(dataset.features) > _MOST_CELLS
    ):
        return []
    stops = sorted({*map(int, parameter_for("max_leaves", result.recipe.tree).stops), size})
    step = stops.index(size) - stops.index(earlier) if earlier in stops else 0
    ahead = (step, *(more * (-1 if step < 0 else 1) for more in _STOPS_AHEAD)) if step else _STOPS_AHEAD[:2]
    places = dict.fromkeys(stops.index(size) + more for more in ahead)
    return [stops[place] for place in places if 0 <= place < len(stops)]


def differ_only_in_size(one: Recipe, other: Recipe) -> bool:
    unsized = {"max_leaves": None}
    first, second = (
        own.model_copy(update={"tree": own.tree.model_copy(update=unsized)}) for own in (one, other)
    )
    return first.as_dict() == second.as_dict()


def fit_sizes(result: Run, sizes: list[int], cache: StageCache, progress: Progress) -> None:
    for size in sizes:
        with suppress(GainlyError):  # The visitor is told of it on moving there.
            recipe = changed(result.recipe, {("tree", "max_leaves"): size})
            fit(result.table, result.fit.dataset.rows, recipe, cache, progress)
