"""Pin runs to compare them, and return to one."""

import re
from collections.abc import Sequence

from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Setup
from gainly.core.explain.differences import differences
from gainly.core.i18n.messages import msg
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.first_tree import choosing_algorithm
from gainly.core.recipe.hand_choices import RELEASING_ALL, without_test_pruning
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
from gainly.core.workbench.pin_names import pin_name
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Workspace

THIRD_SIDE = "third run"
# The labels of the menus that choose which pins stand side by side, by their widget keys
SIDES = {"first run": msg("First run"), "second run": msg("Second run"), THIRD_SIDE: msg("Third run")}


def _setup_to_pin(workspace: Workspace, changes: Changes) -> Setup:
    current = workspace.run.setup
    setup, _ = without_stale_test_pruning(current, current.with_recipe(changed(current.recipe, changes)))
    return setup


def _pinned_already(workspace: Workspace, name: str, changes: Changes) -> str | None:
    """The name of the pin that has these settings under this name, with or without a number. Else None."""
    setup = _setup_to_pin(workspace, changes)
    for other, pinned in workspace.state.table.pins.items():
        is_same = pinned.files == setup.files and not differences(pinned.recipe, setup.recipe)
        if is_same and re.fullmatch(rf"{re.escape(name)}( \(\d+\))?", other):
            return other
    return None


def pin(workspace: Workspace, name: str, changes: Changes | None = None) -> str:
    """Pin the current run, or the one that these changes would give, and return the pin's name.

    No other pin is replaced: a name that is taken gets a number. If the same setup is pinned under this name
    already, with or without a number, that pin's name is returned.
    """
    if known := _pinned_already(workspace, name, changes or {}):
        return known
    pins = workspace.state.table.pins
    setup = _setup_to_pin(workspace, changes or {})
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
    """The pinned runs that are compared, by the keys of their menus.

    They are the two newest, unless others have been chosen. A third stands beside them only if it is chosen.
    """
    pins = workspace.pins
    compared = {}
    for key, default in zip(SIDES, list(pins)[-2:], strict=False):
        compared[key] = pins.get(workspace.pages.choice(key, default)) or pins[default]
    if len(pins) > len(compared) and (third := pins.get(workspace.pages.choice(THIRD_SIDE, ""))):
        compared[THIRD_SIDE] = third
    return compared


def compare(workspace: Workspace, names: Sequence[str]) -> None:
    """Put these pins side by side, and no others."""
    for key in SIDES:
        workspace.pages.choices.pop(key, None)
    workspace.pages.choices.update(zip(SIDES, names, strict=False))


def _usual_name(workspace: Workspace, changes: Changes) -> str:
    pinned = list(workspace.state.table.pins.values())
    return pin_name(workspace.run, changed(workspace.run.recipe, changes), pinned)


def pin_current(workspace: Workspace, typed_name: str = "") -> None:
    """Pin the current run under the typed name or its usual one, and compare it with the pin before it."""
    name = pin(workspace, typed_name or _usual_name(workspace, {}))
    others = [other for other in workspace.pins if other != name]
    compare(workspace, [*others[-1:], name])


def pin_classic_algorithms(workspace: Workspace) -> None:
    """Pin ID3, C4.5 and CART, each without and with pruning, and compare the pruned ID3 and C4.5.

    C4.5 is the textbook's, which differs from ID3 in the gain ratio alone, unless J48 is in use. The other
    settings stay as they are, but no choice by hand is kept.
    """
    params = workspace.run.recipe.tree
    c45 = "c45" if params.algorithm == "c45" else "c45-textbook"
    chosen_pruning = None if params.prune == "none" else params.prune
    wanted = {}
    for key in ("id3", c45, "cart"):
        for pruning in ("none", chosen_pruning or ALGORITHMS[key].usual_pruning):
            changes = choosing_algorithm(params, key) | RELEASING_ALL | {("tree", "prune"): pruning}
            wanted[_usual_name(workspace, changes)] = changes
    n_new = sum(_pinned_already(workspace, name, changes) is None for name, changes in wanted.items())
    limits.PINS.check(len(workspace.pins) + n_new)
    names = [pin(workspace, name, changes) for name, changes in wanted.items()]
    _, pruned_id3, _, pruned_c45, *_ = names
    compare(workspace, [pruned_id3, pruned_c45])
