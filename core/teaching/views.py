"""What is open on a teacher's screen, as data. A lesson's step and a link for the class each carry one."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gainly.core.recipe.fields import NodePath
from gainly.core.support import limits
from gainly.core.support.documents import Part


class SetupChanges(Part):
    """How a setup differs from another one on the same table."""

    # The recipe's keys that differ, with None for one that is unset. Under `tree`, `evaluate` and `columns`,
    # only the inner keys that differ are given.
    recipe: dict[str, Any] = {}
    without_test: bool = False


class DrawingChoices(Part):
    """The choices in the tree's View menu. One that is not given keeps its default."""

    layout: Literal["auto", "down", "sideways", "outline"] | None = None
    by_rate: bool | None = None
    merge_leaves: bool | None = None
    show_empty: bool | None = None
    distributions: bool | None = None
    unfold_all: bool | None = None
    split_tests: bool | None = None
    own_tests: bool | None = None


class FoldedTree(Part):
    """Which parts of one drawn tree are folded, unfolded or in focus."""

    clicks: dict[str, Annotated[int, Field(ge=0, le=1_000)]] = {}
    focus: NodePath = ()


class View(Part):
    """Everything on screen that a table and its recipe do not settle."""

    changes: SetupChanges = SetupChanges()
    node: NodePath = ()  # the selected one
    choices: dict[str, str] = {}  # of tabs and menus, by the widget's key
    switches: tuple[str, ...] = ()  # the keys of those that are on
    drawing: DrawingChoices = DrawingChoices()
    folds: dict[str, FoldedTree] = {}  # by the name of the tree's view
    pins: dict[str, SetupChanges] = Field(default={}, max_length=limits.PINS.most)
    refits: bool = False
    hides_test: bool = False
    example_row: Annotated[int, Field(ge=1)] = 1  # from which the row to predict starts
    typed_row: dict[str, str] = {}

    def as_short_dict(self) -> dict[str, Any]:
        """The view as JSON values, without those that are at their default."""
        return self.model_dump(mode="json", exclude_defaults=True)
