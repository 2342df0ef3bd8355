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
from gainly.core.workbench.opening.carrying_over import (
    PRUNING_RELEASED,
    sheet_of,
    without_row_numbers,
    without_stale_test_pruning,
)
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Workspace

# The labels of the menus that choose which pins stand side by side, by their widget keys
SIDES = {"first run": msg("First run"), "second run": msg("Second run"), "third run": msg("Third run")}


def pin(workspace: Workspace, name: str, changes: Changes | None = None) -> str:
    """Pin the current run, or the one that these changes would give, and return the pin's name.

    No other pin is replaced: a name that is taken gets a number. If the same setup is pinned under this name
    already, with or without a number, that pin's name is returned.
    """
    current = workspace.run.setup
    pins = workspace.state.table.pins
    wanted = replace(current, recipe=changed(current.recipe, changes or {}))
    setup, _ = without_stale_test_pruning(current, wanted)
    for other, pinned in pins.items():
        if pinned == setup and re.fullmatch(rf"{re.escape(name)}( \(\d+\))?", other):
            return other
    limits.PINS.check(len(pins) + 1)
    name = free_name(name, pins)
    workspace.update_table_state(pins={**pins, name: setup})
    return name


def unpin(workspace: Workspace, name: str) -> None:
    table = workspace.state.table
    pinned = workspace.pins.get(name)
    was_a_rival = bool(pinned and pinned.test and pinned.setup.unnamed != workspace.run.setup.unnamed)
    workspace.update_table_state(
        pins={other: setup for other, setup in table.pins.items() if other != name},
        has_compared_test_scores=table.has_compared_test_scores or was_a_rival,
    )


def return_to(workspace: Workspace, pinned: Pin) -> None:
    """Queue a return to a pin's settings.

    If the pin was made on another file or sheet, the open one stays, with the edits of its own rows.
    """

    def apply(history: History, _: Progress) -> Outcome:
        setup = history.current.setup
        cache = workspace.cache
        if setup.source == pinned.setup.source and sheet_of(setup, cache) == sheet_of(pinned.setup, cache):
            return Outcome(history.then(pinned.setup))
        portable = without_row_numbers(without_test_pruning(pinned.setup.recipe))[0]
        read = setup.recipe.read.as_dict() | {"rename": pinned.setup.recipe.read.rename}
        recipe = changed(portable, {("read",): read})
        notices = [PRUNING_RELEASED] if pinned.is_tuned_on_test else []
        return Outcome(history.then(Setup(setup.source, recipe, pinned.setup.test)), notices)

    workspace.request(PendingChange(apply))


def side_by_side(workspace: Workspace) -> dict[str, Pin]:
    """The pinned runs that are compared, on screen and in the report, by the keys of their menus."""
    names = list(workspace.pins)
    n_sides = min(len(names), len(SIDES))
    defaults = [*names[: n_sides - 1], *names[-1:]]  # the oldest pins, and the newest
    compared = {}
    for key, default in zip(SIDES, defaults, strict=False):
        chosen = workspace.pages.choice(key, default)
        compared[key] = workspace.pins.get(chosen) or workspace.pins[default]
    return compared
