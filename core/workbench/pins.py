"""Pin runs to compare them, and return to one."""

import re
from dataclasses import replace

from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import msg
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.hand_choices import without_test_pruning
from gainly.core.recipe.schema import changed
from gainly.core.support import limits
from gainly.core.support.names import free_name
from gainly.core.support.progress import Progress
from gainly.core.workbench.opening.first_recipe import (
    PRUNING_RELEASED,
    sheet_of,
    with_own_test_pruning,
    without_row_numbers,
)
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Workspace

SIDES = {"first run": msg("First run"), "second run": msg("Second run"), "third run": msg("Third run")}


def pin(workspace: Workspace, name: str, changes: Changes | None = None) -> str:
    """Pin the current run, or the one that these changes would give. No other pin is replaced."""
    setup = workspace.run.setup
    pins = workspace.state.table.pins
    setup = with_own_test_pruning(setup, replace(setup, recipe=changed(setup.recipe, changes or {})))[0]
    for other, pinned in pins.items():
        if pinned == setup and re.fullmatch(rf"{re.escape(name)}( \(\d+\))?", other):
            return other
    limits.PINS.check(len(pins) + 1)
    name = free_name(name, pins)
    workspace.keep(pins={**pins, name: setup})
    return name


def unpin(workspace: Workspace, name: str) -> None:
    workspace.keep(
        pins={other: setup for other, setup in workspace.state.table.pins.items() if other != name}
    )


def return_to(workspace: Workspace, pinned: Pin) -> None:
    """Take a pin's settings. A newer file stays, with what was done to its own rows."""

    def apply(history: History, _: Progress) -> Outcome:
        setup = history.current.setup
        cache = workspace.cache
        if setup.source == pinned.setup.source and sheet_of(setup, cache) == sheet_of(pinned.setup, cache):
            return Outcome(history.then(pinned.setup))
        recipe = changed(
            without_row_numbers(without_test_pruning(pinned.setup.recipe))[0],
            {("read",): setup.recipe.read.as_dict() | {"rename": pinned.setup.recipe.read.rename}},
        )
        notices = [PRUNING_RELEASED] if pinned.is_tuned_on_test else []
        return Outcome(history.then(Setup(setup.source, recipe, pinned.setup.test)), notices)

    workspace.request(PendingChange(apply))


def side_by_side(workspace: Workspace) -> dict[str, Pin]:
    """The pinned runs that are compared, on screen and in the report, by the keys of their menus."""
    names = list(workspace.pins)
    usual = [*names[: min(len(names), len(SIDES)) - 1], *names[-1:]]
    chosen = {key: (workspace.pages.choice(key, name), name) for key, name in zip(SIDES, usual, strict=False)}
    return {
        key: workspace.pins.get(name) or workspace.pins[otherwise]
        for key, (name, otherwise) in chosen.items()
    }
