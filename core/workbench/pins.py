"""Pin runs to compare them, and return to one."""

import re
from dataclasses import replace

from gainly.core.evaluation.comparing import Pin
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import changed
from gainly.core.support import limits
from gainly.core.support.names import free_name
from gainly.core.workbench.workspace import Workspace


def pin(workspace: Workspace, name: str, changes: Changes | None = None) -> str:
    """Pin the current run, or the one that these changes would give. No other pin is replaced."""
    setup, pins = workspace.run.setup, workspace.state.table.pins
    setup = replace(setup, recipe=changed(setup.recipe, changes or {}))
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
    """Take a pin's settings. A corrected copy of the table stays."""
    workspace.alter(lambda setup: replace(pinned.setup, source=setup.source))
