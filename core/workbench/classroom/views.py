"""Note what a workspace has on screen as a `View`, and put such a view on another workspace's screen."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from typing import Any

from gainly.core.evaluation.run import Setup
from gainly.core.recipe.schema import Recipe, recipe_from
from gainly.core.support import limits
from gainly.core.teaching.lessons import LOOKS
from gainly.core.teaching.views import DrawingChoices, FoldedTree, SetupChanges, View
from gainly.core.workbench.page_state import Drawing, Folds, PageState
from gainly.core.workbench.pins import SIDES
from gainly.core.workbench.state import TableState
from gainly.core.workbench.workspace import Workspace

# The keys in `PageState.choices` that decide what a page shows. Those of forms and downloads are not shared.
_MENUS = (
    *LOOKS.values(),
    *SIDES,
    "part of the table",
    "way to compare",
    "way to predict",
    "rows to score",
    "cuts of",
    "what to try",
    "swept",
    "map up",
    "actual class",
    "predicted class",
)
_MENU_OF_A_NODE = "candidate "  # The key of the menu in a node's working starts with this.
_SWITCHES = ("show pruned", "matrix shares", "shaping", "evidence")
_SECTIONS = ("tree", "evaluate", "columns")  # the keys of a recipe whose inner keys are compared one by one


def _is_shared_menu(key: str) -> bool:
    return key in _MENUS or key.startswith(_MENU_OF_A_NODE)


def _differing(base: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """The keys in which `other` differs from `base`, with None for those that it lacks."""
    keys = dict.fromkeys([*base, *other])
    # Unlike equality, repr minds the order of a column's groups.
    return {key: other.get(key) for key in keys if repr(base.get(key)) != repr(other.get(key))}


def _patched(base: Mapping[str, Any], patch: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**base, **patch}.items() if value is not None}


def _recipe_changes(base: Recipe, other: Recipe) -> dict[str, Any]:
    before = base.as_dict()
    changes = _differing(before, other.as_dict())
    for key in _SECTIONS:
        if changes.get(key) and key in before:
            changes[key] = _differing(before[key], changes[key])
    return changes


def setup_changes(base: Setup, other: Setup) -> SetupChanges:
    """Note how a setup differs from a `base` on the same table."""
    without_test = base.test is not None and other.test is None
    return SetupChanges(recipe=_recipe_changes(base.recipe, other.recipe), without_test=without_test)


def changed_setup(base: Setup, changes: SetupChanges) -> Setup:
    """Give the setup that these changes were noted for. An invalid recipe raises a GainlyError."""
    before = base.recipe.as_dict()
    patch = dict(changes.recipe)
    for key in _SECTIONS:
        if isinstance(patch.get(key), dict):
            patch[key] = _patched(before.get(key, {}), patch[key])
    recipe = recipe_from(_patched(before, patch)) if patch else base.recipe
    return Setup(base.source, recipe, None if changes.without_test else base.test)


def view_of(workspace: Workspace, base: Setup) -> View:
    """Note what is on screen. Its settings and pins are noted by how they differ from `base`."""
    pages = workspace.pages
    table = workspace.state.table
    usual_drawing = asdict(Drawing())
    return View(
        changes=setup_changes(base, workspace.run.setup),
        node=table.selected,
        choices={
            key: value
            for key, value in pages.choices.items()
            if _is_shared_menu(key) and isinstance(value, str)
        },
        switches=tuple(key for key in _SWITCHES if pages.choices.get(key)),
        drawing=DrawingChoices(**_differing(usual_drawing, asdict(pages.drawing))),
        folds={
            name: FoldedTree(clicks=dict(folds.clicks), focus=folds.focus)
            for name, folds in pages.folds.items()
            if folds != Folds()
        },
        pins={
            name: setup_changes(base, pinned)
            for name, pinned in table.pins.items()
            if pinned.source == base.source and pinned.test in (None, base.test)
        },
        refits=table.refits,
        hides_test=table.hides_test,
        example_row=pages.choice("example", 1),
        typed_row=dict(pages.typed_row),
    )


def table_state_for(view: View, base: Setup, table: TableState, replaced: Collection[str] = ()) -> TableState:
    """Give a table's state with a view's node, pins and switches. Pins that are not `replaced` stay."""
    own_pins = {name: setup for name, setup in table.pins.items() if name not in replaced}
    pins = own_pins | {name: changed_setup(base, changes) for name, changes in view.pins.items()}
    limits.PINS.check(len(pins))
    return replace(table, selected=view.node, pins=pins, refits=view.refits, hides_test=view.hides_test)


def open_view(view: View, target: str, pages: PageState) -> None:
    """Open a view's tabs, menus and folds, and shut all others. `target` is the column that is predicted."""
    for key in list(pages.choices):
        if _is_shared_menu(key):
            del pages.choices[key]
    pages.choices.update({key: value for key, value in view.choices.items() if _is_shared_menu(key)})
    pages.choices.update({key: key in view.switches for key in _SWITCHES})
    pages.choices.update({"column is for": target, "example": view.example_row})
    pages.drawing = Drawing(**view.drawing.as_dict())
    pages.folds = {name: Folds(dict(folds.clicks), folds.focus) for name, folds in view.folds.items()}
    pages.typed_row = dict(view.typed_row)
