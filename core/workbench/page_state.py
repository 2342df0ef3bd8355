"""What the pages remember about one opened table in one tab. None of it is stored, so a reload drops it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

from gainly.core.evaluation.assessing.split_tests import SplitTests
from gainly.core.evaluation.assessing.stability import Stability
from gainly.core.evaluation.assessing.yardsticks import Yardstick
from gainly.core.evaluation.run import Setup
from gainly.core.explain.working.alternatives import Alternatives
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.sheet import Sheet, Source
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe
from gainly.core.teaching.exercises import Solved
from gainly.core.workbench.background import Background

Choice = str | float | tuple[str, ...] | list[str] | None
Value = TypeVar("Value")
Holding = tuple[object, int]  # something large, with its bytes


@dataclass
class Memo(Generic[Value]):
    """The last result of something slow, with what it was worked out for."""

    bytes_of: Callable[[Value], int]
    _last: tuple[object, Value] | None = None

    def found(self, basis: object) -> Value | None:
        return last[1] if (last := self._last) and last[0] == basis else None

    def get(self, basis: object, work: Callable[[], Value]) -> Value:
        if not ((last := self._last) and last[0] == basis):
            last = self._last = basis, work()
        return last[1]

    def holdings(self) -> list[Holding]:
        return [(last[1], self.bytes_of(last[1]))] if (last := self._last) else []


@dataclass
class Results:
    """Results that a page worked out from the run. They go when the memory budget releases the run."""

    alternatives: Memo[Alternatives | None] = field(default_factory=lambda: Memo(lambda _: 10_000))
    yardsticks: Background[dict[str, Yardstick]] = field(
        default_factory=lambda: Background(lambda found: 2 * found["forest"].values.nbytes if found else 0)
    )
    next_sizes: Background[None] = field(default_factory=lambda: Background(lambda _: 0))
    stability: Memo[Stability] = field(default_factory=lambda: Memo(lambda found: found.nbytes))
    splits: Memo[SplitTests] = field(default_factory=lambda: Memo(lambda found: 2_000 * len(found.by_node)))
    sheets: Memo[list[Solved]] = field(default_factory=lambda: Memo(lambda made: 200_000 * len(made)))


@dataclass
class Folds:
    clicks: dict[str, int] = field(default_factory=dict)
    focus: NodePath = ()


@dataclass
class Drawing:
    """The choices in the tree's View menu."""

    layout: str = "auto"
    by_rate: bool | None = None  # Until the visitor chooses, it is as suits the tree.
    merge_leaves: bool = False
    show_empty: bool = False
    distributions: bool = False
    unfold_all: bool = False
    split_tests: bool = False


@dataclass
class Steps:
    is_on: bool = False
    splits: int = 0
    playing_since: float | None = None


@dataclass
class RowsGrid:
    """The grid keeps the cells that it opened with, since new ones would reset what is being typed."""

    key: str  # of its widget
    setup: Setup  # when it opened
    sheet: Sheet
    window: tuple[int, int]  # its first row and column
    recipe: Recipe  # with the grid's edits since

    def shows(self, setup: Setup, window: tuple[int, int]) -> bool:
        now = setup.recipe
        known = self.recipe
        return (setup.source, window, now.read, now.tree.validation) == (
            self.setup.source,
            self.window,
            known.read,
            known.tree.validation,
        )


@dataclass
class PageState:
    choices: dict[str, Choice] = field(default_factory=dict)  # the values of widgets that change no recipe
    page_to_open: str | None = None
    drawing: Drawing = field(default_factory=Drawing)
    folds: dict[str, Folds] = field(default_factory=dict)
    steps: Steps = field(default_factory=Steps)
    typed_row: dict[str, str] = field(default_factory=dict)
    retrained_on: Source | None = None
    baseline: tuple[FittedModel, Source] | None = None  # the training table of a saved model
    grid: RowsGrid | None = None
    results: Results = field(default_factory=Results)

    def choice(self, key: str, default: Value) -> Value:
        return cast(Value, self.choices.get(key, default))

    def holdings(self) -> Iterator[Holding]:
        for source in filter(None, [self.retrained_on, self.baseline and self.baseline[1]]):
            yield source, len(source.content)
        if grid := self.grid:
            yield grid.sheet, 2 * grid.sheet.nbytes
        for memo in vars(self.results).values():
            yield from memo.holdings()


def show_the_tree(pages: PageState) -> None:
    """Have the tab go to the page on which a new table's first tree is seen."""
    pages.page_to_open = "explore"
