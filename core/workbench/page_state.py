"""What the pages remember about one opened table in one tab. None of it is stored, so a reload drops it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

from gainly.core.evaluation.assessing.split_tests import SplitTests
from gainly.core.evaluation.assessing.stability import Stability
from gainly.core.evaluation.assessing.yardsticks import Yardstick
from gainly.core.evaluation.rival import Rival
from gainly.core.evaluation.run import Setup
from gainly.core.evaluation.trade_off import Level
from gainly.core.explain.working.alternatives import Alternatives
from gainly.core.models.fitted import FittedModel
from gainly.core.reading.sheet import Sheet
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe
from gainly.core.teaching.exercises import Solved
from gainly.core.workbench.background import Background

Choice = str | float | tuple[str, ...] | list[str] | None
Value = TypeVar("Value")
Holding = tuple[object, int]  # a large object and its size in bytes, for the memory budget

# Estimates, for the memory budget
_BYTES_OF_ALTERNATIVES = 10_000
_BYTES_PER_TESTED_SPLIT = 2_000
_BYTES_PER_EXERCISE = 200_000


@dataclass
class Memo(Generic[Value]):
    """Remembers the last result of something slow, with its basis: the inputs that it was computed for."""

    bytes_of: Callable[[Value], int]  # estimates a result's size
    _last: tuple[object, Value] | None = None  # the basis and its result, as one value for other threads

    def result_for(self, basis: object) -> Value | None:
        """Give the remembered result if it was computed for this basis, and else None."""
        if (last := self._last) is None:
            return None
        last_basis, value = last
        return value if last_basis == basis else None

    def get(self, basis: object, work: Callable[[], Value]) -> Value:
        """Give the result for this basis. Unless it is remembered, call `work` to compute it."""
        if (last := self._last) is not None:
            last_basis, value = last
            if last_basis == basis:
                return value
        value = work()
        self._last = basis, value
        return value

    def holdings(self) -> list[Holding]:
        if (last := self._last) is None:
            return []
        _, value = last
        return [(value, self.bytes_of(value))]


def _yardstick_bytes(yardsticks: dict[str, Yardstick]) -> int:
    return 2 * yardsticks["forest"].values.nbytes if yardsticks else 0


@dataclass
class Results:
    """Results that a page worked out from the run. They go when the memory budget releases the run."""

    alternatives: Memo[Alternatives | None] = field(
        default_factory=lambda: Memo(lambda _: _BYTES_OF_ALTERNATIVES)
    )
    yardsticks: Background[dict[str, Yardstick]] = field(default_factory=lambda: Background(_yardstick_bytes))
    next_sizes: Background[None] = field(default_factory=lambda: Background(lambda _: 0))
    stability: Memo[Stability] = field(default_factory=lambda: Memo(lambda stability: stability.nbytes))
    splits: Memo[SplitTests] = field(
        default_factory=lambda: Memo(lambda tests: _BYTES_PER_TESTED_SPLIT * len(tests.by_node))
    )
    rival: Memo[Rival] = field(default_factory=lambda: Memo(lambda _: 0))
    trade_off: Memo[list[Level]] = field(default_factory=lambda: Memo(lambda _: 0))
    sheets: Memo[list[Solved]] = field(
        default_factory=lambda: Memo(lambda exercises: _BYTES_PER_EXERCISE * len(exercises))
    )


@dataclass
class Folds:
    """Which parts of a drawn tree the visitor has folded, unfolded or zoomed in on."""

    # By a card's id, how often the visitor asked to see more of its branches. 0 folds it.
    clicks: dict[str, int] = field(default_factory=dict)
    focus: NodePath = ()  # the node that is drawn at the top


@dataclass
class Drawing:
    """The choices in the tree's View menu."""

    layout: str = "auto"
    # Whether to shade by the rate of the class of interest. None leaves that to what suits the tree.
    by_rate: bool | None = None
    merge_leaves: bool = False
    show_empty: bool = False
    distributions: bool = False
    unfold_all: bool = False
    split_tests: bool = False
    own_tests: bool = False  # the tests by which CHAID chose the splits


@dataclass
class StepByStep:
    """The state of Step by step, which shows a tree growing one split at a time."""

    is_on: bool = False
    splits: int = 0  # how many are shown
    playing_since: float | None = None  # `time.monotonic()` at the last move of playback; None if paused

    @classmethod
    def after(cls, splits: int | None) -> "StepByStep":
        """Step by step, paused after this many splits. With None it is off."""
        return cls(is_on=splits is not None, splits=splits or 0)


@dataclass
class RowsGrid:
    """The editable grid of a table's rows.

    It keeps the cells that it opened with, since new ones would reset what is being typed.
    """

    key: str  # of its widget
    setup: Setup  # when it opened
    sheet: Sheet
    window: tuple[int, int]  # its first row and column
    recipe: Recipe  # with the grid's edits since

    def shows(self, setup: Setup, window: tuple[int, int]) -> bool:
        """Whether the grid is still right for this setup and window, and so need not be opened anew."""
        return (
            setup.source == self.setup.source
            and window == self.window
            and setup.recipe.read == self.recipe.read
            and setup.recipe.tree.validation == self.recipe.tree.validation
        )


@dataclass
class PageState:
    """What the pages remember about one opened table in one tab."""

    choices: dict[str, Choice] = field(default_factory=dict)  # the values of widgets that change no recipe
    page_to_open: str | None = None  # The next run of the page goes there.
    drawing: Drawing = field(default_factory=Drawing)
    folds: dict[str, Folds] = field(default_factory=dict)
    steps: StepByStep = field(default_factory=StepByStep)
    shows_answer: bool = False  # to the question of the lesson's step
    typed_row: dict[str, str] = field(default_factory=dict)  # the cells of one row to predict
    retrained_on: Source | None = None  # the new table on which the visitor asked to retrain
    baseline: tuple[FittedModel, Source] | None = None  # a saved model and its training table
    grid: RowsGrid | None = None
    results: Results = field(default_factory=Results)

    def choice(self, key: str, default: Value) -> Value:
        return cast(Value, self.choices.get(key, default))

    def release(self) -> None:
        """Let go of what can be worked out again, and withdraw the requests for work behind the page."""
        self.results = Results()
        self.grid = None

    def holdings(self) -> Iterator[Holding]:
        """List the large objects that the pages keep in memory, each with its size in bytes."""
        baseline_table = self.baseline[1] if self.baseline else None
        for source in filter(None, [self.retrained_on, baseline_table]):
            yield source, source.bytes_in_memory
        if grid := self.grid:
            yield grid.sheet, 2 * grid.sheet.nbytes
        for memo in vars(self.results).values():
            yield from memo.holdings()


def show_the_tree(pages: PageState) -> None:
    """Have the tab go to the page on which a new table's first tree is seen."""
    pages.page_to_open = "explore"
